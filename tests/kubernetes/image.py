"""The built image under podman, as the chart would run it. `make image` builds it and runs this file."""

import json
import os
import secrets
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

import palladio_ray
from tests.kubernetes.study import Study, mount, sizes, submitter_script
from tests.support import ROOT, cli, loopback
from tests.support.kubernetes import cluster_spec, pod_templates, render, variables
from tests.support.loopback import HOST, free_port
from tests.support.programs import Server

IMAGE = os.environ.get("IMAGE", "localhost/palladio-ray:dev")
PODMAN = ["podman", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"]
# podman's defaults are higher than it may be allowed to grant.
LIMITS = ["--ulimit=nofile=8192", "--ulimit=nproc=8192"]
TOKEN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}

# `ray start --address` is not available on loopback; this is how ray.cluster_utils adds a node.
WORKER = """
import json, signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
Node(RayParams(min_worker_port=0, max_worker_port=0, **json.loads(sys.argv[1])), head=False)
signal.pause()
"""


class Pod:
    """Runs containers with a pod template's user, privileges, memory, volumes and variables."""

    def __init__(self, template, folder, stack, keys=None, config=None):
        self.spec, self.folder, self.stack = template["spec"], folder, stack
        token = TOKEN["RAY_AUTH_TOKEN"]
        self.env = variables(template, lambda name: keys if name == "keys" else {"auth_token": token})
        self.sources = {"ray-job": config}
        for volume in self.spec["volumes"]:
            if volume.get("emptyDir") == {}:
                source = self.sources[volume["name"]] = folder / volume["name"]
                source.mkdir(parents=True)
                source.chmod(0o777)

    def start(self, *command, container=None, env=None, options=()):
        container = container or self.spec["containers"][0]
        security = self.spec["securityContext"] | container["securityContext"]
        name = f"palladio-test-{secrets.token_hex(4)}"
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        options = [
            *options,
            f"--name={name}",
            f"--user={security['runAsUser']}:{security['runAsGroup']}",
            f"--read-only={security['readOnlyRootFilesystem']}",
            "--read-only-tmpfs=false",
            "--passwd=false",
            f"--security-opt=no-new-privileges={not security['allowPrivilegeEscalation']}",
            *(f"--cap-drop={capability}" for capability in security["capabilities"]["drop"]),
            f"--memory={container['resources']['limits']['memory'].removesuffix('i')}",
            *(f"--env={key}={value}" for key, value in (self.env | loopback.SETTINGS | (env or {})).items()),
        ]
        for item in container["volumeMounts"]:
            if item["mountPath"] == "/dev/shm":
                options.append(f"--shm-size={volumes[item['name']]['emptyDir']['sizeLimit']}")
            else:
                mode = "ro" if item.get("readOnly") else "rw"
                options.append(f"--volume={self.sources[item['name']]}:{item['mountPath']}:{mode}")
        self.stack.callback(podman, "rm", "--force", "--ignore", "--time=0", name)
        # The shell stays, so that the log of a container that has ended is still read.
        shell = ["bash", "-c", '"$@"; echo status $?; sleep 1', "bash"]
        run = [*PODMAN, "run", "--network=host", *LIMITS, "--pull=never", *options, IMAGE, *command]
        return self.stack.enter_context(Server([*shell, *run], self.folder / f"{name}.log"))

    def run(self, *command, **options):
        return finish(self.start(*command, **options))

    def written_caches(self):
        """Cache files that differ from the build's: kernels compiled, or fonts listed, since the start."""
        (caches,) = self.sources["ray-tmp"].glob("caches-*")
        level = caches.name.split("-", 2)[2]
        return self.run(
            "bash", "-c", f"diff -rq /opt/caches/{level} /tmp/{caches.name} || true"
        ).splitlines()[:-1]


def podman(*args):
    return subprocess.run([*PODMAN, *args], check=True, capture_output=True, text=True).stdout


def finish(container):
    container.wait_for(lambda: "status 0\n" in container.log.read_text(), seconds=600)
    return container.log.read_text()


def report(text):
    print(f"\n{text}", flush=True)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


class Cluster:
    """A release's head, and a worker when asked for."""

    def __init__(self, release, study, stack, config=None):
        self.spec, self.gcs, port = cluster_spec(release), f"{HOST}:{free_port()}", free_port()
        self.address = f"http://{HOST}:{port}"
        self.pods = {
            name: Pod(template, study.folder / name, stack, study.keys, config)
            for name, template in pod_templates(release).items()
        }
        parameters = sizes(self.spec["headGroupSpec"]) | {
            "port": self.gcs.partition(":")[2],
            "dashboard-port": port,
            "dashboard-agent-listen-port": free_port(),
        }
        options = " ".join(f"--{name}={value}" for name, value in parameters.items())
        env = {"RAY_enable_autoscaler_v2": "true", "RAY_CLOUD_INSTANCE_ID": "head", "RAY_ADDRESS": self.gcs}
        env["RAY_NODE_TYPE_NAME"] = "headgroup"
        head = self.pods["head"].start(
            "bash", "-lc", f"ray start --head --block --no-monitor {options}", env=env
        )
        head.wait_for(lambda: "Ray runtime started" in head.log.read_text())

    def add_worker(self):
        (group,) = self.spec["workerGroupSpecs"]
        parameters = {name.replace("-", "_"): int(value) for name, value in sizes(group).items()}
        parameters |= {"gcs_address": self.gcs, "num_cpus": 2, "dashboard_agent_listen_port": free_port()}
        self.pods["default"].start("python", "-c", WORKER, json.dumps(parameters))


def test_the_build_reached_every_kernel():
    assert podman("run", "--rm", "--network=none", *LIMITS, IMAGE, "cat", "/opt/caches/unreached") == ""


def test_a_rayjob_finishes_its_session_and_compiles_nothing(s3, stack, tmp_path):
    study = Study(s3, tmp_path)
    s3.filesystem.pipe_file(f"{s3.new_url()}/settled", bytes(10**5))
    objects = render(study.values)
    config = mount(objects["ConfigMap"], tmp_path / "config")

    start = time.monotonic()
    cluster = Cluster(objects["RayJob"], study, stack, config)
    up = time.monotonic() - start
    submitter = cluster.pods["submitter"].start(
        "bash", "-ec", submitter_script(objects["RayJob"], cluster.address)
    )
    cluster.add_worker()
    submitter.wait_for(lambda: study.has("results"))
    first = time.monotonic() - start
    finish(submitter)
    report(
        f"Image: {int(podman('image', 'inspect', '--format={{.Size}}', IMAGE)) / 1e9:.2f} GB unpacked. "
        f"From the head container's start: Ray up in {up:.1f} s, first experiment stored in {first:.1f} s, "
        f"session and report in {time.monotonic() - start:.1f} s."
    )
    with s3.in_environment():
        assert "planted_" in " ".join(palladio_ray.open_session(study.out).summary["signature"])
    assert study.has("analysis/report.html")
    assert cluster.pods["head"].written_caches() == cluster.pods["default"].written_caches() == []


def test_a_submission_makes_the_autoscaler_ask_for_workers_and_compiles_nothing(
    s3, namespace, stack, tmp_path
):
    study = Study(s3, tmp_path)
    namespace.helm("install", values={"store": study.values["store"]})
    cluster = Cluster(namespace.get("raycluster", "study"), study, stack)
    autoscaler = start_autoscaler(cluster, namespace, tmp_path / "account")

    with s3.in_environment():
        inputs = ["--data", tmp_path / "expression.csv", "--labels", tmp_path / "labels.csv"]
        target = ["--address", cluster.address, "--out", study.out]
        cli("submit", *inputs, *target, "--no-wait", env=os.environ | TOKEN)
    autoscaler.wait_for(
        lambda: namespace.get("raycluster", "study")["spec"]["workerGroupSpecs"][0]["replicas"]
    )
    cluster.add_worker()
    autoscaler.wait_for(lambda: study.has("analysis/summary.json"))
    assert cluster.pods["head"].written_caches() == cluster.pods["default"].written_caches() == []


def start_autoscaler(cluster, namespace, account):
    """Ray's own, as the operator sets it up: beside the head, with the head's account and a role for it."""
    head = cluster.pods["head"]
    name = head.spec["serviceAccountName"]
    namespace.kubectl("create", "role", name, "--verb=get,list,patch", "--resource=pods,rayclusters.ray.io")
    namespace.kubectl(
        "create", "rolebinding", name, "--role", name, f"--serviceaccount={namespace.name}:{name}"
    )
    labels = {"ray.io/cluster": "study", "ray.io/node-type": "head", "ray.io/group": "headgroup"}
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "head", "labels": labels},
        "spec": head.spec,
    }
    namespace.create([pod])

    server = yaml.safe_load(namespace.kubeconfig.read_text())["clusters"][0]["cluster"]
    account.mkdir()
    (account / "token").write_text(namespace.kubectl("create", "token", name))
    (account / "ca.crt").write_text(Path(server["certificate-authority"]).read_text())
    port = server["server"].rpartition(":")[2]
    return head.start(
        *("ray", "kuberay-autoscaler", "--cluster-name=study", f"--cluster-namespace={namespace.name}"),
        f"--gcs-address={cluster.gcs}",
        container=cluster.spec["autoscalerOptions"],
        env={
            "KUBERNETES_SERVICE_HOST": HOST,
            "KUBERNETES_SERVICE_PORT_HTTPS": port,
            "RAY_HEAD_POD_NAME": "head",
        },
        options=[f"--volume={account}:/var/run/secrets/kubernetes.io/serviceaccount:ro"],
    )


SESSIONS = """
cd /tmp
python /examples/make_data.py demo
small="--set experiments.regular=8 --set experiments.permutation=4 --set significance.relabellings=2"
genes="--data demo/expression.csv --labels demo/labels.csv $small"
unset RAY_AUTH_MODE RAY_AUTH_TOKEN
palladio-ray run $genes --out net --set experiments.method=msscv --ray local
palladio-ray run $genes --out l1l2 --set model.name=l1l2 --no-report
palladio-ray run $genes --out svm --labels demo/subtypes.csv --set model.name=svm_rfe --no-report
palladio-ray run --data demo/visits.csv --labels demo/visit_outcomes.csv $small --out visits --no-report \
    --set data.target=score --set data.groups=patient --set data.covariates=age
palladio-ray partition demo/clinic.csv --method dbscv --folds 5 --target diagnosis --out folds
python -c 'import gcsfs, h5py'
grep local ~/ray_bootstrap_config.yaml
"""


@pytest.mark.parametrize(("level", "lacking"), [("x86-64-v3", "avx512f"), ("x86-64-v2", "avx2")])
def test_an_older_cpu_and_another_user_get_compiled_kernels_too(stack, tmp_path, level, lacking):
    cpu = Path("/proc/cpuinfo").read_text()
    if " avx2 " not in cpu:
        pytest.skip("this CPU cannot stand in for an older x86-64")
    (tmp_path / "cpuinfo").write_text(cpu.replace(f" {lacking} ", " "))
    objects = render({"pod": {"securityContext": {"runAsUser": 123456}}})
    pod = Pod(pod_templates(objects["RayCluster"])["default"], tmp_path, stack)
    mounts = [f"--volume={tmp_path}/cpuinfo:/proc/cpuinfo:ro", f"--volume={ROOT}/examples:/examples:ro"]
    pod.run("bash", "-ec", SESSIONS, options=mounts)
    assert [path.name for path in pod.sources["ray-tmp"].glob("caches-*")] == [f"caches-123456-{level}"]
    assert pod.written_caches() == []


EMULATED = """
import numpy as np, palladio_ray
y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 100))
X[:, 0] += 4 * y
counts = {"experiments": {"regular": 4, "permutation": 0}, "significance": {"relabellings": 0, "decoys": 0}}
print("score", palladio_ray.run(X, y, out="/tmp/session", workers=1, report=False, **counts).summary["score"])
"""


@pytest.mark.parametrize(("level", "cpu"), [("x86-64-v3", "Haswell"), ("x86-64-v2", "Nehalem")])
def test_each_levels_kernels_run_on_an_emulated_cpu_of_that_age(stack, tmp_path, level, cpu):
    if not (qemu := shutil.which("qemu-x86_64-static")):
        pytest.skip("qemu-user-static is not installed")
    pod = Pod(pod_templates(render()["RayCluster"])["default"], tmp_path, stack)
    command = ["/qemu", "-cpu", cpu, "/opt/venv/bin/python", "-c", EMULATED]
    # Under qemu, /proc/cpuinfo is still the host's.
    log = pod.run(*command, env={"NUMBA_CPU_NAME": level}, options=[f"--volume={qemu}:/qemu:ro"])
    assert float(log.partition("score ")[2].split()[0]) > 0.8
    assert pod.written_caches() == []
