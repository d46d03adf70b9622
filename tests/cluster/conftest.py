import pytest

from tests.support.gated import study, undisturbed  # noqa: F401
from tests.support.ray_cluster import RayCluster
from tests.support.s3 import Relay


@pytest.fixture(scope="module")
def relay(s3):
    """The nodes' way to the store, which is not the laptop's."""
    with Relay(s3) as relay:
        yield relay


@pytest.fixture(scope="module")
def shared_cluster(relay):
    with RayCluster(workers=2, env=relay.endpoint.env) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster, s3, monkeypatch):
    """A head without CPUs and two workers. This process is the laptop, with the token and its own keys."""
    shared_cluster.repair()
    for name, value in shared_cluster.env.items():
        monkeypatch.setenv(name, value)
    with s3.in_environment():
        yield shared_cluster
