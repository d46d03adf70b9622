"""Sessions through `submit`: a head without CPUs, two worker nodes, a token and S3."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import palladio_ray
from palladio_ray.filesystem import Folder
from tests.support import ROOT, cli, cli_json, shared
from tests.support.gated import TOTAL, Background, assert_same_results, contents, until
from tests.support.ray_cluster import TOKEN
from tests.support.s3 import SECRET

pytestmark = pytest.mark.xdist_group("cluster")
FEW = [
    "experiments.regular=6",
    "experiments.permutation=4",
    "significance.relabellings=3",
    "significance.decoys=1",
]
FEW = [f"--set={assignment}" for assignment in FEW]


def test_golub_gives_the_tables_of_a_local_run(cluster, s3_url, tmp_path):
    inputs = [
        "--data",
        shared("data/omics/golub/gedm.csv"),
        "--labels",
        shared("data/omics/golub/labels.csv"),
    ]
    local = cli("run", *inputs, "--out", tmp_path / "local", "--no-report")
    submitted = cli("submit", *inputs, "--address", cluster.address, "--out", s3_url)
    assert_same_results(s3_url, tmp_path / "local")
    assert submitted.stdout.partition("Results:")[0] == local.stdout.partition("Results:")[0]
    assert (
        "copy sent with the job"
        not in cluster.get(f"/api/jobs/{cli_json('status', s3_url)['job']}/logs")["logs"]
    )
    stored = contents(s3_url)
    assert stored["input/gedm.csv"] == inputs[1].read_bytes()
    assert "analysis/report.html" in stored


def test_a_custom_model_is_managed_from_its_url_alone(cluster, s3_url, study, undisturbed):
    submit = ["submit", study.config, "--address", cluster.address, "--out", s3_url, "--no-report"]
    elsewhere = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    with study.held(*submit) as (laptop, workers):
        os.killpg(laptop.process.pid, signal.SIGINT)
        assert "the session goes on" in laptop.ends(1)
        status = cli_json("status", s3_url, env=elsewhere)
        assert (status["state"], status["total"], status["address"]) == ("running", TOTAL, cluster.address)
        assert 0 < status["done"] < TOTAL

        def running():
            query = "detail=true&filter_keys=state&filter_predicates==&filter_values=RUNNING"
            tasks = cluster.get(f"/api/v0/tasks?{query}")["data"]["result"]["result"]
            return [task["required_resources"] for task in tasks if "_call" in task["name"]]

        needs = until(running)
        assert all(need["CPU"] == 1 and need["memory"] > 1e8 for need in needs)

        assert cli_json("cancel", s3_url, env=elsewhere)["state"] == "cancelled"
        until(lambda: not any(map(psutil.pid_exists, workers)))
    partial = cli_json("analyze", s3_url, "--no-report")
    assert (partial["partial"], partial["p_value"], partial["significant"]) == (True, None, None)
    assert cli_json("status", s3_url)["state"] == "cancelled"

    assert "code is never run from a stored session" in cli("resume", s3_url, status=2).stderr
    resume = ["resume", s3_url, "--config", study.config, "--no-report"]
    assert "another token" in cli(*resume, env=os.environ | {"RAY_AUTH_TOKEN": "x" * 64}, status=2).stderr
    assert "done already" in cli(*resume).stderr
    assert_same_results(s3_url, undisturbed)
    first, second = cli_json("logs", s3_url, env=elsewhere)["attempts"]
    assert (first["state"], second["state"]) == ("cancelled", "finished")
    assert second["job"] not in (None, first["job"])
    assert "Running entrypoint" in cli("logs", s3_url, "--address", cluster.address).stdout

    summary = cli_json("analyze", s3_url, "--address", cluster.address, "--threshold", 0.01, "--no-report")
    assert summary["threshold"] == 0.01
    jobs = cluster.get("/api/jobs/")
    assert any(" analyze " in job["entrypoint"] and job["status"] == "SUCCEEDED" for job in jobs)
    logs = [cluster.get(f"/api/jobs/{job['submission_id']}/logs") for job in jobs if job["submission_id"]]
    everything = json.dumps([jobs, logs]).encode() + b"".join(contents(s3_url).values())
    assert SECRET.encode() not in everything and TOKEN.encode() not in everything


def test_data_in_the_store_is_read_and_checked_by_the_job(cluster, s3_url, tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/make_data.py", tmp_path], check=True)
    Folder(s3_url).copy_in(str(tmp_path / "visits.csv"), "visits.csv")
    out, labels = f"{s3_url}/session", tmp_path / "visit_outcomes.csv"
    design = [
        "--labels",
        labels,
        "--set",
        "data.groups=patient",
        "--set",
        "data.covariates=['age']",
        *FEW,
        "--no-report",
    ]
    submit = ["submit", "--data", f"{s3_url}/visits.csv", *design, "--address", cluster.address, "--out", out]

    assert "Did you mean 'score'" in cli(*submit, "--set", "data.target=scroe", status=2).stderr
    (listed,) = cli_json("list", s3_url)["sessions"]
    assert (listed["name"], listed["state"], listed["total"]) == ("session", "failed", 0)

    started = cli_json(*submit, "--set", "data.target=score", "--no-wait")
    assert started["state"] in ("running", "finished")
    cli(
        "run",
        "--data",
        tmp_path / "visits.csv",
        *design,
        "--set",
        "data.target=score",
        "--out",
        tmp_path / "local",
    )
    until(lambda: cli_json("status", out)["state"] == "finished")
    assert_same_results(out, tmp_path / "local")
    assert contents(out)["input/visit_outcomes.csv"] == labels.read_bytes()
    assert "seed was 0 and is now 1" in cli(*submit, "--set", "seed=1", status=2).stderr


def test_of_submissions_at_once_one_runs_and_the_same_ones_follow_it(cluster, s3_url, study, undisturbed):
    submit = ["submit", study.config, "--address", cluster.address, "--out", s3_url, "--no-report", "--json"]
    before = len(cluster.get("/api/jobs/"))
    (study.control / "hold").touch()
    with Background(study.folder, *submit) as first, study.held(*submit) as (second, _):
        until(lambda: "already being run" in first.error_text + second.error_text)
        assert "seed was 0 and is now 1" in cli(*submit, "--set", "seed=1", status=2).stderr
        assert "already being run" in cli(*submit, "--set", "experiments.regular=17", status=1).stderr
        study.release()
        first.ends(), second.ends()
    assert first.json == second.json
    assert len(cluster.get("/api/jobs/")) == before + 1
    assert_same_results(s3_url, undisturbed)


@pytest.fixture
def other_version(tmp_path):
    """A laptop whose palladio-ray differs from the cluster's."""
    package = shutil.copytree(Path(palladio_ray.__file__).parent, tmp_path / "laptop/palladio_ray")
    tasks = package / "execution/tasks.py"
    mark = "    write_part("
    tasks.write_text(
        tasks.read_text().replace(mark, f"    work.folder.write('ran', __file__.encode())\n{mark}")
    )
    return {"env": os.environ | {"PYTHONPATH": str(package.parent)}, "cwd": tmp_path}


def test_the_package_and_the_users_modules_are_shipped(cluster, s3_url, study, undisturbed, other_version):
    (study.folder / "model.py").rename(study.folder / "laptop/my_models.py")
    (study.folder / "model.py").write_text("from my_models import make_estimator\n")
    cli("submit", study.config, "--address", cluster.address, "--out", s3_url, "--no-report", **other_version)
    assert b"palladio_shipped" in Folder(s3_url).read("ran")
    assert_same_results(s3_url, undisturbed)


def test_a_missing_dependency_is_named_before_any_work(cluster, s3_url, study, other_version):
    (info := study.folder / "laptop/palladio_ray-9.dist-info").mkdir()
    needs = "Requires-Python: >=3.11\nRequires-Dist: numpy>=999\nRequires-Dist: not-installed\n"
    (info / "METADATA").write_text(f"Name: palladio-ray\nVersion: 9\n{needs}")
    told = cli(
        "submit", study.builtin, "--address", cluster.address, "--out", s3_url, status=1, **other_version
    )
    assert "lacks numpy>=999 (it has " in told.stderr and "not-installed (it has none)" in told.stderr
    status = cli_json("status", s3_url)
    assert (status["state"], status["done"]) == ("failed", 0) and "numpy>=999" in status["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_folder_that_the_cluster_cannot_see_is_refused(cluster, study):
    out = "/proc/self/cwd/session"  # another place for each process, as a path is on another machine
    told = cli(
        "submit", study.builtin, "--address", cluster.address, "--out", out, cwd=study.folder, status=2
    )
    assert "cannot see the session" in told.stderr
    assert not (cluster.folder / "session").exists()


def test_run_on_a_cluster_ships_the_package_and_needs_a_store_that_workers_see(
    cluster, s3_url, study, undisturbed, other_version
):
    run = ["run", study.config, "--ray", cluster.gcs_address, "--no-report"]
    cli(*run, "--out", s3_url, **other_version)
    assert b"palladio_shipped" in Folder(s3_url).read("ran")
    assert_same_results(s3_url, undisturbed)
    told = cli(*run, "--out", "/proc/self/cwd/session", cwd=study.folder, status=2)
    assert "workers cannot see the session" in told.stderr


def test_a_job_that_another_tool_started_is_cancelled_without_asking_for_a_retry(cluster, s3_url, study):
    (study.control / "hold").touch()
    entrypoint = f"python -m palladio_ray run {study.config} --ray auto --out {s3_url}"
    job = cluster.get("/api/jobs/", {"entrypoint": entrypoint})["submission_id"]
    try:
        until(lambda: list(study.control.glob("held-*")))
        assert cli_json("cancel", s3_url)["state"] == "cancelled"
    finally:
        study.release()
    assert "Running 52 experiments" in cli("logs", s3_url).stdout
    assert until(lambda: {cluster.get(f"/api/jobs/{job}")["status"]} - {"RUNNING"}) == {"SUCCEEDED"}


def test_the_example(cluster, s3_url, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "examples/cluster.sh", cluster.address, s3_url]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "p = 0.01" in done.stdout and "planted_" in done.stdout


def test_a_survival_study_gives_the_tables_of_a_local_run(cluster, s3_url, tmp_path):
    folder = shared("data/omics/sorlie_breast")
    inputs = ["--data", folder / "data.csv.gz", "--labels", folder / "labels.csv", *FEW, "--no-report"]
    cli("run", *inputs, "--out", tmp_path / "local")
    assert cli_json("submit", *inputs, "--address", cluster.address, "--out", s3_url)["task"] == "survival"
    assert_same_results(s3_url, tmp_path / "local")
    (pair,) = cli_json("compare", s3_url, tmp_path / "local")["comparisons"]
    assert (pair["metric"], pair["difference"]) == ("c_index", 0)
    assert cli_json("query", s3_url, "SELECT count(*) AS n FROM samples") == [{"n": 115}]
