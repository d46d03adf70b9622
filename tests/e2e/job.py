"""One session as a RayJob."""

import pytest

import palladio_ray
from tests.e2e import BEFORE_1_6
from tests.e2e.manual import command, until

URL = "s3://palladio/sessions/study"
INSTALL = command("helm install study") + r" --set-file 'job.files.model\.py=model.py'"
FOLLOW = command("kubectl wait job")
# By their ids: all in the head's container but its first process, which takes no signal, and this shell.
FREEZE = 'cd /proc; for id in [0-9]*; do [[ $id == 1 || $id == $$ ]] || kill -STOP "$id" || true; done'


def ended(namespace, name):
    """The RayJob's status, once it has ended and its cluster is gone."""

    def status():
        status = namespace.get("rayjob", name).get("status", {})
        return status.get("jobDeploymentStatus") in ("Complete", "Failed") and status

    until(status)
    cluster = "--selector=app.kubernetes.io/instance=study,!job-name"  # the submitter stays, with its log
    until(lambda: not namespace.get("raycluster,pod", cluster)["items"])
    return status()


@pytest.mark.skipif(not BEFORE_1_6, reason="this operator runs the job")
def test_an_old_operator_is_named_at_install(manual, study):
    assert "mode=job needs KubeRay 1.6" in manual.shell(INSTALL, fails=True)


@pytest.mark.skipif(BEFORE_1_6, reason="this operator cannot give a job its token")
def test_a_job_retries_after_a_deleted_head_and_a_silent_one_finishes_and_cleans_up(manual, namespace, study):
    def retries(count, **fields):
        def reached():
            status = namespace.get("rayjob", "study-1")["status"]
            assert status["jobDeploymentStatus"] not in ("Complete", "Failed"), status
            return status.items() >= {"failed": count, **fields}.items()

        until(reached)

    with study.held():
        manual.shell(INSTALL, FOLLOW.replace(" --follow", ""))
        study.waiting_workers(URL)
        manual.shell(f"kubectl delete pod {manual.pods('head')[0]} --grace-period=1")
        retries(1, jobDeploymentStatus="Running", jobStatus="RUNNING")
        # As on a lost node: the pod is still listed, and nothing answers or hangs up.
        namespace.kubectl("exec", *manual.pods("head"), "--container=ray-head", "--", "bash", "-c", FREEZE)
        retries(2)
    status = ended(namespace, "study-1")
    assert (status["jobStatus"], status["failed"], status["succeeded"]) == ("SUCCEEDED", 2, 1)
    assert "experiments are done already" in manual.shell(FOLLOW)
    study.assert_finished(URL)

    manual.shell(command("helm upgrade study").replace("5000", "30"))
    assert ended(namespace, "study-2")["jobStatus"] == "SUCCEEDED"
    assert palladio_ray.open_session(URL).table("experiments")["batch"].to_pylist().count("regular") == 30
    manual.uninstall("study")


@pytest.mark.skipif(BEFORE_1_6, reason="this operator cannot give a job its token")
def test_a_sweep_is_not_retried_for_an_outcome_that_cannot_run(manual, namespace, study):
    lines = study.store.read_text("palladio/data/labels.csv").splitlines()
    rare = ["rare", "a", *"b" * (len(lines) - 2)]
    (manual.folder / "two.csv").write_text("".join(map("{},{}\n".format, lines, rare)))
    labels = r"--set-file 'job.files.two\.csv=two.csv' --set job.labels=two.csv"
    manual.shell(f"{INSTALL} {labels} --set 'job.out={URL}s,job.set[0]=sweep.targets=*'")
    status = ended(namespace, "study-1")
    assert (status["jobStatus"], status["failed"]) == ("SUCCEEDED", 0)
    sweep = palladio_ray.open_sweep(f"{URL}s")
    assert list(sweep.summary["failed"]) == ["rare"]
    alone = palladio_ray.open_session(manual.folder / "local")
    assert sweep.session("status").summary["score"] == pytest.approx(alone.summary["score"])
    manual.uninstall("study")
