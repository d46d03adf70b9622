"""One machine: the same tables however a session is run or stopped, and no folder is overwritten."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from palladio_ray import InputError, PalladioError
from palladio_ray.config import load_settings
from palladio_ray.execution import executor, tasks
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.session.driver import driving
from palladio_ray.store import migrations
from palladio_ray.store.status import read_status, statuses
from tests.support import cli, cli_json
from tests.support.gated import TOTAL, assert_same_results, contents, until


def run(config, out, *assignments, **options):
    options = steps.RunOptions(**{"workers": 1, "report": False, **options})
    return steps.run_files(
        Folder(out), load_settings(str(config), assignments=assignments), str(config), options
    )


def resume(out, **given):
    return steps.resume(Folder(out), given, steps.RunOptions(workers=1, report=False))


@pytest.fixture
def out(study):
    return study.folder / "session [1]"


def test_tables_are_the_same_for_any_workers_task_size_or_executor(study, out, monkeypatch):
    run(study.builtin, out)
    for way, options in {"two": ["--workers", 2], "ray": ["--ray", "local", "--workers", 2]}.items():
        cli("run", study.builtin, "--out", study.folder / way, "--no-report", *options)
        assert_same_results(study.folder / way, out)
    for size in (1, 3, 1000):
        monkeypatch.setattr(tasks.Schedule, "_next_size", lambda *_, size=size: size)
        run(study.builtin, study.folder / str(size))
        assert_same_results(study.folder / str(size), out)
    assert len(list((study.folder / "1/results").iterdir())) == read_status(Folder(out))["total"] > TOTAL


@pytest.mark.parametrize(
    ("how", "status", "state"),
    [
        ("SIGKILL", -9, "dead"),
        ("SIGINT", 1, "cancelled"),
        ("SIGTERM", 1, "cancelled"),
        ("cancel", 1, "cancelled"),
    ],
)
def test_a_stopped_run_keeps_what_is_done_and_is_repeated(study, out, undisturbed, how, status, state):
    with study.held("run", study.config, "--out", out, "--workers", 2) as (command, workers):
        assert read_status(Folder(out))["state"] == "running"
        if how == "cancel":
            with pytest.raises(PalladioError, match="already being run"):
                run(study.config, out)
            assert cli_json("cancel", out)["state"] == "cancelled"
        elif how == "SIGINT":
            os.killpg(command.process.pid, signal.SIGINT)  # a terminal sends it to the workers too
        else:
            command.process.send_signal(getattr(signal, how))
        until(lambda: read_status(Folder(out))["state"] == state)  # even while it is a zombie
        command.ends(status)
        until(
            lambda: all(not psutil.pid_exists(p) or psutil.Process(p).status() == "zombie" for p in workers)
        )
    done, fits = read_status(Folder(out))["done"], study.fits
    assert 0 < done < TOTAL
    (out / "results/.tmp-0123456789abcdef").write_bytes(b"half a part")
    run(study.config, out)
    assert study.fits - fits == TOTAL - done
    assert_same_results(out, undisturbed)
    assert not list(out.rglob(".tmp-*"))


@pytest.mark.parametrize("options", [{"workers": 2}, {"workers": 2, "ray": "local"}], ids=["cores", "ray"])
def test_sessions_share_one_executor(study, options):
    with executor(**options) as shared:
        for seed in (1, 2):
            run(study.builtin, study.folder / f"shared-{seed}", f"seed={seed}", executor=shared)
    for seed in (1, 2):
        run(study.builtin, study.folder / f"alone-{seed}", f"seed={seed}")
        assert_same_results(study.folder / f"shared-{seed}", study.folder / f"alone-{seed}")
        log = (study.folder / f"shared-{seed}/attempts/run-000001.log").read_text()
        assert log.count("on Ray." if "ray" in options else "on 2 cores.") == 1


def test_sessions_that_are_driven_at_once_keep_their_own_notes(tmp_path):
    both = threading.Barrier(2, timeout=30)

    def drive(name):
        with driving(Folder(tmp_path / name)):
            both.wait()
            logging.getLogger("palladio_ray").warning(name)
            both.wait()
        return (tmp_path / name / "attempts/run-000001.log").read_text().split()[1:]

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(drive, "ab")) == [["a"], ["b"]]


def test_other_results_of_palladio_rays_own_are_mixed_only_when_asked(study, out):
    folder = run(study.builtin, out).folder
    folder.write_json("session.json", folder.read_json("session.json") | {"results_version": 0})
    with pytest.raises(InputError, match="palladio-ray's has changed"):
        run(study.builtin, out)
    assert "mixes results" in run(study.builtin, out, mix_code=True).summary["warnings"][0]


def test_raising_counts_extends_and_other_analysis_settings_compute_nothing(study, out, undisturbed):
    fewer = ["experiments.regular=5", "experiments.permutation=0", "significance.relabellings=3"]
    run(study.config, out, *fewer)
    counts = {"experiments": {"regular": 16, "permutation": 8}, "significance": {"relabellings": 19}}
    model = {"file": str(study.folder / "model.py")}
    resume(out, model=model, **counts)
    assert study.fits == TOTAL
    assert_same_results(out, undisturbed)
    assert resume(out, model=model, analysis={"threshold": 0.2}).summary["threshold"] == 0.2
    assert study.fits == TOTAL


def test_another_session_is_refused_by_its_difference_and_nothing_is_touched(study, out):
    run(study.config, out)
    before = contents(out)
    for assignment, told in {
        "seed=3": "seed was 0 and is now 3",
        "cv.folds=3": "cv.folds was 5 and is now 3",
        "experiments.regular=2": "experiments.regular was 16 and is now 2",
        "data.positive=control": "differ in their outcome; data.positive was None and is now 'control'",
    }.items():
        with pytest.raises(InputError, match=told):
            run(study.config, out, assignment)
    with pytest.raises(InputError, match="never run from a stored session"):
        resume(out)
    with pytest.raises(InputError, match=r"data\.positive cannot change"):
        resume(out, model={"file": str(study.folder / "model.py")}, data={"positive": "control"})
    with (study.folder / "model.py").open("a") as model:
        model.write("CHANGED = True\n")
    with pytest.raises(InputError, match="your own has changed"):
        run(study.config, out)
    assert contents(out) == before
    mixed = run(study.config, out, "experiments.regular=17", mix_code=True)
    assert "mixes results" in mixed.summary["warnings"][0]
    assert "mixes results" in run(study.config, out, "experiments.regular=18").summary["warnings"][0]


def test_a_change_in_a_module_that_the_model_imports_is_other_code(study, out, monkeypatch):
    monkeypatch.syspath_prepend(study.folder)
    helper = (study.folder / "model.py").rename(study.folder / "imported_model.py")
    (study.folder / "model.py").write_text("from imported_model import make_estimator\n")
    run(study.config, out)
    run(study.config, out, "experiments.regular=17")
    helper.write_text(helper.read_text().replace("k=3", "k=4"))
    with pytest.raises(InputError, match="your own has changed"):
        run(study.config, out, "experiments.regular=18")


def test_a_session_from_before_a_setting_existed_keeps_its_parts(study, out, monkeypatch):
    folder = run(study.builtin, out).folder
    manifest = folder.read_json("session.json")
    del manifest["settings"]["cv"]["folds"]
    monkeypatch.setitem(migrations.FORMAT_1_DEFAULTS, "cv.folds", 5)
    for part in list((out / "results").iterdir()):
        part.rename(part.with_name(part.name.replace(manifest["key"], "abc")))
    folder.write_json("session.json", manifest | {"key": "abc"})
    with pytest.raises(InputError, match=r"cv\.folds was 5 and is now 3"):
        resume(out, cv={"folds": 3})
    parts = set((out / "results").iterdir())
    run(study.builtin, out, "experiments.regular=17")
    (added,) = set((out / "results").iterdir()) - parts
    assert added.name.startswith("regular-0000016-0000017.abc.")


@pytest.mark.parametrize("command", ["run", "resume"])
def test_workers_are_said_to_have_no_effect_on_a_running_ray(command, tmp_path):
    assert "--workers counts" in cli(command, tmp_path, "--workers", 2, "--ray", "auto", status=2).stderr


def test_status_does_not_pass_an_earlier_result_off_as_the_latest(undisturbed, tmp_path):
    folder = Folder(shutil.copytree(undisturbed, tmp_path / "session"))
    assert read_status(folder)["error"] is None
    with pytest.raises(InputError), driving(folder):
        raise InputError("The data differ.")
    status = read_status(folder)
    assert (status["state"], status["error"]) == ("finished", "The data differ.")
    assert status["detail"].endswith("did not finish (failed): The data differ.")
    smaller = folder.read_json("analysis/summary.json") | {"done": TOTAL - 1, "total": TOTAL - 1}
    folder.write_json("analysis/summary.json", smaller)
    assert read_status(folder)["score"] is None


@pytest.mark.parametrize(
    "name", ["notes.txt", "attempts/first.csv", "results/x", "session.json", ".tmp-mine"]
)
def test_a_folder_with_the_users_files_is_left_alone(study, out, name):
    Folder(out).write(name, b"mine")
    with pytest.raises(InputError, match=r"holds other files|not palladio-ray's"):
        run(study.builtin, out)
    assert contents(out) == {name: b"mine"}


@pytest.mark.parametrize("below", ["", "session"])
def test_a_file_is_no_folder(study, below):
    with pytest.raises(InputError, match="not a folder"):
        run(study.builtin, study.config / below)


def test_a_start_that_died_halfway_is_made_again_whole(study, out, monkeypatch):
    Folder(out).write(".DS_Store", b"")
    with monkeypatch.context() as patch:
        patch.setattr(steps, "write_snapshot", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(study.builtin, out)
    (out / "input/labels.csv").unlink()
    assert read_status(Folder(out))["error"] == "ZeroDivisionError: division by zero"
    assert "Traceback" in (out / "attempts/run-000001.log").read_text()
    with pytest.raises(InputError, match="Repeat the command"):
        resume(out)
    run(study.builtin, out)
    assert {path.name for path in (out / "input").iterdir()} == {"data.csv", "labels.csv", "builtin.toml"}


def test_a_rerun_keeps_the_analysis_until_it_has_a_reason(study, out, monkeypatch):
    run(study.builtin, out)
    monkeypatch.setattr(steps, "compute", lambda *_: 1 / 0)
    for assignments, state in (([], "finished"), (["experiments.regular=17"], "failed")):
        with pytest.raises(ZeroDivisionError):
            run(study.builtin, out, *assignments)
        assert read_status(Folder(out))["state"] == state
        assert (out / "analysis/summary.json").exists() == (state == "finished")


def test_resume_needs_neither_the_files_nor_the_config(study, out):
    whole = run(study.builtin, study.folder / "whole")
    shutil.copytree(whole.folder.root, out)
    for path in [*study.folder.glob("*.csv"), *out.glob("results/relabelled-*")]:
        path.unlink()
    assert read_status(Folder(out))["state"] == "incomplete"
    assert cli_json("resume", out, "--no-report") == whole.summary


def test_a_list_shows_a_damaged_session_beside_the_others(undisturbed, tmp_path):
    shutil.copytree(undisturbed, tmp_path / "a/good")
    Folder(tmp_path).write("bad/session.json", b"{")
    assert {name: s["state"] for name, s in statuses(Folder(tmp_path)).items()} == {
        "a/good": "finished",
        "bad": "unreadable",
    }
    assert cli("list", tmp_path).stdout.split("\n")[2].split()[:4] == [
        "a/good",
        "finished",
        *[str(TOTAL)] * 2,
    ]


def test_a_list_passes_over_a_folder_that_it_may_not_read(undisturbed, tmp_path, monkeypatch):
    shutil.copytree(undisturbed, tmp_path / "good")
    (tmp_path / "private").mkdir()
    scandir = os.scandir

    def guarded(path):  # permissions would not stop root
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert list(statuses(Folder(tmp_path))) == ["good"]
    with pytest.raises(PalladioError, match="Check its permissions"):
        statuses(Folder(tmp_path / "private"))


@pytest.mark.parametrize("command", ["status", "logs", "cancel", "resume", "analyze", "list"])
def test_a_folder_that_is_no_session_is_told_and_not_made(command, tmp_path):
    assert "There is no session at" in cli(command, tmp_path / "none", status=2).stderr
    assert not (tmp_path / "none").exists()


def test_status_loads_no_heavy_library(undisturbed):
    command = [sys.executable, "-X", "importtime", "-m", "palladio_ray", "status", undisturbed, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["done"] == TOTAL
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "fsspec" in loaded
    assert not loaded & {"numpy", "pyarrow", "rich", "ray", "s3fs"}
