"""Each mistake ends in one message, with the right exit status, and is not waited out as an outage is."""

import os

import pytest

from palladio_ray.filesystem import Folder
from tests.support import cli
from tests.support.loopback import HOST, free_port

pytestmark = pytest.mark.xdist_group("cluster")
NOWHERE = f"{HOST}:{free_port()}"
CASES = {
    "no bucket": ({}, "submit --address JOBS --out s3://absent/x", 2, "no bucket 'absent'"),
    "keys in the URL": ({}, "run --out s3://key:hunter2@absent/x", 2, "no bucket 'absent'"),
    "no credentials": ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "run", 1, "AWS_PROFILE"),
    "wrong secret": ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "run", 1, "AWS_SECRET_ACCESS_KEY"),
    "wrong profile": ({"AWS_PROFILE": "absent"}, "run", 1, "AWS_PROFILE"),
    "endpoint down": ({"AWS_ENDPOINT_URL": f"http://{NOWHERE}"}, "run", 1, "AWS_ENDPOINT_URL"),
    "endpoint is no URL": ({"AWS_ENDPOINT_URL": NOWHERE}, "run", 1, "AWS_ENDPOINT_URL"),
    "store in memory": ({}, "submit --address JOBS --out memory://x", 2, "cannot see the session"),
    "wrong token": ({"RAY_AUTH_TOKEN": "x" * 64}, "submit --address JOBS", 1, "RAY_AUTH_TOKEN"),
    "no token": ({"RAY_AUTH_TOKEN": None}, "submit --address JOBS", 1, "RAY_AUTH_TOKEN"),
    "cluster down": ({}, f"submit --address http://{NOWHERE}", 1, "No Ray Jobs API answers"),
    "no address": ({}, "submit", 2, "--address http://HEAD:8265"),
    "client address": ({}, f"submit --address ray://{NOWHERE}", 2, "not the address of Ray's Jobs API"),
    "head's own address": ({}, "submit --address GCS", 1, "the dashboard's port"),
    "misspelt setting": ({}, "submit --address JOBS --set cv.fold=3", 2, "Did you mean 'cv.folds'"),
    "misspelt column": ({}, "submit --address JOBS --set data.target=statsu", 2, "Did you mean 'status'"),
    "tasks at the jobs' URL": ({}, "run --ray JOBS", 2, "palladio-ray submit --address"),
    "tasks at the jobs' port": ({}, "run --ray PORT", 2, "palladio-ray submit --address"),
    "tasks on no cluster": ({}, f"run --ray {NOWHERE}", 1, "Cannot reach Ray"),
    "tasks with a wrong token": ({"RAY_AUTH_TOKEN": "x" * 64}, "run --ray GCS", 1, "RAY_AUTH_TOKEN"),
}


@pytest.mark.parametrize("case", CASES)
def test_mistake(case, cluster, s3_url, study):
    changes, command, status, told = CASES[case]
    env = {name: value for name, value in (os.environ | changes).items() if value is not None}
    addresses = {
        "JOBS": cluster.address,
        "GCS": cluster.gcs_address,
        "PORT": cluster.address[len("http://") :],
    }
    name, *options = (addresses.get(word, word) for word in command.split())
    done = cli(name, study.builtin, "--out", s3_url, *options, env=env, status=status)
    *notes, error = done.stderr.splitlines()
    assert error.startswith("Error: ") and told in error
    if case != "tasks with a wrong token":  # which only Ray can tell, once the session has begun
        assert not notes
        assert not Folder(s3_url).sizes()


def test_the_address_may_come_from_rays_variables_but_the_flag_wins(cluster, monkeypatch):
    from palladio_ray.execution.jobs import Cluster

    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
    assert Cluster(None).address == cluster.address
    monkeypatch.setenv("RAY_API_SERVER_ADDRESS", f"http://{NOWHERE}")
    assert Cluster(cluster.address + "/").address == cluster.address
