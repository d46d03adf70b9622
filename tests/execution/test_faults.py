"""A fault in the model, the machine or a rival process loses nothing, and is never taken for success."""

import json
import logging
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from palladio_ray import open_session
from palladio_ray.analysis.aggregate import Aggregation
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution import executor, local
from palladio_ray.filesystem import Folder
from palladio_ray.session import claim, steps
from palladio_ray.session.use.query import query
from palladio_ray.store import attempts, heartbeat
from palladio_ray.store.heartbeat import ask_to_stop
from palladio_ray.store.status import read_status, statuses
from tests.support import cli
from tests.support.gated import Background, assert_same_results, until
from tests.support.studies import planted, quick_session

HERE = steps.RunOptions(workers=1, report=False)
FIT = "    def fit(self, X, y):\n"


@pytest.fixture
def folder(tmp_path):
    quick_session(*planted(), tmp_path / "session")
    return Folder(tmp_path / "session")


def command_whose_model_does(study, line):
    model = study.folder / "model.py"
    model.write_text("import ctypes, sys\n" + model.read_text().replace(FIT, f"{FIT}        {line}\n"))
    return "run", study.config, "--out", study.folder / "out", "--workers=1", "--no-report"


@pytest.mark.parametrize(
    ("line", "told"), [("sys.exit(0)", "SystemExit"), ("ctypes.string_at(0)", "crashed (Segmentation fault")]
)
def test_a_model_that_ends_its_only_worker_fails_the_run(study, line, told):
    assert told in cli(*command_whose_model_does(study, line), status=1).stderr
    assert told in read_status(Folder(study.folder / "out"))["error"]


@pytest.mark.parametrize(
    ("end", "told"),
    [(lambda: os._exit(0), "with status 0"), (lambda: os.kill(os.getpid(), signal.SIGUSR1), "crashed")],
)
def test_only_a_killed_worker_is_blamed_on_memory(end, told):
    with executor(2) as cores, pytest.raises(PalladioError, match=told):
        list(cores.map(lambda _, item: item and end(), None, range(2)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mutex of zeros")
def test_native_code_in_the_only_worker_is_cancelled(study):
    lock = "ctypes.PyDLL(None).pthread_mutex_lock"  # twice, with the GIL held: no signal ends that
    line = f"(CONTROL / 'in').touch(); m = ctypes.create_string_buffer(64); {lock}(m); {lock}(m)"
    with Background(study.folder, *command_whose_model_does(study, line)) as command:
        until((study.control / "in").exists)
        assert ask_to_stop(Folder(study.folder / "out"))
        assert "was cancelled" in command.ends(1)


def test_on_windows_workers_are_few_enough_and_end_with_their_parent(monkeypatch):
    monkeypatch.setattr(local, "sys", SimpleNamespace(platform="win32"))
    assert local.LocalCores(128).cores == 61
    parent, ended = subprocess.Popen(["sleep", "0.2"]), []
    monkeypatch.setattr(local, "os", SimpleNamespace(getppid=lambda: parent.pid, _exit=ended.append))
    local._exit_with(parent.pid)
    assert ended and not psutil.pid_exists(parent.pid)


@pytest.mark.parametrize("moment", ["before its tables", "after its tables"])
def test_an_analysis_that_was_taken_over_mixes_nothing(folder, tmp_path, monkeypatch, moment):
    write, expected = Aggregation.write, tmp_path / "expected"
    quick_session(*planted(), expected, analysis={"threshold": 0.95})

    def suspended(aggregation):
        monkeypatch.setattr(Aggregation, "write", write)
        summary = write(aggregation) if moment == "after its tables" else None
        with monkeypatch.context() as patch:
            patch.setattr(heartbeat, "SILENCE", 0)
            steps.analyze(folder, {"threshold": 0.05}, report=False)
        return summary or write(aggregation)

    monkeypatch.setattr(Aggregation, "write", suspended)
    steps.analyze(folder, {"threshold": 0.95}, report=False)
    assert_same_results(folder.url, expected)


@pytest.mark.parametrize("other", ["finished", "running"])
def test_an_analysis_that_was_taken_over_and_then_stopped_leaves_no_summary(folder, monkeypatch, other):
    write, successors = Aggregation.write, []

    def suspended(aggregation):
        monkeypatch.setattr(Aggregation, "write", write)
        monkeypatch.setattr(heartbeat, "SILENCE", 0)
        steps.analyze(folder, {"threshold": 0.05}, report=False)
        if other == "running":
            successors.append(heartbeat.take(folder, attempts.ANALYSIS))
        write(aggregation)
        raise KeyboardInterrupt  # as a driver is, within a beat of waking

    monkeypatch.setattr(Aggregation, "write", suspended)
    with pytest.raises(KeyboardInterrupt):
        steps.analyze(folder, {"threshold": 0.95}, report=False)
    assert read_status(folder)["state"] == "incomplete"
    assert all(attempts.is_taken_over(folder, successor) for successor in successors)


def test_analyze_removes_its_own_figures_and_no_others(folder):
    folder.write("analysis/figures/figure_2_for_the_paper.pdf", b"mine")
    steps.analyze(folder)
    assert folder.exists("analysis/figures/roc.png")
    steps.analyze(folder, report=False)
    assert list((folder / "analysis/figures").sizes()) == ["figure_2_for_the_paper.pdf"]


@pytest.mark.parametrize("refused", [False, True])
def test_an_extension_cancelled_while_pending_is_resumed(folder, monkeypatch, refused):
    from palladio_ray.session.cluster import submit
    from palladio_ray.session.cluster.job import Submission

    monkeypatch.setattr(submit, "Cluster", lambda _: SimpleNamespace(start=lambda *_: ask_to_stop(folder)))
    more = {"significance": {"relabellings": 29}}
    with pytest.raises(PalladioError, match="cancelled"):
        submit.resubmit("cluster", folder, more, Submission(None, ["significance.relabellings=29"], HERE))
    before = read_status(folder)
    assert before["state"] == "cancelled"
    if refused:  # a job that was to carry it out, as when the cluster has other code

        def refuse(*_):
            raise InputError("Refused.")

        monkeypatch.setattr(submit, "Cluster", lambda _: SimpleNamespace(start=refuse))
        with pytest.raises(InputError, match="Refused"):
            submit.resubmit("cluster", folder, {}, Submission(None, [], HERE))
    assert "relabellings = 29" in read_status(folder)["detail"]
    steps.resume(folder, {}, HERE)
    after = read_status(folder)
    assert after["state"] == "finished" and after["done"] > before["done"]
    assert folder.read_json("session.json")["settings"]["significance"]["relabellings"] == 29


def test_the_versions_behind_every_result_stay_on_record(folder, monkeypatch, caplog):
    first, installed = folder.read_json("session.json")["versions"], claim.version
    monkeypatch.setattr(claim, "version", lambda name: "99.0" if name == "numpy" else installed(name))
    steps.resume(folder, {}, HERE)
    assert folder.read_json("session.json")["versions"] == first
    for regular in (13, 14):
        with caplog.at_level(logging.WARNING):
            steps.resume(folder, {"experiments": {"regular": regular}}, HERE)
        assert folder.read_json("session.json")["versions"] == first | {"numpy": f"{first['numpy']} and 99.0"}
    assert caplog.text.count("numpy 99.0") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_listed_and_queried(folder, tmp_path):
    quick_session(*planted(), odd := tmp_path / os.fsdecode(b"caf\xe9"))
    assert open_session(odd).summary["done"]
    rows = query(Folder(tmp_path), "SELECT DISTINCT session FROM frequencies JOIN summary USING (session)")
    assert sorted(rows["session"].to_pylist()) == ["caf\\xe9", "session"]
    assert b"caf" in json.dumps(statuses(Folder(tmp_path)), ensure_ascii=False).encode()


def test_no_error_of_a_store_ends_the_heartbeat(tmp_path, monkeypatch):
    monkeypatch.setattr(heartbeat, "INTERVAL", 0.01)
    attempt, calls = heartbeat.take(folder := Folder(tmp_path), attempts.RUN), []

    def fail(*_):
        calls.append(1)
        raise RuntimeError("as adlfs raises")

    with heartbeat.beating(folder, attempt, fail), monkeypatch.context() as patch:
        patch.setattr(Folder, "write", fail)
        until(lambda: len(calls) > 4, seconds=10)
    assert attempts.latest(folder).state == "finished"


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_an_outcome_whose_squares_no_number_holds_is_refused(tmp_path, scale):
    X, y = planted("regression")
    with pytest.raises(InputError, match="other units"):
        quick_session(X, y * scale, tmp_path)


def test_without_ray_a_local_run_works_and_the_rest_says_why_not(folder, monkeypatch):
    ours = [f"palladio_ray.execution.{name}" for name in ("jobs", "ray_tasks", "shipping")]
    for name in [*ours, *(name for name in sys.modules if name.startswith("ray."))]:
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "ray", None)
    steps.resume(folder, {"experiments": {"regular": 13}}, HERE)
    with pytest.raises(InputError, match="needs Ray"), executor(ray="local"):
        pass
    with pytest.raises(InputError, match="needs Ray"):
        __import__(ours[0])
