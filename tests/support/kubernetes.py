"""A real Kubernetes API server on loopback, and Helm. It checks and stores objects; nothing runs them."""

import base64
import json
import os
import re
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support import ROOT, loopback, shared
from tests.support.loopback import HOST, free_port
from tests.support.programs import PACKAGES, Server, program

CHART = ROOT / "helm" / "palladio-ray"
EXAMPLES = ROOT / "deploy" / "values"
HELM_3 = "==3." in PACKAGES["helm"]


def run(name, *args, stdin=None, fails=False, kubeconfig=os.devnull):
    """What helm or kubectl printed: its complaint if it `fails`, which it then must."""
    done = subprocess.run(
        [program(name), *map(str, args)],
        input=stdin if stdin is None else json.dumps(stdin, ensure_ascii=False),
        env=os.environ | {"KUBECONFIG": str(kubeconfig)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert bool(done.returncode) == fails, done.stderr or done.stdout
    return done.stderr if fails else done.stdout


def render(values=None, *args, release="study", fails=False):
    """The chart's objects by kind, without a server."""
    values = {"image": "palladio-ray:test"} | (values or {})
    text = run("helm", "template", release, CHART, "--values=-", *args, stdin=values, fails=fails)
    return text if fails else {item["kind"]: item for item in yaml.load_all(text, yaml.CSafeLoader)}


def cluster_spec(resource):
    return resource["spec"].get("rayClusterSpec", resource["spec"])


def pod_templates(resource):
    """Of a RayCluster or RayJob: head, each worker group by its name, and submitter."""
    spec = cluster_spec(resource)
    templates = {"head": spec["headGroupSpec"]["template"]}
    templates |= {group["groupName"]: group["template"] for group in spec["workerGroupSpecs"]}
    if resource["kind"] == "RayJob":
        templates["submitter"] = resource["spec"]["submitterPodTemplate"]
    return templates


def expand(text, variables):
    """What the kubelet makes of $(NAME) and $$ in a container's arguments and variables."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: variables.get(m[1], m[0]) if m[1] else "$", text)


def variables(template, secret):
    """The environment that the kubelet gives a pod template's container. `secret` reads one by its name."""
    container, found = template["spec"]["containers"][0], {}
    for source in container.get("envFrom", []):
        found |= secret(source["secretRef"]["name"])
    for variable in container.get("env", []):
        if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
            found[variable["name"]] = secret(reference["name"])[reference["key"]]
        else:
            found[variable["name"]] = expand(variable["value"], found)
    return found


@dataclass(frozen=True)
class Namespace:
    kubeconfig: Path
    name: str = "default"

    def kubectl(self, *args, **options):
        return run("kubectl", "--namespace", self.name, *args, kubeconfig=self.kubeconfig, **options)

    def helm(self, command, *args, values=None, release="study", helm="helm", **options):
        """`helm install` or `helm upgrade` of the chart."""
        arguments = [command, release, CHART, "--namespace", self.name, "--values=-", *args]
        values = {"image": "palladio-ray:test"} | (values or {})
        return run(helm, *arguments, stdin=values, kubeconfig=self.kubeconfig, **options)

    def get(self, *what):
        return json.loads(self.kubectl("get", *what, "--output=json"))

    def create(self, items, *args, **options):
        listed = {"apiVersion": "v1", "kind": "List", "items": items}
        return self.kubectl("create", "--filename=-", *args, stdin=listed, **options)

    def secret(self, name):
        data = self.get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def sibling(self):
        """A new namespace that enforces the Pod Security standard "restricted"."""
        new = Namespace(self.kubeconfig, f"test-{secrets.token_hex(4)}")
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        new.create(
            [
                {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": new.name, "labels": labels}},
                # A controller's work, and none runs here.
                {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
            ]
        )
        return new


@contextmanager
def api_server():
    """The default Namespace of a new server that knows KubeRay's resources."""
    definitions = shared("kuberay-crds")
    folder = loopback.short_folder()
    token, port = secrets.token_hex(16), free_port()
    key, etcd = folder / "accounts.key", f"http://{HOST}:{free_port()}"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    options = {
        "etcd": {
            "data-dir": folder / "etcd-data",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": f"http://{HOST}:{free_port()}",
        },
        "kube-apiserver": {
            "etcd-servers": etcd,
            "cert-dir": folder,
            "bind-address": HOST,
            "secure-port": port,
            "advertise-address": HOST,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "10.96.0.0/24",
            "authorization-mode": "RBAC",
            "token-auth-file": folder / "tokens.csv",
            "service-account-issuer": f"https://{HOST}:{port}",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
        },
    }
    default = Namespace(folder / "kubeconfig")
    cluster = {"server": f"https://{HOST}:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    default.kubeconfig.write_text(json.dumps(config))

    def answers(*paths):
        get = [program("kubectl"), "--kubeconfig", default.kubeconfig, "get"]
        return all(
            subprocess.run([*get, f"--raw={path}"], capture_output=True).returncode == 0 for path in paths
        )

    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        for name, own in options.items():
            command = [program(name), *(f"--{option}={value}" for option, value in own.items())]
            server = stack.enter_context(Server(command, folder / f"{name}.log"))
        server.wait_for(lambda: answers("/readyz"))
        default.kubectl("apply", "--server-side", "--filename", definitions)
        server.wait_for(lambda: answers("/apis/ray.io/v1/rayclusters", "/apis/ray.io/v1/rayjobs"))
        yield default
