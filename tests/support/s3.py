"""A real S3 server (SeaweedFS), and a relay in front of it that can be slow or go down."""

import json
import os
import re
import secrets
import shutil
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.support import loopback
from tests.support.loopback import HOST, free_port
from tests.support.programs import Server, program

KEY, SECRET = "test-key", "test-secret-never-stored"


@dataclass(frozen=True)
class Endpoint:
    port: int

    @property
    def env(self):
        """What a client needs, by the AWS conventions."""
        return {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    @property
    def filesystem(self):
        """The test's own view of the store."""
        import s3fs

        url = self.env["AWS_ENDPOINT_URL"]
        return s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=url, use_listings_cache=False)

    def new_url(self):
        """An empty place. A prefix, since every new bucket makes the server allocate volumes."""
        return f"s3://palladio/{secrets.token_hex(4)}"

    @contextmanager
    def in_environment(self):
        """Point this process, and the children that it starts, at the endpoint."""
        import s3fs

        # fsspec reuses clients, and a client keeps the endpoint that it first saw.
        s3fs.S3FileSystem.clear_instance_cache()
        with mock.patch.dict(os.environ, self.env):
            yield
        s3fs.S3FileSystem.clear_instance_cache()


@contextmanager
def s3_server(settled=True):
    """An Endpoint with one bucket. Writes stall for the server's first 16 s, which `settled` waits out."""
    loopback.apply()
    folder = loopback.short_folder()
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List", "Tagging"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    options = ports | {
        "dir": folder,
        "ip": HOST,
        "ip.bind": HOST,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 100,
        "volume.minFreeSpace": 0,
        "filer.localSocket": folder / "filer.sock",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.localSocket": folder / "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
    try:
        with Server(command, folder / "log", cwd=folder) as server:
            endpoint = Endpoint(ports["s3.port"])
            server.wait_for(lambda: socket.create_connection((HOST, endpoint.port)).close() is None)
            endpoint.filesystem.mkdir("palladio")
            for _ in range(3 if settled else 1):
                server.wait_for(lambda: endpoint.filesystem.pipe_file("palladio/ready", bytes(10**5)))
            yield endpoint
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        for port in ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()


class Relay:
    """A second way to a server, whose outages spare the other tests. Clients use `relay.endpoint`.

    Each request waits for `delay` seconds, and is added to `requests` as its method and path.
    """

    def __init__(self, target, delay=0.0):
        self.delay, self.requests = delay, []
        self.endpoint = Endpoint(free_port())
        self._target = target
        self._sockets = set()
        self._lock = threading.Lock()

    def __enter__(self):
        self.up()
        return self

    def __exit__(self, *_):
        self.down()

    def up(self):
        listener = socket.create_server((HOST, self.endpoint.port))
        self._sockets.add(listener)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def down(self):
        """Cut the open connections, and refuse new ones."""
        with self._lock:
            for connection in self._sockets:
                _cut(connection)
            self._sockets.clear()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                with self._lock:
                    if listener not in self._sockets:
                        return _cut(client)
                    server = socket.create_connection((HOST, self._target.port))
                    self._sockets |= {client, server}
                for pair in (client, server), (server, client):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()
        return None

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**16):
                # A client awaits each answer before it asks again, so a request begins what is received.
                if request := re.match(rb"([A-Z]+) (/\S*) HTTP/1", data):
                    self.requests.append((request[1].decode(), request[2].decode()))
                    time.sleep(self.delay)
                sink.sendall(data)
        with self._lock:
            _cut(sink)
            self._sockets.discard(sink)


def _cut(connection):
    # Closing alone does not wake a thread that waits on the socket.
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
