"""What object stores do that a disk does not: S3's refusals as AWS words them, and Google's emulated."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from tests.support.gated import assert_same_results, contents
from tests.support.loopback import HOST, free_port
from tests.support.s3 import Endpoint
from tests.support.studies import planted, quick_session


@contextmanager
def scripted_s3(answer):
    """`answer(method, path, headers)` gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = answer(self.command, self.path, self.headers)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode() * (self.command != "HEAD"))

        do_GET = do_HEAD = do_PUT = respond

    with ThreadingHTTPServer((HOST, 0), Handler) as server, Endpoint(server.server_port).in_environment():
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def refusal(status, code, message="Refused."):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"


@pytest.mark.parametrize(
    ("first", "won"), [((409, "ConditionalRequestConflict"), False), ((501, "NotImplemented"), True)]
)
def test_a_lock_is_written_blindly_only_where_there_is_no_other_way(first, won):
    puts = []

    def answer(method, path, headers):
        if method == "PUT":
            puts.append(conditional := "If-None-Match" in headers)
            if not conditional:
                return 200, ""
            return refusal(*first) if len(puts) == 1 else refusal(412, "PreconditionFailed")
        if "list-type" in path:
            return 200, "<ListBucketResult/>"
        return (200, "the rival's") if len(puts) > 1 else refusal(404, "NoSuchKey")

    with scripted_s3(answer):
        assert Folder("s3://bucket/study").create("lock", b"ours") is won
    assert puts == [True, not won]


def test_an_expired_token_is_named_at_the_start_and_in_mid_run():
    answers = [(200, "<ListBucketResult/>")]
    expired = refusal(400, "ExpiredToken", "The provided token has expired.")
    with scripted_s3(lambda *_: answers.pop() if answers else expired):
        folder = Folder("s3://bucket/study")
        for request in (folder.sizes, lambda: folder.exists("x"), lambda: Folder(folder.url)):
            with pytest.raises(PalladioError, match="renew AWS_SESSION_TOKEN"):
                request()


@pytest.mark.parametrize("root", ["{}", "memory://{}"])
def test_two_colons_are_part_of_a_name(tmp_path, root):
    root = root.format(tmp_path)
    Folder(f"{root}/a::b").write("x", b"1")
    assert contents(root) == {"a::b/x": b"1"}


def test_a_store_that_commits_whatever_is_closed_gets_no_half_file(monkeypatch):
    class Azure(MemoryFileSystem):  # like adlfs, it takes no notice of autocommit=False
        protocol = "az"

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix("az:/"))

        def _open(self, path, mode="rb", autocommit=True, **options):
            return super()._open(path, mode, **options)

    from fsspec.registry import _registry

    monkeypatch.setitem(_registry, "az", Azure)
    folder = Folder("az://container/study")
    with folder.writing("x") as file:
        file.write(b"old")
    with pytest.raises(ZeroDivisionError), folder.writing("x") as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert folder.read("x") == b"old"


@pytest.fixture
def google(monkeypatch):
    from gcp_storage_emulator.server import create_server

    server = create_server(HOST, port := free_port(), in_memory=True, default_bucket="bucket")
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://{HOST}:{port}")
    for name in ("gs", "gcs"):  # or it would look for credentials
        monkeypatch.setitem(fsspec.config.conf, name, {"token": "anon"})
        monkeypatch.setenv(f"FSSPEC_{name.upper()}_TOKEN", "anon")
    server.start()
    yield "gs://bucket/study"
    server.stop()


def test_a_session_in_google_storage_is_run_by_forked_workers(google, tmp_path):
    # The emulator speaks no gRPC, so it cannot show the hang that a client with it has after a fork.
    assert type(Folder(google).filesystem).__module__ == "gcsfs.core"
    for out, workers in ((google, 2), (tmp_path, 1)):
        quick_session(*planted(), out, workers=workers)
    assert_same_results(google, tmp_path)
