"""What the chart does not leave to the operator, and what it refuses under an older one."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.support.kubernetes import EXAMPLES, HELM_3, api_server, cluster_spec, pod_templates, render
from tests.support.loopback import HOST

pytestmark = pytest.mark.xdist_group("services")

JOB = ["--values", EXAMPLES / "job.yaml"]
UPGRADE = ["upgrade", "--reuse-values", *([] if HELM_3 else ["--force-conflicts"])]
# The fields of a RayCluster that each version lacks, and the next has.
LACKS = {"1.6": ["workerGroupSpecs/items/properties/priority"], "1.5": ["upgradeStrategy", "authOptions"]}


def start_head(namespace, before_1_6=False):
    """As the operator would. No kubelet takes it."""
    template = pod_templates(namespace.get("raycluster", "study"))["head"]
    template["metadata"]["name"] = "head"
    template["metadata"]["labels"] |= {"ray.io/cluster": "study", "ray.io/node-type": "head"}
    if not before_1_6:
        template["metadata"]["annotations"]["ray.io/upgrade-strategy-recreate-hash"] = "hash"
    namespace.create([{"apiVersion": "v1", "kind": "Pod"} | template])


@pytest.mark.parametrize(("kind", "args"), [("RayCluster", []), ("RayJob", JOB)])
def test_every_container_has_the_token_and_every_node_probes_that_need_no_wget(kind, args):
    objects = render({}, *args)
    containers = {name: pod["spec"]["containers"][0] for name, pod in pod_templates(objects[kind]).items()}
    reference = {"name": objects["Secret"]["metadata"]["name"], "key": "auth_token"}
    for container in *containers.values(), cluster_spec(objects[kind])["autoscalerOptions"]:
        assert {"name": "RAY_AUTH_MODE", "value": "token"} in container.get("env", [])
        assert {"name": "RAY_AUTH_TOKEN", "valueFrom": {"secretKeyRef": reference}} in container["env"]
    for name in "head", "default":
        for probe in "readinessProbe", "livenessProbe":
            assert containers[name][probe]["httpGet"] == {"path": "/api/healthz", "port": 52365}


def test_what_an_older_operator_lacks_is_named_where_helm_3_would_drop_it():
    def become(version):
        fields = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
        patch = [{"op": "remove", "path": f"{fields}/{field}"} for field in LACKS[version]]
        server.kubectl("patch", "crd", "rayclusters.ray.io", "--type=json", "--patch", json.dumps(patch))

    def refusal(*args):
        return namespace.helm(*args, helm="helm@3", fails=True)

    with api_server() as server:
        namespace, priority = server.sibling(), "--set=workers.default.priority=1"
        namespace.helm("install", priority, "--dry-run=server")
        become("1.6")
        assert "workers.default.priority needs KubeRay 1.7" in refusal("install", priority)
        namespace.helm("install", *JOB, "--dry-run=server")
        become("1.5")
        assert "mode=job needs KubeRay 1.6" in refusal("install", *JOB)
        namespace.helm("install")
        start_head(namespace, before_1_6=True)
        namespace.helm(*UPGRADE, "--set=workers.default.maxReplicas=3")
        assert "--set upgradeStrategy=None" in refusal("upgrade", "--set=image=new")
        assert "delete pod" in namespace.helm(*UPGRADE, "--set=image=new,upgradeStrategy=None")


def test_a_head_that_a_newer_operator_would_not_replace_either_stops_the_upgrade(namespace):
    namespace.helm("install")
    start_head(namespace, before_1_6=True)
    assert "delete pod" in namespace.helm(*UPGRADE, "--set=image=new", fails=True)


@pytest.mark.parametrize("reuse", ["--reuse-values", "--reset-then-reuse-values"])
def test_a_group_that_was_removed_stays_so_in_an_upgrade(namespace, reuse):
    namespace.helm("install", "--values", EXAMPLES / "eks.yaml")
    namespace.helm("upgrade", reuse, "--set=image=new")
    (group,) = namespace.get("raycluster", "study")["spec"]["workerGroupSpecs"]
    assert (group["groupName"], group["template"]["spec"]["containers"][0]["image"]) == ("spot", "new")


@pytest.mark.parametrize(
    ("change", "replaces"),
    [
        (
            "autoscaler.idleTimeoutSeconds=5,workers.default.idleTimeoutSeconds=5,workers.default.priority=1",
            False,
        ),
        ("workers.default.tolerations[0].operator=Exists", True),
    ],
    ids=["idle timeout", "tolerations"],
)
def test_an_upgrade_replaces_the_pods_just_when_they_change(namespace, change, replaces):
    def hashed():
        """The operator replaces pods when its hash of the spec changes, and that omits the tolerations."""
        spec = namespace.get("raycluster", "study")["spec"]
        for template in pod_templates({"kind": "RayCluster", "spec": spec}).values():
            template["spec"].pop("tolerations", None)
        return spec.pop("upgradeStrategy", {}).get("type"), spec

    namespace.helm("install")
    start_head(namespace)
    _, before = hashed()
    namespace.helm(*UPGRADE, "--set", change)
    strategy, after = hashed()
    assert (strategy == "Recreate" and after != before) == replaces


class Healthy(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/api/gcs_healthz" else 404)
        self.end_headers()


def probe(job, port):
    """The submitter's liveness probe, as the kubelet runs it."""
    _, *arguments = pod_templates(job)["submitter"]["spec"]["containers"][0]["livenessProbe"]["exec"][
        "command"
    ]
    env = os.environ | {"RAY_DASHBOARD_ADDRESS": f"{HOST}:{port}"}
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)


@pytest.fixture
def head():
    with HTTPServer((HOST, 0), Healthy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_lost_head_ends_the_attempt_well_before_the_operator_gives_up_on_the_job(head):
    job = render({}, *JOB)["RayJob"]
    assert job["spec"].get("submitterConfig") == {"backoffLimit": 0}
    timing = pod_templates(job)["submitter"]["spec"]["containers"][0]["livenessProbe"]
    assert timing["failureThreshold"] * max(timing["periodSeconds"], timing["timeoutSeconds"]) < 300 / 2
    assert probe(job, head.server_port).returncode == 0
    head.shutdown()
    head.server_close()
    assert probe(job, head.server_port).returncode


def test_the_submitter_avoids_the_heads_node_and_keeps_the_users_affinity():
    own = {"weight": 1, "podAffinityTerm": {"topologyKey": "rack"}}
    key = "preferredDuringSchedulingIgnoredDuringExecution"
    pods = pod_templates(render({"head": {"affinity": {"podAntiAffinity": {key: [own]}}}}, *JOB)["RayJob"])
    assert pods["head"]["spec"]["affinity"]["podAntiAffinity"][key] == [own]
    kept, added = pods["submitter"]["spec"]["affinity"]["podAntiAffinity"][key]
    assert kept == own
    head = pods["head"]["metadata"]["labels"] | {"ray.io/node-type": "head"}
    assert added["podAffinityTerm"]["labelSelector"]["matchLabels"] == head


def test_the_deadline_counts_from_the_install_in_every_attempt(namespace, head):
    namespace.helm("install", *JOB, "--set=job.activeDeadlineSeconds=1")
    time.sleep(1)
    assert (
        "activeDeadlineSeconds has passed"
        in probe(namespace.get("rayjob", "study-1"), head.server_port).stderr
    )
    namespace.helm("upgrade", *JOB)
    assert probe(namespace.get("rayjob", "study-2"), head.server_port).returncode == 0
