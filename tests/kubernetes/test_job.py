"""The RayJob as installed, with this test in the operator's place: real Ray nodes and a real S3 server."""

import os
import sys
from pathlib import Path

import pytest

import palladio_ray
from tests.kubernetes.study import Study, mount, sizes, submitter_script
from tests.support import cli
from tests.support.kubernetes import cluster_spec, pod_templates, variables
from tests.support.programs import Server
from tests.support.ray_cluster import TOKEN, RayCluster

pytestmark = pytest.mark.xdist_group("services")


def test_the_job_finishes_its_session_on_a_retry_after_losing_the_cluster(s3, namespace, tmp_path):
    study = Study(s3, tmp_path)
    for name, data in ("keys", study.keys), ("token", {"auth_token": TOKEN}):
        namespace.create(
            [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}]
        )
    namespace.helm("install", values=study.values | {"auth": {"existingSecret": "token"}})
    job = namespace.get("rayjob", "study-1")
    head, spec = pod_templates(job)["head"], cluster_spec(job)

    folder = mount(namespace.get("configmap", "study"), tmp_path / "mounted")
    mounts = {item["name"]: item["mountPath"] for item in head["spec"]["containers"][0]["volumeMounts"]}
    options = [f"--{name}={value}" for name, value in sizes(spec["headGroupSpec"]).items()]
    submitter_env = os.environ | variables(job["spec"]["submitterPodTemplate"], namespace.secret)
    submitter_env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def attempt(log, until):
        with RayCluster(workers=0, env=variables(head, namespace.secret), head_options=options) as cluster:
            script = submitter_script(job, cluster.address).replace(mounts["ray-job"], str(folder))
            # The shell stays, so that the log of a job that has ended is still read.
            command = ["bash", "-c", f"{script}; echo status $?; sleep 1"]
            with Server(command, log, env=submitter_env) as submitter:
                cluster.add_workers(2)
                submitter.wait_for(until)

    attempt(tmp_path / "first.log", lambda: study.has("results"))
    retry = tmp_path / "retry.log"
    attempt(retry, lambda: "status 0" in retry.read_text())
    assert "experiments are done already" in retry.read_text()

    with s3.in_environment():
        local = tmp_path / "local"
        cli("run", folder / "config.toml", "--set=experiments.permutation=10", "--out", local, "--no-report")
        for table in "experiments", "predictions", "frequencies":
            ours, expected = (palladio_ray.open_session(url).table(table) for url in (study.out, local))
            assert ours.to_pylist() == expected.to_pylist()
    assert study.has("analysis/report.html")
