import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution import executor, local
from tests.support.gated import assert_same_results


@pytest.fixture(params=["fork", "loky"])
def cores(request, monkeypatch):
    if request.param == "fork" and sys.platform != "linux":
        pytest.skip("forking is for Linux")
    monkeypatch.setattr(local, "START_METHOD", request.param)
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    with executor(2) as cores:
        yield cores


def test_workers_share_a_large_array_and_keep_to_one_thread(cores):
    def look(matrix, row):
        return row, matrix[row].sum(), os.getpid(), os.environ["OMP_NUM_THREADS"]

    matrix = np.random.default_rng(0).normal(size=(20, 20_000))
    rows, sums, pids, threads = zip(*sorted(cores.map(look, matrix, range(20))), strict=True)
    assert rows == tuple(range(20))
    assert sums == tuple(row.sum() for row in matrix)
    assert os.getpid() not in pids
    assert set(threads) == {"1"}


def test_an_error_ends_the_map_without_drawing_the_rest(cores):
    def refuse(_, item):
        raise InputError(f"not {item}")

    items = iter(range(100))
    with pytest.raises(InputError, match=r"not [01]"):
        list(cores.map(refuse, None, items))
    assert next(items) == 2


def test_a_killed_worker_is_told_with_a_remedy(cores):
    with pytest.raises(PalladioError, match="fewer --workers"):
        list(cores.map(lambda _, item: os.kill(os.getpid(), signal.SIGKILL), None, range(3)))


def test_a_script_needs_no_main_guard_where_workers_are_not_forked(study, undisturbed):
    (script := study.folder / "script.py").write_text(
        "from palladio_ray.execution import local\n"
        "from palladio_ray.cli.app import main\n"
        "local.START_METHOD = 'loky'\n"
        "main()\n"
    )
    out = study.folder / "session"
    subprocess.run(
        [sys.executable, script, "run", study.config, "--out", out, "--workers=2", "--no-report"], check=True
    )
    assert_same_results(out, undisturbed)
