"""A sweep on real Ray nodes and a real S3 server has the tables of an undisturbed one on this machine."""

import os
import signal

import numpy as np
import pytest

from palladio_ray.filesystem import Folder
from tests.support import cli, cli_json
from tests.support.gated import Study
from tests.support.sweeps import assert_same_sweep

pytestmark = pytest.mark.xdist_group("cluster")


def swept(study):
    """The study with two more outcomes: noise, and one that cannot run."""
    lines = (study.folder / "labels.csv").read_text().splitlines()
    noise = ["noise", *np.random.default_rng(1).permutation(["a", "b"] * 16)]
    rare = ["rare", "a", *"b" * 31]
    (study.folder / "labels.csv").write_text("\n".join(map(",".join, zip(lines, noise, rare, strict=True))))
    for config in (study.config, study.builtin):
        config.write_text(config.read_text() + '[sweep]\ntargets = ["*"]\n')
    return study


def test_a_node_and_then_the_driver_are_killed(cluster, study, s3_url, tmp_path):
    here = swept(Study(tmp_path / "here"))
    cli("run", here.config, "--out", here.folder / "sweep", "--workers", 1, "--no-report", status=3)
    submit = ["submit", swept(study).config, "--address", cluster.address, "--out", s3_url, "--no-report"]
    with study.held(*submit) as (laptop, _):
        status = cli_json("status", s3_url)
        assert (status["state"], status["total"], status["unit"]) == ("running", 3, "sessions")
        cluster.workers[-1].kill()
        os.kill(Folder(s3_url).read_json("attempts/run-000001.json")["pid"], signal.SIGKILL)
        assert "is gone" in laptop.ends(1)
    assert cli_json("status", s3_url)["state"] == "dead"
    summary = cli_json("resume", s3_url, "--config", study.config, "--no-report", status=3)
    assert (summary["significant"], list(summary["failed"])) == (["status"], ["rare"])
    assert_same_sweep(s3_url, here.folder / "sweep")


def test_a_job_that_would_be_retried_succeeds_without_the_outcome_that_cannot_run(study, monkeypatch):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    done = cli("run", swept(study).builtin, "--out", study.folder / "sweep", "--workers", 1, "--no-report")
    assert "1 of 3 sessions could not run" in done.stdout


def test_a_job_reads_the_files_in_the_store(cluster, study, s3_url):
    store, targets = Folder(s3_url), '--set=sweep.targets=["status", "noise"]'
    swept(study)
    for name in ("data.csv", "labels.csv"):
        store.copy_in(str(study.folder / name), name)
    files = ["--data", store.url_of("data.csv"), "--labels", store.url_of("labels.csv")]
    out = store.url_of("sweep")
    done = cli("submit", study.builtin, *files, targets, "--address", cluster.address, "--out", out)
    assert "There is a signal in 1 of 2 outcomes" in done.stdout
    assert [store.exists(f"sweep/{name}/analysis/report.html") for name in ("status", "noise")] == [
        True,
        False,
    ]
    cli("run", study.builtin, targets, "--out", study.folder / "sweep", "--workers", 1, "--no-report")
    assert_same_sweep(out, study.folder / "sweep")
