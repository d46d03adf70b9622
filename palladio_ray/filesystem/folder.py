"""A folder on any store, written atomically."""

import copy
import errno
import io
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from palladio_ray.errors import InputError
from palladio_ray.filesystem.access import explained, open_file, reach, resolve
from palladio_ray.filesystem.urls import OBJECT_STORES, S3, is_local, legible, public, scheme

_TEMPORARY = re.compile(r"\.tmp-[0-9a-f]{16}")
_PAUSES = (0.1, 0.3, 1.0, 3.0)  # seconds, before a refused `create` is tried again


class Folder:
    """A folder whose files appear whole or not at all. Names are relative, with forward slashes."""

    _patient = True

    def __init__(self, url: str | os.PathLike[str]) -> None:
        url = os.fspath(url)
        with explained("reach", url):
            self.root: str = resolve(url)[1]
        self.url = self.root if is_local(url) else re.sub(r"(?<![:/])/+$", "", url)
        reach(url)

    @property
    def filesystem(self) -> Any:
        # Not kept: a folder travels to other processes, and each connects with its own credentials.
        return resolve(self.url, patient=self._patient)[0]

    @property
    def hasty(self) -> "Folder":
        """The same folder, for requests that are better given up than waited for."""
        folder = copy.copy(self)
        folder._patient = False
        return folder

    @property
    def in_memory(self) -> bool:
        """Whether no other process can see it."""
        return scheme(self.url) == "memory"

    def __str__(self) -> str:
        return legible(public(self.url))

    def __truediv__(self, name: str) -> "Folder":
        folder = copy.copy(self)
        folder.root, folder.url = self._path(name), self.url_of(name)
        return folder

    @property
    def parent(self) -> "Folder":
        return Folder(self.url.rpartition("/")[0])

    def url_of(self, name: str) -> str:
        return f"{self.url.rstrip('/')}/{name}"

    def sizes(self) -> dict[str, int]:
        """The size of each file and folder directly inside, without unfinished writes."""
        return {name: entry["size"] for name, entry in self._entries().items()}

    def contents(self) -> tuple[list[str], list[str]]:
        """The names of the files, and of the folders, directly inside."""
        entries = self._entries()
        folders = [name for name, entry in entries.items() if entry["type"] == "directory"]
        return sorted(entries.keys() - folders), folders

    def _entries(self) -> dict[str, dict[str, Any]]:
        with explained("list", self.url):
            try:
                entries = self.filesystem.ls(self.root, detail=True)
            except FileNotFoundError:
                return {}
            except NotADirectoryError:
                raise InputError(f"{self} lies inside a file, not a folder. Choose another path.") from None
        if any(entry["name"] == self.root and entry["type"] == "file" for entry in entries):
            raise InputError(f"{self} is a file, not a folder. Choose another path.")
        # An object store may list a marker for the folder itself.
        inside = (entry for entry in entries if entry["name"].rstrip("/") != self.root.rstrip("/"))
        named = {entry["name"].rstrip("/").rpartition("/")[2]: entry for entry in inside}
        return {name: entry for name, entry in named.items() if not _TEMPORARY.fullmatch(name)}

    def exists(self, name: str) -> bool:
        with explained("read", self.url):
            return bool(self.filesystem.exists(self._path(name)))

    def read(self, name: str) -> bytes:
        """A file's content. Raises FileNotFoundError, which callers know how to explain."""
        with explained("read", self.url, FileNotFoundError):
            return bytes(self.filesystem.cat_file(self._path(name)))

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        with (
            explained("read", self.url, FileNotFoundError),
            self.filesystem.open(self._path(name), "rb") as file,
        ):
            yield file

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A file that takes its name only when the block ends without an error."""
        with explained("write to", self.url):
            if is_local(self.url):
                with self._temporary(name) as temporary:
                    with temporary.open("wb") as local:
                        yield local
                    temporary.replace(self._path(name))
                return
            if self.in_memory:  # which commits a file as soon as it is opened
                yield (buffer := io.BytesIO())
                self.filesystem.pipe_file(self._path(name), buffer.getvalue())
                return
            if scheme(self.url) in set(OBJECT_STORES) - set(S3):  # adlfs commits whatever is closed
                with TemporaryDirectory() as scratch:
                    with (whole := Path(scratch, "file")).open("wb") as local:
                        yield local
                    self.filesystem.put_file(str(whole), self._path(name))
                return
            # s3fs then sends a small file in one request, not three. Nothing is seen before it is closed.
            on_closing = scheme(self.url) in S3
            file = self.filesystem.open(self._made(name), "wb", autocommit=on_closing)
            try:
                yield file
                file.close()
            except BaseException:
                with suppress(Exception):
                    if on_closing:
                        file.closed = True  # or it would be committed when it is collected
                    else:
                        file.close()
                with suppress(Exception):
                    file.discard()
                raise
            if not on_closing:
                file.commit()

    def write(self, name: str, content: bytes) -> None:
        if scheme(self.url) in OBJECT_STORES:
            with explained("write to", self.url):
                self.filesystem.pipe_file(self._path(name), content)
        else:
            with self.writing(name) as file:
                file.write(content)

    def create(self, name: str, content: bytes) -> bool:
        """Write a file unless it exists. Of several who try at once with different content, one gets True."""
        pauses = list(_PAUSES)
        with explained("write to", self.url):
            while True:
                try:
                    self._create(name, content)
                    return True
                except OSError as refusal:
                    # Stores report a conflict in many ways, and a repeated request conflicts with itself.
                    with suppress(FileNotFoundError):
                        return self.read(name) == content
                    if scheme(self.url) not in OBJECT_STORES or refusal.errno in (errno.ENOSYS, errno.EINVAL):
                        self.write(name, content)  # it has no such write at all
                        return True
                    if not pauses:
                        raise
                    time.sleep(pauses.pop(0))  # S3 answers 409 while a rival's write is still under way

    def _create(self, name: str, content: bytes) -> None:
        if is_local(self.url):
            with self._temporary(name) as temporary:
                temporary.write_bytes(content)
                os.link(temporary, self._path(name))
        else:
            self.filesystem.pipe_file(self._made(name), content, mode="create")

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def copy_in(self, url: str, name: str) -> None:
        with open_file(url) as source, self.writing(name) as target:
            shutil.copyfileobj(source, target, 2**23)

    def remove(self, name: str) -> None:
        """Remove a file, or a folder with all that it holds, if it is there."""
        filesystem, path = self.filesystem, self._path(name)
        with explained("write to", self.url), suppress(FileNotFoundError):
            if not is_local(self.url):
                for file in filesystem.find(path):  # `rm` would read brackets in a name as a pattern
                    filesystem.rm_file(file)
            elif Path(path).is_dir() and not Path(path).is_symlink():
                shutil.rmtree(path)
            else:
                Path(path).unlink()

    def sweep(self) -> None:
        """Remove what killed writers left, here and below. Nobody else may be writing."""
        if is_local(self.url):
            for path in Path(self.root).rglob(".tmp-*"):
                if _TEMPORARY.fullmatch(path.name):
                    path.unlink(missing_ok=True)

    def _path(self, name: str) -> str:
        return f"{self.root.rstrip('/')}/{name}"

    def _made(self, name: str) -> str:
        """The path of a file whose folder exists, on stores that have folders."""
        if scheme(self.url) not in OBJECT_STORES:
            self.filesystem.makedirs(self._path(name).rpartition("/")[0], exist_ok=True)
        return self._path(name)

    @contextmanager
    def _temporary(self, name: str) -> Iterator[Path]:
        path = Path(self._made(name)).with_name(f".tmp-{os.urandom(8).hex()}")
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def in_store(url: str | None, folder: Folder) -> bool:
    """Whether a file is in the folder's kind of store, where a cluster reads it by itself."""
    return bool(url and not is_local(url) and scheme(url) == scheme(folder.url) and public(url) == url)
