"""A cluster that is full or out of memory says so, and palladio-ray outlives Ray's private parts."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from palladio_ray.execution import shipping

pytestmark = pytest.mark.xdist_group("cluster")
SCRIPT = """
import logging, time
import ray
from palladio_ray.execution import executor, ray_tasks

ray_tasks.NO_WORKER_SECONDS, ray_tasks.RETRIES = 1, 1
with executor(1, ray="local") as cores:
    other_work = ray.util.placement_group([{"CPU": 1}])
    assert other_work.wait(60)

    class Release(logging.Handler):
        def emit(self, record):
            print(record.getMessage(), flush=True)
            ray.util.remove_placement_group(other_work)

    logging.getLogger("palladio_ray").addHandler(Release(logging.WARNING))
    list(cores.map(lambda _, item: time.sleep(600), None, [1]))
"""


def test_a_full_cluster_is_named_and_a_task_killed_for_memory_fails_the_run():
    always_short = {"RAY_memory_usage_threshold": "0.001", "RAY_min_memory_free_bytes": "-1"}
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, env=os.environ | always_short, capture_output=True, text=True, timeout=120)
    assert "Other work has taken the cluster's cores" in done.stdout, done.stderr
    assert "killed 2 times because its node ran out of memory" in done.stderr


def test_a_ray_without_the_private_parts_only_costs_conveniences(monkeypatch):
    from ray._private.ray_constants import WORKER_PROCESS_SETUP_HOOK_ENV_VAR

    from palladio_ray.execution import jobs, ray_tasks

    assert shipping.SETUP_HOOK == WORKER_PROCESS_SETUP_HOOK_ENV_VAR
    for name in ("state", "authentication.http_token_authentication"):
        monkeypatch.setitem(sys.modules, f"ray._private.{name}", None)
    assert ray_tasks._free_cores() == []
    assert jobs.seal("http://head:8265") != jobs.seal("http://head:8265")


def test_the_wait_for_a_worker_is_said_to_be_over(monkeypatch):
    from palladio_ray.execution import ray_tasks

    nodes, notes = [], []
    monkeypatch.setattr(ray_tasks.ray, "nodes", lambda: nodes)
    monkeypatch.setattr(ray_tasks, "logger", SimpleNamespace(info=notes.append, warning=notes.append))
    tasks = ray_tasks.RayTasks()
    tasks._idle_since -= 2 * ray_tasks.NO_WORKER_SECONDS
    for cpus in (0, 1, 1):
        nodes.append({"Alive": True, "Resources": {"CPU": cpus}})
        tasks._survey()
    assert ["Still waiting" in note for note in notes] == [True, False]
