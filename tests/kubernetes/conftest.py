import pytest

from tests.support.kubernetes import api_server


@pytest.fixture(scope="session")
def kubernetes():
    with api_server() as default:
        yield default


@pytest.fixture
def namespace(kubernetes):
    return kubernetes.sibling()
