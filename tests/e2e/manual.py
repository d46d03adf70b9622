"""A user with docs/kubernetes.md and a checkout, who types the page's commands as they stand."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.e2e import IMAGE, NEXT_IMAGE
from tests.support import ROOT, gated
from tests.support.kubernetes import EXAMPLES, HELM_3
from tests.support.programs import Server, program

PATIENCE = 900  # seconds, for any one thing: the node may be small and busy
FILLED_IN = {
    "REGISTRY/palladio-ray:0.1.0": IMAGE,
    "REGISTRY/palladio-ray:0.2.0": NEXT_IMAGE,
    "BUCKET": "palladio",
}
if HELM_3:
    FILLED_IN[" --force-conflicts"] = ""


def command(start):
    """The page's one command that starts so, with its placeholders filled in."""
    page = (ROOT / "docs" / "kubernetes.md").read_text().replace("\\\n", "")
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    (line,) = (line for line in "".join(blocks).splitlines() if line.startswith(start))
    for placeholder, value in FILLED_IN.items():
        line = line.replace(placeholder, value)
    return line


until = partial(gated.until, seconds=PATIENCE, pause=5)


class Manual:
    def __init__(self, namespace, folder):
        self.namespace, self.folder = namespace, folder
        (folder / "helm").symlink_to(ROOT / "helm")
        shutil.copy(EXAMPLES / "kind.yaml", folder / "values.yaml")
        subprocess.run([sys.executable, ROOT / "examples" / "make_data.py", folder / "demo"], check=True)

    @property
    def options(self):
        path = [
            Path(sys.executable).parent,
            program("helm").parent,
            program("kubectl").parent,
            os.environ["PATH"],
        ]
        env = {"PATH": os.pathsep.join(map(str, path)), "KUBECONFIG": str(self.namespace.kubeconfig)}
        return {"cwd": self.folder, "env": os.environ | env}

    def shell(self, *lines, fails=False):
        """All that they printed."""
        script = ["bash", "-ec", "\n".join(["exec 2>&1", *map(str, lines)])]
        done = subprocess.run(script, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, **self.options)
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout

    @contextmanager
    def forwarding(self, line):
        log = self.folder / f"forward-{time.monotonic_ns()}.log"
        with Server(["bash", "-c", line], log, **self.options) as server:
            server.wait_for(lambda: "Forwarding from" in log.read_text())
            yield

    def pods(self, role):
        """The names of the head or worker pods, whatever their state."""
        return self.namespace.kubectl(
            "get", "pod", f"--selector=ray.io/node-type={role}", "--output=jsonpath={.items[*].metadata.name}"
        ).split()

    def uninstall(self, release):
        self.shell(f"helm uninstall {release}")
        kinds = "rayjob,raycluster,job,pod,service,secret,configmap,serviceaccount,role,networkpolicy"

        def left():
            names = self.namespace.kubectl("get", kinds, "--output=name").split()
            return [name for name in names if name.partition("/")[2].startswith(release)]

        until(lambda: not left())
