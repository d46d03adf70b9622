import pytest
from hypothesis import HealthCheck, settings

from tests.support import loopback
from tests.support.s3 import s3_server

loopback.apply()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def s3():
    """The S3 server's endpoint. Tests in one `xdist_group` share one server."""
    with s3_server(settled=False) as endpoint:
        yield endpoint


@pytest.fixture
def s3_url(s3):
    """An empty s3:// folder, with the AWS variables set for this process and its children."""
    with s3.in_environment():
        yield s3.new_url()
