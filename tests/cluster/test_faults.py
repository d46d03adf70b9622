"""After each fault, on real Ray nodes and a real S3 server, the tables are those of an undisturbed run."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from palladio_ray.filesystem import Folder
from tests.support import cli, cli_json
from tests.support.gated import TOTAL, Background, assert_same_results, contents, until
from tests.support.s3 import SECRET

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture
def submit(cluster, study, s3_url):
    return ["submit", study.config, "--address", cluster.address, "--out", s3_url, "--no-report"]


@pytest.fixture
def resume(study, s3_url):
    return ["resume", s3_url, "--config", study.config, "--no-report"]


def test_a_worker_and_then_its_node_are_killed(cluster, study, submit, s3_url, undisturbed):
    with study.held(*submit) as (laptop, workers):
        os.kill(workers[0], signal.SIGKILL)
        until(lambda: len(list(study.control.glob("held-*"))) > 2)  # its successor is at work
        cluster.workers[-1].kill()
        study.release()
        laptop.ends()
    assert_same_results(s3_url, undisturbed)


def test_a_frozen_node_is_not_waited_for(cluster, study, submit, s3_url, undisturbed):
    frozen = cluster.workers[-1]
    with study.held(*submit) as (laptop, _):
        frozen.freeze()
        try:
            study.release()
            assert "sending 1 again" in laptop.ends()
        finally:
            frozen.thaw()
    assert_same_results(s3_url, undisturbed)


def test_the_store_is_down_for_20_seconds(study, submit, relay, s3_url, undisturbed):
    with study.held(*submit) as (laptop, _):
        relay.down()
        try:
            study.release()
            time.sleep(20)  # the fault itself
            assert cli_json("status", s3_url)["done"] < TOTAL
        finally:
            relay.up()
        laptop.ends()
    assert_same_results(s3_url, undisturbed)


def test_the_driver_is_killed_and_parts_are_damaged(cluster, study, submit, resume, s3_url, undisturbed):
    results = Folder(s3_url) / "results"
    with study.held(*submit) as (laptop, _):
        os.kill(Folder(s3_url).read_json("attempts/run-000001.json")["pid"], signal.SIGKILL)
        assert "is gone" in laptop.ends(1)
        before = cli_json("status", s3_url)
        assert before["state"] == "dead"
        cut, garbled = [name for name in results.sizes() if name.startswith("regular")][:2]
        results.write(cut, results.read(cut)[:100])
        results.write(garbled, bytes(len(results.read(garbled))))
        assert cli_json("status", s3_url)["done"] < before["done"]
    assert f"{garbled} is damaged, and is computed again" in cli(*resume).stderr
    assert_same_results(s3_url, undisturbed)
    assert all(name.endswith(f".{size}.parquet") for name, size in results.sizes().items())


def test_a_killed_analysis_is_plainly_incomplete(s3_url, study, undisturbed):
    folder = Folder(s3_url)
    for name, content in contents(undisturbed).items():
        folder.write(name, content)
    with Background(study.folder, "analyze", s3_url, "--threshold", 0.1) as analysis:
        until(lambda: not folder.exists("analysis/summary.json"))
        analysis.process.kill()
    status = cli_json("status", s3_url)
    assert (status["state"], status["done"]) == ("incomplete", TOTAL)
    assert "palladio-ray analyze" in status["detail"]
    assert "no complete analysis" in cli("query", s3_url, "SELECT 1", status=1).stderr
    cli("analyze", s3_url, "--no-report")
    assert_same_results(s3_url, undisturbed)


def test_an_error_in_the_model_fails_fast_and_is_not_retried(study, submit, s3_url):
    (study.control / "fail").write_text(f"no luck with {SECRET} at ftp://me:hunter2@example.invalid/x")
    told = cli(*submit, status=1).stderr
    assert "Error: Experiment " in told and "ZeroDivisionError: no luck" in told
    assert study.fits <= 16  # at most once for each task that was out
    assert cli_json("status", s3_url)["error"] in told
    kept = told.encode() + b"".join(contents(s3_url).values())
    assert SECRET.encode() not in kept and b"hunter2" not in kept


@contextmanager
def small_disk(mount):
    """A file system of 2 MB, mounted where only one process sees it, and reached through that process."""
    mount.mkdir()
    script = f"mount -t tmpfs -o size=2m tmpfs {mount} && echo mounted && read ended"
    try:
        holder = subprocess.Popen(["unshare", "-rm", "sh", "-c", script], stdin=-1, stdout=-1, text=True)
    except FileNotFoundError:
        pytest.skip("needs unshare")
    with holder:
        if holder.stdout.readline() != "mounted\n":
            pytest.skip("this system lets no user mount a file system")
        yield Path(f"/proc/{holder.pid}/root{mount}")


def test_the_disk_fills_up(cluster, study, undisturbed):
    with small_disk(study.folder / "disk") as disk:
        out, ballast = disk / "session", disk / "ballast"
        submit = ["submit", study.config, "--address", cluster.address, "--out", out, "--no-report"]
        with study.held(*submit) as (laptop, _):
            # Twice, since a beat in passing may give its page back.
            for _ in range(2):
                with pytest.raises(OSError, match="No space"), ballast.open("ab") as file:
                    file.write(bytes(2**22))
            study.release()
            assert "No space left on device" in laptop.ends(1)
        ballast.unlink()
        cli(*submit)
        assert_same_results(out, undisturbed)
        assert not list(out.rglob(".tmp-*"))


def test_the_head_is_killed(cluster, study, submit, resume, s3_url, undisturbed):
    with study.held(*submit) as (laptop, workers):
        cluster.head.kill()
        assert "is gone" in laptop.ends(1)
        assert cli_json("status", s3_url)["state"] == "dead"
        assert "Running" in cli("logs", s3_url).stdout
        assert "continue on this machine with --workers" in cli(*resume, status=1).stderr
        # The old workers live on, and write while the new cluster is at work.
        orphans, cluster.workers = cluster.workers, []
        cluster.start_head()
        cluster.add_workers(1)
        with Background(study.folder, *resume) as again:
            until(lambda: len(list(study.control.glob("held-*"))) > 2)
            study.release()
            again.ends()
    for node in orphans:
        node.kill()
    assert not any(map(psutil.pid_exists, workers))
    assert_same_results(s3_url, undisturbed)
