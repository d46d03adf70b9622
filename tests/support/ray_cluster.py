"""A real Ray cluster on loopback: a head without CPUs, worker nodes, a token and the Jobs API.

Each node is a `Server`, so it can be killed, frozen and thawed whole. This process never imports Ray.
"""

import json
import os
import secrets
import shutil
import sys
import urllib.request
from contextlib import ExitStack
from pathlib import Path

from tests.support import ROOT, loopback
from tests.support.loopback import HOST, free_port
from tests.support.programs import Server

# One for all clusters, since a process that imports Ray keeps the first token that it reads.
TOKEN = secrets.token_hex(32)
OBJECT_STORE_BYTES = 200 * 2**20


class RayCluster:
    """`workers` nodes of `cpus` each. Nodes get `env` too, and the head's `ray start` gets `head_options`."""

    def __init__(self, workers=2, cpus=1, env=None, head_options=()):
        loopback.apply()
        self.folder = loopback.short_folder()
        self.workers = []
        self._initial = [cpus] * workers
        self._head_options = head_options
        self._stack = ExitStack()
        self._stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._gcs_port, self._jobs_port = free_port(), free_port()
        self.gcs_address = f"{HOST}:{self._gcs_port}"
        self.address = f"http://{HOST}:{self._jobs_port}"
        # What a client needs. With RAY_TMPDIR, the address "auto" finds this cluster and no other.
        self.env = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": TOKEN, "RAY_TMPDIR": str(self.folder)}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._node_env = os.environ | self.env | {"PATH": path} | (env or {})

    def __enter__(self):
        try:
            self.start_head()
            self.add_workers(*self._initial)
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_head(self):
        """Again after `head.kill()`: a new cluster at the same address, which knows no jobs or workers."""
        (self.folder / "ray" / "ray_current_cluster").unlink(missing_ok=True)
        options = {
            "port": self._gcs_port,
            "dashboard-host": HOST,
            "dashboard-port": self._jobs_port,
            "dashboard-agent-listen-port": free_port(),
            "min-worker-port": 0,
            "max-worker-port": 0,
            "num-cpus": 0,
            "object-store-memory": OBJECT_STORE_BYTES,
        }
        command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block"]
        command += [*(f"--{name}={value}" for name, value in options.items()), *self._head_options]
        self.head = self._start(command, "Ray runtime started")
        self.head.wait_for(lambda: self.get("/api/version"))

    def add_workers(self, *cpus):
        """One node for each number of CPUs. Returns them once they have joined."""
        commands = [[sys.executable, "-m", __name__, self.gcs_address, count] for count in cpus]
        added = [self._start(command, "joined", cwd=ROOT) for command in commands]
        self.workers += added
        return added

    def repair(self):
        """Replace whatever was killed, so that the next test finds the cluster as it began."""
        if not self.head.processes():
            for node in self.workers:
                node.kill()
            self.start_head()
        self.workers = [node for node in self.workers if node.processes()]
        self.add_workers(*self._initial[len(self.workers) :])

    def get(self, path, posting=None):
        """An answer of the head's HTTP API, such as /api/jobs/ or /api/cluster_status."""
        body = posting and json.dumps(posting).encode()
        request = urllib.request.Request(self.address + path, body, {"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def nodes(self):
        """The living nodes, head included, as Ray's state API describes them."""
        nodes = self.get("/api/v0/nodes")["data"]["result"]["result"]
        return [node for node in nodes if node["state"] == "ALIVE"]

    def _start(self, command, sign, cwd=None):
        log = self.folder / f"node-{secrets.token_hex(4)}.log"
        env = self._node_env | {"PYTHONUNBUFFERED": "1"}
        node = self._stack.enter_context(Server(command, log, env=env, cwd=cwd or self.folder))
        node.wait_for(lambda: sign in log.read_text())
        return node


def _serve_worker(gcs_address, cpus):
    """A node as ray.cluster_utils adds one: `ray start --address` is not available on loopback."""
    import signal

    from ray._private.node import Node
    from ray._private.parameter import RayParams

    # Tasks must not find the checkout in their working folder.
    os.chdir(os.environ["RAY_TMPDIR"])
    parameters = RayParams(
        gcs_address=gcs_address,
        num_cpus=int(cpus),
        num_gpus=0,
        object_store_memory=OBJECT_STORE_BYTES,
        min_worker_port=0,
        max_worker_port=0,
        node_manager_port=0,
        dashboard_agent_listen_port=free_port(),
        include_log_monitor=False,
    )
    node = Node(parameters, head=False, shutdown_at_exit=False, spawn_reaper=False)
    print("joined", node.node_id)
    signal.pause()


if __name__ == "__main__":
    _serve_worker(*sys.argv[1:])
