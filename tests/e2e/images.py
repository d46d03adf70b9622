"""The node's images, as archives, and the operator's manifest. No image registry is asked."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import yaml

from tests.e2e import IMAGE, KUBERAY, NEXT_IMAGE
from tests.support import ROOT
from tests.support.kubernetes import run
from tests.support.programs import TOOLS, program

MODULE = "github.com/ray-project/kuberay/ray-operator"
PAUSE = "localhost/pause:1"


def operator():
    """Its program and its manifest, from a Go module in .tools that has it as a tool."""
    module = TOOLS / f"kuberay-{KUBERAY}"
    module.mkdir(exist_ok=True)

    def go(*args):
        return subprocess.check_output(["go", *args], cwd=module, env=os.environ | {"CGO_ENABLED": "0"})

    if not (module / "manager").exists():
        print(f"Building KubeRay {KUBERAY}", flush=True)
        (module / "go.mod").write_text("module operator\n")
        go("get", "-tool", f"{MODULE}@v{KUBERAY}")
        go("build", "-o", "manager", MODULE)
    source = json.loads(go("mod", "download", "-json", MODULE))["Dir"]
    return module / "manager", run("kubectl", "kustomize", Path(source, "config", "default"))


def image_of(manifest):
    (deployment,) = (
        item for item in yaml.load_all(manifest, yaml.CSafeLoader) if item["kind"] == "Deployment"
    )
    return deployment["spec"]["template"]["spec"]["containers"][0]["image"]


def pack(path, name, programs, **settings):
    """An image that holds only `programs`, by their paths in it, in the format of `docker save`."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        parts = Path(scratch)
        with tarfile.open(parts / "layer.tar", "w", dereference=True) as layer:
            layer.add("/tmp", "tmp", recursive=False)
            for inside, source in programs.items():
                layer.add(source, inside)
        digest = hashlib.sha256((parts / "layer.tar").read_bytes()).hexdigest()
        config = {
            "os": "linux",
            "architecture": platform.machine(),
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
            "config": {"Env": ["PATH=/bin"], "User": "65532", **settings},
        }
        (parts / "config.json").write_text(json.dumps(config))
        entry = {"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}
        (parts / "manifest.json").write_text(json.dumps([entry]))
        with tarfile.open(path, "w") as archive:
            for part in parts.iterdir():
                archive.add(part, part.name)


def gather(folder):
    """The operator's and the S3 server's take the names in their manifests, which so apply unchanged."""
    archives = folder / "images"
    archives.mkdir()
    manager, manifest = operator()
    (folder / "operator.yaml").write_text(manifest)
    pack(archives / "operator.tar", image_of(manifest), {"manager": manager})
    pack(archives / "pause.tar", PAUSE, {"pause": shutil.which("catatonit")}, Entrypoint=["/pause", "-P"])
    store = {f"bin/{name}": shutil.which("busybox") for name in ("sh", "grep", "sleep")}
    store["bin/weed"] = program("weed")
    # weed needs no library, yet starts through the loader.
    store |= {str(path).lstrip("/"): path for path in Path("/").glob("lib*/ld-linux-*")}
    pack(archives / "s3.tar", image_of((ROOT / "deploy" / "kind" / "s3.yaml").read_text()), store)
    subprocess.run(
        ["buildah", "push", "--quiet", IMAGE, f"docker-archive:{archives}/own.tar:{IMAGE}"], check=True
    )


def load(folder):
    for archive in (folder / "images").iterdir():
        subprocess.run(["ctr", "images", "import", archive], check=True, stdout=subprocess.DEVNULL)
        archive.unlink()
    subprocess.run(["ctr", "images", "tag", IMAGE, NEXT_IMAGE], check=True, stdout=subprocess.DEVNULL)
