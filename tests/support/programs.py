"""The programs that tests run: pinned builds from conda-forge, and servers that cannot be left behind.

`python -m tests.support.programs` installs them all ahead; otherwise each is installed on first need.
"""

import asyncio
import fcntl
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import ROOT, guard

TOOLS = ROOT / ".tools"
PACKAGES = {
    "weed": "seaweedfs==4.18",
    "helm": f"kubernetes-helm=={os.environ.get('HELM', '4.2.0')}",
    "helm@3": "kubernetes-helm==3.19.0",
    "kube-apiserver": "kubernetes-server==1.34.3",
    "kubectl": "kubernetes-client==1.34.3",
    "etcd": "etcd==3.4.16",
}


def program(name, package=None):
    """The path of one of PACKAGES' programs, or of one in another pinned package."""
    package = package or PACKAGES[name]
    name = name.partition("@")[0]
    prefix = TOOLS / package.replace("==", "-")
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".installed").exists():
            asyncio.run(_install(package, prefix))
            (prefix / ".installed").touch()
    return prefix / "bin" / name


async def _install(package, prefix):
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


class Server:
    """A command and every process that it starts. They end with the block, or with this process."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("ab") as output:
            self._guard = subprocess.Popen(
                [sys.executable, "-I", guard.__file__, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def processes(self):
        """As psutil's processes, which check that an id has not been reused before they send a signal."""
        if self._guard.poll() is not None:
            return []
        return psutil.Process(self._guard.pid).children(recursive=True)

    def kill(self):
        """SIGKILL, as when a machine is lost."""
        if self._guard.poll() is None:
            guard.kill_descendants(self._guard.pid)
        self._guard.stdin.close()
        self._guard.wait()

    def freeze(self):
        guard.each(psutil.Process.suspend, self.processes())

    def thaw(self):
        guard.each(psutil.Process.resume, self.processes())

    def wait_for(self, ready, seconds=180):
        """The first true value of `ready()`. An OSError means not yet."""
        deadline = time.monotonic() + seconds
        while self._guard.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                if value := ready():
                    return value
            time.sleep(0.1)
        raise RuntimeError(f"The server did not get ready:\n{self.log.read_text(errors='replace')[-4000:]}")


if __name__ == "__main__":
    for name in PACKAGES:
        print(program(name), flush=True)
    os._exit(0)  # rattler's threads can abort an interpreter that shuts down while they wind up
