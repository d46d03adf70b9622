"""Tasks never wait in silence for what the cluster does not have."""

import os
import subprocess
import sys

import pytest

from tests.support.ray_cluster import RayCluster

pytestmark = pytest.mark.xdist_group("cluster")
SCRIPT = """
from palladio_ray.execution import executor, ray_tasks

ray_tasks.NO_WORKER_SECONDS = 1
with executor(ray="auto") as opened:
    cores = opened.for_tasks(10**15)
    print(sorted(cores.map(lambda pause, item: __import__("time").sleep(pause) or item, 0.1, range(40))))
"""


def test_no_workers_is_said_and_so_is_more_memory_than_any_node_has():
    with RayCluster(workers=0) as cluster:
        options = {"env": os.environ | cluster.env, "stdout": -1, "stderr": -1, "text": True}
        with subprocess.Popen([sys.executable, "-c", SCRIPT], **options) as driver:
            try:
                assert any("no worker with a CPU" in line for line in iter(driver.stderr.readline, ""))
                cluster.add_workers(2)
                result, notes = driver.communicate(timeout=180)
            finally:
                driver.kill()
    assert result.strip() == str(list(range(40)))
    assert "Tasks run one to a node" in notes
