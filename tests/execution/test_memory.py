import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from palladio_ray.execution import local, memory
from palladio_ray.experiments import experiment
from palladio_ray.models.path import scratch, solver
from tests.support.studies import experiments_of, planted, quick_session

GB = 10**9
V1, V2 = "5:cpu,cpuacct:/\n4:memory:/job/step\n0::/\n", "0::/job/step\n"


def v1(limit, use, files=0):
    stat = f"inactive_file 1\ntotal_inactive_file {files}\ntotal_active_file {files}\n"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": use, "memory.stat": stat}


def v2(limit, use, files=0):
    stat = f"anon 7\ninactive_file {files}\nactive_file {files}\n"
    return {"memory.max": limit, "memory.current": use, "memory.stat": stat}


@pytest.mark.parametrize(
    ("membership", "groups", "free"),
    [
        (None, {}, 16),
        (V2, {"job/step": v2("max", GB)}, 16),
        (V2, {"job/step": v2(64 * GB, GB)}, 16),
        (V2, {"job/step": v2("max", GB), "job": v2(8 * GB, 7 * GB, 2 * GB)}, 5),
        ("0::/\n", {"": v2(4 * GB, GB)}, 3),
        (V2, {"job/step": v2(GB, 2 * GB)}, 0),
        (V1, {"memory/job/step": v1(2**63 - 4096, GB), "memory/job": v1(8 * GB, 7 * GB, GB)}, 3),
        (V1, {"memory": v1(4 * GB, 2 * GB)}, 2),  # a container, which sees its own group as the root
    ],
)
def test_free_memory_is_the_least_that_machine_and_groups_allow(
    membership, groups, free, tmp_path, monkeypatch
):
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=16 * GB))
    if membership:
        (tmp_path / "cgroup").write_text(membership)
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(f"{content}\n".replace("\n\n", "\n"))
    assert memory.free_memory() == free * GB


@pytest.mark.parametrize(
    ("asked", "each", "used", "said"),
    [
        (None, 1, 8, ""),
        (None, 3, 3, "Using 3 of 8 cores: each worker needs about 3.0 GB of memory, and 10.0 GB is free"),
        (None, 11, 1, "Warning"),
        (6, 3, 6, "Warning"),
        (2, 3, 2, ""),
    ],
)
def test_workers_fit_the_memory_unless_they_are_counted_out(asked, each, used, said, monkeypatch):
    notes = []
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr(local, "free_memory", lambda: 10 * GB)
    monkeypatch.setattr(local.logger, "warning", notes.append)
    assert local.LocalCores(asked).for_tasks(each * GB).cores == used
    assert [said in note for note in notes] == [True] * bool(said)


@pytest.mark.parametrize(("n", "p", "decoys"), [(2000, 300, 0), (2000, 300, 1), (60, 8000, 1)])
def test_the_estimate_covers_what_a_worker_holds(n, p, decoys, monkeypatch):
    monkeypatch.setattr(solver, "GROUP_BYTES", 0)  # so that the budget follows the matrix, as on large data
    monkeypatch.setattr(solver, "LARGEST_INVERSE", 64)
    monkeypatch.setattr(experiment, "_PROCESS_BYTES", 0)
    X = np.random.default_rng(0).normal(size=(n, p))
    experiments = experiments_of(X, X.sum(axis=1), significance={"decoys": decoys}, model={"n_alphas": 5})
    experiments.run("regular", 0)  # which loads the kernels
    scratch.release()
    tracemalloc.start()
    try:
        experiments.run("decoy" if decoys else "regular", 0)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < experiments.memory(1) - experiments.memory(0) < 2.5 * held


def test_the_driver_holds_no_solver_memory_while_its_workers_run(tmp_path):
    quick_session(*planted(), tmp_path, workers=2)
    assert not vars(scratch._kept)
