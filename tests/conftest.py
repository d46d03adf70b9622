import pytest
from hypothesis import HealthCheck, settings

from tests.support import loopback
from tests.support.s3 import s3_server

loopback.apply()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# What `make quick` leaves out: servers, the browser, and the tests that are mostly whole commands.
SLOW_FIXTURES = {"s3", "kubernetes", "browser"}
SLOW_FOLDERS = {"cli", "cluster", "execution", "kubernetes", "report", "session", "sweep"}
SLOW_FILES = {"test_command.py", "test_compiled.py", "test_docs.py", "test_old_sessions.py"}


def pytest_itemcollected(item):
    whole_file = item.path.parent.name in SLOW_FOLDERS or item.path.name in SLOW_FILES
    # A fixture that asks for a server as it runs shows it only in its parameter, as in test_x[s3].
    parameters = item.name.partition("[")[2].rstrip("]").split("-")
    if whole_file or SLOW_FIXTURES & {*item.fixturenames, *parameters}:
        item.add_marker("slow")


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
