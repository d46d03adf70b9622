import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder, open_file, public, without_secrets
from tests.support.gated import contents
from tests.support.s3 import SECRET

S3 = pytest.mark.xdist_group("cluster")


@pytest.fixture(params=["local", "memory", pytest.param("s3", marks=S3)])
def folder(request, tmp_path):
    if request.param == "s3":
        return Folder(request.getfixturevalue("s3_url")) / "a [1] é"
    return Folder(tmp_path if request.param == "local" else f"memory://{tmp_path.name}") / "a [1] é"


def test_a_file_appears_whole_or_not_at_all(folder):
    folder.write("d/x", b"old")
    with pytest.raises(ZeroDivisionError), folder.writing("d/x") as file:
        file.write(b"half")
        assert (folder / "d").sizes() == {"x": 3}
        raise ZeroDivisionError
    assert contents(folder.url) == {"d/x": b"old"}
    with folder.writing("d/x") as file:
        file.write(b"new")
    assert pickle.loads(pickle.dumps(folder)).read("d/x") == b"new"


def test_removing_takes_what_is_named_and_no_more(folder):
    for name in ("d/x", "d/e/y", "dx", "f"):
        folder.write(name, b"1")
    for name in ("d", "f", "absent"):
        folder.remove(name)
    assert contents(folder.url) == {"dx": b"1"}


def test_of_many_who_create_a_file_one_succeeds(folder):
    with ThreadPoolExecutor(1 if folder.in_memory else 8) as threads:
        won = list(threads.map(lambda number: folder.create("d/lock", bytes([number])), range(8)))
    assert won.count(True) == 1
    assert contents(folder.url) == {"d/lock": bytes([won.index(True)])}


def test_a_file_is_created_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert [Folder(tmp_path).create("lock", content) for content in (b"a", b"b")] == [True, False]


def test_removing_a_link_spares_what_it_points_to(tmp_path):
    Folder(tmp_path).write("mine/x", b"1")
    (tmp_path / "figures").symlink_to(tmp_path / "mine")
    Folder(tmp_path).remove("figures")
    assert contents(tmp_path) == {"mine/x": b"1"}


@S3
def test_a_listing_shows_what_others_wrote(s3, s3_url):
    folder = Folder(s3_url)
    folder.write("a", b"1")
    assert folder.sizes() == {"a": 1}
    s3.filesystem.pipe_file(f"{s3_url}/b", b"22")
    assert folder.sizes() == {"a": 1, "b": 2}


@S3
def test_a_missing_object_or_bucket_is_bad_input(s3_url):
    for url, told in {
        f"{s3_url}/x.csv": "no file",
        "s3://absent/x": "no bucket",
        "s3://a b/x": "no bucket",
    }.items():
        with pytest.raises(InputError, match=told), open_file(url):
            pass


def test_a_scheme_without_its_package_is_named():
    with pytest.raises(InputError, match="nonesuch"):
        Folder("nonesuch://bucket/x")


def test_a_folder_that_cannot_be_made_is_told(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PalladioError, match="Cannot write to"):
        Folder(tmp_path / "file").write("d/x", b"")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("sftp://me:p@ss@host/x.csv", "sftp://host/x.csv"),
        ("https://token@host/x.csv?X-Amz-Signature=1", "https://host/x.csv"),
        ("abfs://container@account/x.csv", "abfs://container@account/x.csv"),
        ("data/what?@:.csv", "data/what?@:.csv"),
    ],
)
def test_a_public_url_keeps_its_place_and_loses_its_secret(url, shown):
    assert public(url) == shown
    assert without_secrets(f'path = "{url}"') == f'path = "{shown}"'


def test_the_environments_secrets_are_taken_out_of_text(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", "/run/secrets/ray")
    assert without_secrets(f"{SECRET} in /run/secrets/ray") == "<AWS_SECRET_ACCESS_KEY> in /run/secrets/ray"
