"""The standing cluster, from `helm install` to `helm uninstall`. Any one check can run alone."""

import urllib.error
import urllib.request

import pytest

from palladio_ray.filesystem import Folder
from palladio_ray.store.status import read_status
from tests.e2e import BEFORE_1_6, NEXT_IMAGE
from tests.e2e.manual import command, until
from tests.e2e.study import assert_same_results
from tests.support.kubernetes import HELM_3

ADDRESS = "http://127.0.0.1:8265"
UPGRADE = "helm upgrade palladio helm/palladio-ray --reset-then-reuse-values" + " --force-conflicts" * (
    not HELM_3
)


@pytest.fixture(scope="module", autouse=True)
def release(manual):
    # One check's workers serve the next, which is quicker.
    manual.shell(command("helm install palladio") + " --set autoscaler.idleTimeoutSeconds=3600")
    yield
    manual.uninstall("palladio")


def way_in(manual):
    manual.shell(command("kubectl wait raycluster"))
    return manual.forwarding(command("kubectl port-forward"))


def with_token(manual, line):
    return manual.shell(command("export RAY_AUTH_MODE"), command("export RAY_AUTH_TOKEN"), line)


def state(url):
    return read_status(Folder(url))["state"]


def new_head(manual, old):
    """Its name, once Ray runs there."""
    (head,) = until(lambda: (heads := manual.pods("head")) and old not in heads and heads)
    manual.shell(f"kubectl wait pod/{head} --for=condition=Ready --timeout=10m")
    return head


def test_a_wrong_token_and_none_are_refused(manual):
    with way_in(manual):
        assert "RAY_AUTH_TOKEN" in manual.shell(
            "export RAY_AUTH_TOKEN=wrong", command("palladio-ray submit"), fails=True
        )
        for headers, status in ({}, 401), ({"Authorization": "Bearer wrong"}, 403):
            with pytest.raises(urllib.error.HTTPError, match=str(status)):
                urllib.request.urlopen(urllib.request.Request(f"{ADDRESS}/api/jobs/", headers=headers))


def test_the_demo_takes_the_workers_from_0_to_2_and_has_the_tables_of_a_local_run(manual, study):
    with way_in(manual):
        assert manual.pods("worker") == []
        assert "planted_" in with_token(manual, command("palladio-ray submit"))
    assert len(manual.pods("worker")) == 2
    manual.shell(
        "palladio-ray run --data demo/expression.csv --labels demo/labels.csv --out demo/local --no-report"
    )
    assert_same_results("s3://palladio/sessions/demo", manual.folder / "demo" / "local")
    assert study.store.exists("palladio/sessions/demo/analysis/report.html")


def test_a_session_outlives_a_deleted_worker(manual, study):
    url = "s3://palladio/sessions/worker"
    with way_in(manual), study.held():
        with_token(manual, f"palladio-ray submit study.toml --address {ADDRESS} --out {url} --no-wait")
        lost, kept = study.waiting_workers(url)
        manual.shell(f"kubectl delete pod {lost} --grace-period=1")
        assert kept in study.waiting_workers(url, besides=[lost])
    until(lambda: state(url) != "running")
    study.assert_finished(url)


def test_a_session_resumes_after_its_head_is_deleted(manual, study):
    url = "s3://palladio/sessions/head"
    with way_in(manual), study.held():
        with_token(manual, f"palladio-ray submit study.toml --address {ADDRESS} --out {url} --no-wait")
        study.waiting_workers(url)
        (head,) = manual.pods("head")
        manual.shell(f"kubectl delete pod {head} --grace-period=1")
    until(lambda: state(url) == "dead")
    new_head(manual, head)
    with way_in(manual):
        with_token(manual, f"palladio-ray resume {url} --config study.toml")
    assert "experiments are done already" in manual.shell(f"palladio-ray logs {url}")
    study.assert_finished(url)


def test_a_new_idle_timeout_takes_the_workers_back_to_0_and_leaves_the_head(manual, namespace):
    manual.shell(command("kubectl wait raycluster"))
    (head,) = manual.pods("head")
    manual.shell(f"{UPGRADE} --set workers.default.minReplicas=1")
    until(lambda: manual.pods("worker"))
    manual.shell(f"{UPGRADE} --set workers.default.minReplicas=0,autoscaler.idleTimeoutSeconds=5")
    until(lambda: manual.pods("worker") == [])
    assert "deletionTimestamp" not in namespace.get("pod", head)["metadata"]


def test_an_upgrade_replaces_the_pods_and_keeps_the_token(manual, namespace):
    manual.shell(command("kubectl wait raycluster"))
    (head,), token = manual.pods("head"), namespace.secret("palladio-token")
    upgrade = command("helm upgrade palladio")
    if BEFORE_1_6:
        complaint = manual.shell(upgrade, fails=True)
        assert "needs KubeRay 1.6" in complaint
        manual.shell(f"{upgrade} --set upgradeStrategy=None", complaint.partition("run: ")[2].splitlines()[0])
    else:
        manual.shell(upgrade)
    containers = namespace.get("pod", new_head(manual, head))["spec"]["containers"]
    assert [container["image"] for container in containers] == [NEXT_IMAGE] * 2
    assert namespace.secret("palladio-token") == token
    with way_in(manual):
        with_token(manual, f"ray job list --address {ADDRESS}")


@pytest.mark.skipif(BEFORE_1_6, reason="this operator replaces no pods")
def test_new_tolerations_reach_the_pods(manual, namespace):
    (head,) = until(lambda: manual.pods("head"))
    manual.shell(f"{UPGRADE} --set 'pod.tolerations[0].key=lab,pod.tolerations[0].operator=Exists'")
    assert {"key": "lab", "operator": "Exists"} in namespace.get("pod", new_head(manual, head))["spec"][
        "tolerations"
    ]
