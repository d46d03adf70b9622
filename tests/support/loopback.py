"""Keep this process and its children on loopback, and away from the developer's own clusters and buckets."""

import atexit
import os
import secrets
import shutil
import socket
import sys
import tempfile
from pathlib import Path

HOST = "127.0.0.1"
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray finds its own address by a route look-up to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    "no_proxy": f"{HOST},localhost",
    "NO_PROXY": f"{HOST},localhost",
}
_PERSONAL = ("AWS_", "RAY_", "FSSPEC_", "HELM_", "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS")
_given = set()


def make_home(folder):
    """Without this file, Ray's dashboard asks the clouds' metadata addresses where it runs."""
    Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")


def apply():
    """Call before Ray or botocore is imported. A second call, or one in a child, changes nothing."""
    if "PALLADIO_LOOPBACK" in os.environ:
        return
    if "ray" in sys.modules:
        raise RuntimeError("Ray is imported already, and has read its settings: it would leave loopback.")
    home = short_folder()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    make_home(home)
    # Playwright's browsers and matplotlib's fonts stay where they were.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    for name in [name for name in os.environ if name.startswith(_PERSONAL)]:
        del os.environ[name]
    os.environ.update(SETTINGS, PALLADIO_LOOPBACK="1", HOME=str(home), RAY_TMPDIR=str(home))


def short_folder():
    """A new temporary folder that can hold Unix sockets, whose paths end at about 100 bytes."""
    return Path(tempfile.mkdtemp(prefix="p", dir="/tmp"))


def free_port():
    """From below the range that the kernel hands out, so that no outgoing connection takes it meanwhile."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        if port not in _given:
            _given.add(port)
            return port
