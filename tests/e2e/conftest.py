import json
import os
import secrets
import subprocess
from pathlib import Path

import pytest

from tests.e2e.manual import Manual
from tests.e2e.study import HeldStudy
from tests.support import ROOT
from tests.support.kubernetes import Namespace
from tests.support.s3 import Endpoint


@pytest.fixture(scope="session")
def namespace(tmp_path_factory):
    """A new one that enforces "restricted", and is the default of a copy of the kubeconfig."""
    kubeconfig = tmp_path_factory.mktemp("kubernetes") / "config"
    kubeconfig.write_text(Path(os.environ["E2E_KUBECONFIG"]).read_text())
    kubeconfig.chmod(0o600)
    new = Namespace(kubeconfig, f"e2e-{secrets.token_hex(4)}")
    new.kubectl("create", "namespace", new.name)
    new.kubectl("label", "namespace", new.name, "pod-security.kubernetes.io/enforce=restricted")
    new.kubectl("config", "set-context", "--current", "--namespace", new.name)
    yield new
    new.kubectl("delete", "namespace", new.name, "--wait=false")


@pytest.fixture(scope="session")
def manual(namespace, tmp_path_factory):
    """With the trial's S3 server, and the variables that deploy/kind/up.sh prints."""
    manual = Manual(namespace, tmp_path_factory.mktemp("checkout"))
    manual.shell(ROOT / "deploy" / "kind" / "store.sh")
    with manual.forwarding("kubectl port-forward service/s3 8333"), pytest.MonkeyPatch.context() as patch:
        for name, value in (Endpoint(8333).env | namespace.secret("s3-credentials")).items():
            patch.setenv(name, value)
        yield manual


@pytest.fixture(scope="session")
def study(manual):
    return HeldStudy(manual)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The cluster is about to go, so a failure takes its state and its logs along."""
    report = yield
    if report.failed and (namespace := item.funcargs.get("namespace")):

        def kubectl(*args):
            command = ["kubectl", "--kubeconfig", namespace.kubeconfig, *args]
            return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

        report.sections.append(("cluster", kubectl("get", "rayjob,raycluster,pod,event")))
        for pod in json.loads(kubectl("get", "pod", "--output=json"))["items"]:
            name = pod["metadata"]["name"]
            report.sections.append((name, kubectl("logs", name, "--all-containers", "--tail=15")))
    return report
