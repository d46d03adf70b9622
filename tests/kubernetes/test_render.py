"""What the chart makes of its values, and which it refuses."""

import json
import re
import subprocess

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

import palladio_ray
from tests.support import ROOT
from tests.support.kubernetes import CHART, cluster_spec, expand, pod_templates, render, variables

SHARED_VOLUME = {
    "volumes": [{"name": "lab", "persistentVolumeClaim": {"claimName": "lab"}}],
    "volumeMounts": [{"name": "lab", "mountPath": "/lab"}],
}


def job(**keys):
    return {"mode": "job", "job": {"out": "s3://b/session", "data": "s3://b/x.csv"} | keys}


def worker(**keys):
    return {"workers": {"default": keys}}


def test_versions_follow_the_package_and_its_pins():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    pinned = re.search(r"^ray==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)[1]
    assert chart["appVersion"] == palladio_ray.__version__
    assert render()["RayCluster"]["spec"]["rayVersion"] == pinned


def test_defaults_are_closed_and_start_from_zero_workers():
    objects = render()
    spec = objects["RayCluster"]["spec"]
    assert set(objects) == {"RayCluster", "Secret", "ServiceAccount", "NetworkPolicy"}
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    assert spec["autoscalerOptions"]["version"] == "v2"
    assert [group["replicas"] for group in spec["workerGroupSpecs"]] == [0]
    assert render()["Secret"]["data"] != objects["Secret"]["data"]


def test_an_existing_token_and_account_are_used_not_made():
    objects = render({"auth": {"existingSecret": "mine"}, "serviceAccount": {"create": False, "name": "lab"}})
    assert set(objects) == {"RayCluster", "NetworkPolicy"}
    head = pod_templates(objects["RayCluster"])["head"]
    assert variables(head, {"mine": {"auth_token": "own"}}.get)["RAY_AUTH_TOKEN"] == "own"
    assert {pod["spec"]["serviceAccountName"] for pod in pod_templates(objects["RayCluster"]).values()} == {
        "lab"
    }


def test_the_network_policy_covers_every_pod_and_admits_the_operator_to_the_jobs_api_only():
    objects = render(job() | {"pod": {"labels": {"app.kubernetes.io/instance": "other"}}})
    policy = objects["NetworkPolicy"]["spec"]
    for pod in pod_templates(objects["RayJob"]).values():
        assert policy["podSelector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    own, operator = policy["ingress"]
    assert own == {"from": [{"podSelector": policy["podSelector"]}]}
    assert operator["ports"] == [{"port": 8265, "protocol": "TCP"}]


def test_an_empty_list_of_clients_admits_nobody_and_listed_egress_is_all_there_is():
    dns = {"ports": [{"port": 53, "protocol": "UDP"}]}
    policy = render({"networkPolicy": {"jobsApiFrom": [], "egress": [dns]}})["NetworkPolicy"]["spec"]
    own = [{"podSelector": policy["podSelector"]}]
    assert policy["policyTypes"] == ["Ingress", "Egress"]
    assert policy["ingress"] == [{"from": own}]
    assert policy["egress"] == [{"to": own}, dns]


def test_each_pod_gets_only_the_credentials_that_it_needs():
    pods = pod_templates(render(job() | {"store": {"existingSecret": "keys"}})["RayJob"])
    access = {
        name: (pod["spec"]["automountServiceAccountToken"], "keys" in json.dumps(pod))
        for name, pod in pods.items()
    }
    assert access == {"head": (True, True), "default": (False, True), "submitter": (False, False)}


@pytest.mark.parametrize(
    ("keys", "memory", "shared"),
    [
        ({"memory": "1.5Gi"}, 3 * 2**29, 3 * 2**27),
        ({"memory": "2T", "sharedMemory": "500Mi"}, 2 * 10**12, 500 * 2**20),
    ],
)
def test_the_object_store_fits_in_shared_memory_and_tasks_get_the_rest(keys, memory, shared):
    (group,) = render(worker(**keys))["RayCluster"]["spec"]["workerGroupSpecs"]
    volumes = {volume["name"]: volume for volume in group["template"]["spec"]["volumes"]}
    assert volumes["ray-shm"]["emptyDir"] == {"medium": "Memory", "sizeLimit": str(shared)}
    assert 0.8 * shared < int(group["rayStartParams"]["object-store-memory"]) < shared
    assert int(group["rayStartParams"]["memory"]) == memory - shared


def test_a_groups_maps_win_and_its_lists_are_added():
    spot, team = {"key": "spot", "operator": "Exists"}, {"key": "team", "operator": "Exists"}
    values = worker(
        env={"A": "own"}, tolerations=[spot], containerSecurityContext={"readOnlyRootFilesystem": False}
    )
    values["pod"] = {"env": {"A": "all", "B": "$(A) $$ é"}, "tolerations": [team]}
    pods = {name: pod["spec"] for name, pod in pod_templates(render(values)["RayCluster"]).items()}
    for name, a, tolerations in ("head", "all", [team]), ("default", "own", [team, spot]):
        (container,) = pods[name]["containers"]
        env = variables({"spec": pods[name]}, lambda _: {"auth_token": ""})
        assert (env["A"], env["B"]) == (a, "$(A) $$ é")
        assert pods[name]["tolerations"] == tolerations
        assert container["securityContext"]["readOnlyRootFilesystem"] == (name == "head")


def test_other_model_code_is_mixed_in_only_on_request():
    assert "--mix-code" not in render(job())["RayJob"]["spec"]["entrypoint"]
    assert "--mix-code" in render(job(mixCode=True))["RayJob"]["spec"]["entrypoint"]


def test_numbers_stay_as_they_were_typed():
    config = f"seed = {2**63 - 1}\n[model.params]\nn_estimators = 1000000\nmax_features = 1.0\n"
    objects = render(job(config=config, activeDeadlineSeconds=2_000_000) | worker(maxReplicas=1_000_000))
    assert objects["ConfigMap"]["data"]["config.toml"] == config
    assert objects["RayJob"]["spec"]["activeDeadlineSeconds"] == 2_000_000
    assert cluster_spec(objects["RayJob"])["workerGroupSpecs"][0]["maxReplicas"] == 1_000_000


@settings(max_examples=12)
@given(st.text("a é$()'\"`\\;&|#*{}~!<>\n\t🧬", min_size=1))
@example("it's $(HOME) $$ $HOME `id` {{ .Release.Name }}; $'")
def test_text_reaches_the_command_and_the_files_unchanged(text):
    values = job(out=f"s3://b/{text}", set=[f"data.positive={text}"], files={"model.py": text})
    objects = render(values)
    # The operator pastes the entrypoint into a container's shell command.
    script = expand("printf '%s\\0' " + objects["RayJob"]["spec"]["entrypoint"], {"HOME": "expanded"})
    words = subprocess.check_output(["bash", "-c", script], text=True).split("\0")
    assert words[words.index("--out") + 1] == f"s3://b/{text}"
    assert words[words.index("--set") + 1] == f"data.positive={text}"
    assert objects["ConfigMap"]["data"]["model.py"] == text


@pytest.mark.parametrize(
    "values",
    [
        job(out="/lab/session", data="file:///lab/x.csv") | {"pod": SHARED_VOLUME},
        job(data="", config='\ufeff[data]\r\npath = "./x.csv"\r\n', files={"x.csv": "a,b"}),
        job(data="", config='data.path = "laptop.csv"', set=['data.path = "gs://b/x.csv"']),
        job(data="", config='data.path = {a = "x.csv", b = "s3://b/y.csv"}', files={"x.csv": "a,b"}),
        job(data="", config='data.path = {a = "laptop.csv"}', set=["data.path.a=gs://b/x.csv"]),
        job(data="", set=['data.path={a = "gs://b/x.csv", b = "gs://b/y.csv"}']),
        job(config='data.path = "laptop.csv"', labels="y.csv", files={"y.csv": "a,b"}),
    ],
)
def test_paths_that_the_pods_can_reach_are_taken(values):
    assert "RayJob" in render(values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": ""}, "--set image="),
        ({"wrokers": {}}, "'wrokers' not allowed"),
        ({"rayVersion": "2.52.1"}, "2.53.0 or later"),
        ({"rayVersion": "2.55.1"} | worker(priority=1), "priority needs a rayVersion of 2.56.0"),
        ({"kuberayVersion": "1.6.2"} | worker(priority=1), "workers.default.priority needs KubeRay 1.7"),
        ({"kuberayVersion": "1.5.2"} | job(), "mode=job needs KubeRay 1.6"),
        ({"kuberayVersion": "1.4.2"}, "1.5.0 or later"),
        ({"serviceAccount": {"create": False}}, "must name an existing account"),
        ({"serviceAccount": {"name": "a" * 51}}, "/serviceAccount/name"),
        ({"store": {"endpoint": "s3.example.org"}}, "/store/endpoint"),
        ({"store": {"endpoint": "https://me:secret@s3.example.org"}}, "store.endpoint holds a password"),
        ({"head": {"rayStartParams": {"num-cpus": "2"}}}, "num-cpus cannot be set"),
        ({"pod": {"env": {"AWS_SECRET_ACCESS_KEY": "x"}}}, "store.existingSecret"),
        ({"pod": {"env": {"RAY_AUTH_MODE": "disabled"}}}, "always on"),
        ({"pod": {"env": {"THREADS": 1000000}}}, "want string"),
        ({"pod": {"labels": {"team": "two words"}}}, "/pod/labels/team"),
        ({"head": {"env": {"RAY_enable_autoscaler_v2": "1"}}}, "KubeRay refuses"),
        ({"workers": {"default": None}}, "No worker could ever start"),
        ({"workers": {"Big_Ones": {"cpu": 1, "memory": "2Gi", "maxReplicas": 1}}}, "Big_Ones"),
        ({"workers": {"big": {"cpu": 1}}}, "missing properties 'memory', 'maxReplicas'"),
        (worker(minReplicas=3, maxReplicas=2), "workers.default: minReplicas (3) is above maxReplicas (2)"),
        (worker(idleTimeoutSeconds=-1), "/workers/default/idleTimeoutSeconds"),
        (worker(cpu=0.5), "want integer"),
        (worker(memory="8GB"), "/workers/default/memory"),
        (worker(sharedMemory="8Gi"), "less than memory"),
        (worker(restartPolicy="Always"), "'restartPolicy' not allowed"),
        (worker(rayStartParams={"labels": "a=b"}), "rayStartParams.labels"),
        (worker(volumeMounts=SHARED_VOLUME["volumeMounts"]), "not among its volumes"),
        (worker(**SHARED_VOLUME) | {"pod": SHARED_VOLUME}, 'volume name "lab" is taken'),
        ({"job": job()["job"]}, "--set mode=job"),
        (job(out=""), "job.out is not set"),
        (job(out="sessions/a"), 'cannot reach job.out = "sessions/a"'),
        (job(out="/laboratory/a") | {"pod": SHARED_VOLUME}, "cannot reach job.out"),
        (job(out="s3://me:secret@b/a"), "job.out holds a password"),
        (job(data="https://host/x.csv?X-Amz-Signature=secret"), "or a signed query"),
        (job(data=""), "no data"),
        (job(data="", config='data.path = {a = "s3://b/x.csv", b = "laptop.csv"}'), "reach data.path.b"),
        (job(config='model.file = "forest.py"'), 'cannot reach model.file = "forest.py"'),
        (job(config="study.toml"), "--set-file"),
        (job(config={"seed": 1}), "want string"),
        (job(activeDeadlineSeconds=0), "/job/activeDeadlineSeconds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_values_are_refused_by_name(values, message):
    complaint = render(values, fails=True)
    assert message in complaint
    assert ":secret@" not in complaint


@pytest.mark.parametrize(("release", "values"), [("2027-run", {}), ("a.b", {}), ("a" * 44, job())])
def test_names_that_the_operator_would_refuse_fail_at_once(release, values):
    assert "KubeRay cannot use the release name" in render(values, release=release, fails=True)


def test_the_longest_name_keeps_an_account_that_the_operator_will_find():
    objects = render(release="a" * 49 + "-bcd")
    head = pod_templates(objects["RayCluster"])["head"]
    assert head["spec"]["serviceAccountName"] == objects["ServiceAccount"]["metadata"]["name"] == "a" * 49
