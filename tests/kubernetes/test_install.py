"""The chart on a real API server, with KubeRay's resource definitions and Pod Security enforced."""

import copy
import json
import os
import subprocess

import pytest

from tests.support import ROOT
from tests.support.kubernetes import EXAMPLES, HELM_3, cluster_spec, pod_templates
from tests.support.programs import program

pytestmark = pytest.mark.xdist_group("services")

JOB = ["--values", EXAMPLES / "job.yaml"]
STORES = sorted(path.stem for path in EXAMPLES.glob("*.yaml") if path.stem != "job")


def pods(resource):
    """Its templates as Pods. The operator builds the head's second container from autoscalerOptions alone."""
    templates = copy.deepcopy(pod_templates(resource))
    options = cluster_spec(resource)["autoscalerOptions"]
    autoscaler = {key: options[key] for key in ("securityContext", "resources", "volumeMounts")}
    templates["head"]["spec"]["containers"].append(autoscaler | {"name": "autoscaler", "image": "ray"})
    return [
        {"apiVersion": "v1", "kind": "Pod", "metadata": pod["metadata"] | {"name": name}, "spec": pod["spec"]}
        for name, pod in templates.items()
    ]


@pytest.mark.parametrize("kind", ["raycluster", "rayjob"])
@pytest.mark.parametrize("store", [None, *STORES])
def test_each_example_installs_in_both_modes_and_its_pods_are_restricted(namespace, store, kind):
    files = ["--values", EXAMPLES / f"{store}.yaml"] if store else []
    namespace.helm("install", *files, *(JOB if kind == "rayjob" else []))
    (resource,) = namespace.get(kind)["items"]
    admitted = namespace.create(pods(resource), "--dry-run=server", "--output=jsonpath={.status.qosClass} ")
    # Guaranteed: every container has requests and limits for both CPU and memory.
    assert admitted.split() == ["Guaranteed"] * len(pod_templates(resource))


def test_the_server_does_refuse_a_pod_that_is_not_restricted(namespace):
    namespace.helm("install", "--set=head.containerSecurityContext.allowPrivilegeEscalation=true")
    complaint = namespace.create(pods(namespace.get("raycluster", "study")), "--dry-run=server", fails=True)
    assert 'violates PodSecurity "restricted' in complaint
    assert '"ray-head", "autoscaler"' in complaint


def test_the_trial_s3_server_is_restricted_too(namespace):
    namespace.kubectl("apply", "--filename", ROOT / "deploy" / "kind" / "s3.yaml")
    spec = namespace.get("deployment", "s3")["spec"]["template"]["spec"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "s3"}, "spec": spec}
    assert "pod/s3 created" in namespace.create([pod], "--dry-run=server")


def test_rays_autoscaler_reads_the_groups_as_they_were_meant(namespace):
    from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr

    namespace.helm("install", "--values", EXAMPLES / "s3.yaml", "--set=workers.large.idleTimeoutSeconds=5")
    kinds = _derive_autoscaling_config_from_ray_cr(namespace.get("raycluster", "study"))[
        "available_node_types"
    ]
    assert {
        name: (kind["min_workers"], kind["max_workers"], kind["resources"]) for name, kind in kinds.items()
    } == {
        "headgroup": (0, 0, {"CPU": 0, "memory": 3 * 2**30}),
        "default": (0, 20, {"CPU": 4, "memory": 6 * 2**30}),
        "large": (0, 4, {"CPU": 16, "memory": 24 * 2**30}),
    }
    assert kinds["large"]["idle_timeout_s"] == 5


@pytest.mark.parametrize("helm", ["helm", "helm@3"])
def test_an_upgrade_keeps_the_token_and_what_the_autoscaler_decided(namespace, helm):
    from ray.autoscaler._private.kuberay.node_provider import worker_delete_patch, worker_replica_patch

    force = [] if helm == "helm@3" or HELM_3 else ["--force-conflicts"]

    def upgrade(*args):
        namespace.helm("upgrade", "--reuse-values", *force, *args, helm=helm)
        groups = namespace.get("raycluster", "study")["spec"]["workerGroupSpecs"]
        return {group["groupName"]: group for group in groups}

    assert ("--force-conflicts" in namespace.helm("install", helm=helm)) == bool(force)
    token = namespace.secret("study-token")
    patch = [worker_replica_patch(0, 7), worker_delete_patch(0, ["idle-pod"])]
    namespace.kubectl("patch", "raycluster", "study", "--type=json", "--patch", json.dumps(patch))

    assert not force or "conflict" in namespace.helm("upgrade", "--set=image=new", fails=True)
    groups = upgrade("--set=image=new,workers.big.cpu=8,workers.big.memory=64Gi,workers.big.maxReplicas=2")
    assert {name: group["replicas"] for name, group in groups.items()} == {"big": 0, "default": 7}
    assert groups["default"]["scaleStrategy"] == {"workersToDelete": ["idle-pod"]}
    assert groups["default"]["template"]["spec"]["containers"][0]["image"] == "new"
    assert upgrade("--set=workers.default.maxReplicas=4")["default"]["replicas"] == 4
    assert namespace.secret("study-token") == token


def test_an_upgrade_replaces_the_job_with_one_for_the_same_session(namespace):
    namespace.helm("install", *JOB)
    notes = namespace.helm("upgrade", "--reuse-values", "--set=job.set[0]=experiments.regular=2000")
    (job,) = namespace.get("rayjob")["items"]
    assert job["metadata"]["name"] == "study-2"
    assert job["spec"]["entrypoint"].endswith("s3://palladio/sessions/study --set experiments.regular=2000")
    assert "until kubectl" in notes and "logs --follow job/study-2" in notes


def test_the_printed_command_fetches_the_token(namespace):
    exports = [line for line in namespace.helm("install").splitlines() if line.startswith("  export ")]
    path = f"{program('kubectl').parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "KUBECONFIG": str(namespace.kubeconfig)}
    token = subprocess.check_output(["bash", "-c", "\n".join([*exports, "printenv RAY_AUTH_TOKEN"])], env=env)
    assert token.decode() == namespace.secret("study-token")["auth_token"] + "\n"
