"""Files on any fsspec store: how they are reached, written atomically, and how a failure is told."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import fsspec

from palladio_ray.errors import InputError, PalladioError

TEMPORARY = ".tmp-"

# s3fs's listing cache hides other clients' writes, and its default retries give up within a second.
_S3_OPTIONS = {
    "use_listings_cache": False,
    "config_kwargs": {"retries": {"mode": "standard", "max_attempts": 15}},
}


def resolve(url: str) -> tuple[Any, str]:
    """The fsspec file system of a path or URL, and the path inside it."""
    options = _S3_OPTIONS if url.startswith(("s3://", "s3a://")) else {}
    try:
        filesystem, path = fsspec.core.url_to_fs(url, **options)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot use {public(url)}: {error}") from error
    return filesystem, path


def is_local(url: str) -> bool:
    return fsspec.core.split_protocol(url)[0] in (None, "file", "local")


def public(url: str) -> str:
    """A URL without its password or signed query, fit to be stored or shown."""
    return url if is_local(url) else re.sub(r"(?<=://)[^/]*@|\?.*", "", url)


@contextmanager
def open_file(url: str) -> Iterator[BinaryIO]:
    """A user's file, as stored: seekable bytes, not decompressed."""
    filesystem, path = resolve(url)
    try:
        file = filesystem.open(path, "rb")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no file {public(url)}. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{public(url)} is a folder. Name a file inside it.") from None
    except PermissionError as error:
        raise InputError(f"Cannot read {public(url)}: {error.strerror}. Check its permissions.") from None
    with file:
        yield file


class Folder:
    """A folder whose files appear whole or not at all. Names are relative, with forward slashes."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        url = os.fspath(url)
        self.root = resolve(url)[1]
        self.url = self.root if is_local(url) else url

    @property
    def filesystem(self) -> Any:
        # Not kept: a folder travels to other processes, and each connects with its own credentials.
        return resolve(self.url)[0]

    @property
    def in_memory(self) -> bool:
        """Whether no other process can see it."""
        return self.url.startswith("memory://")

    def __str__(self) -> str:
        return public(self.url)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.url_of(name))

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
        with self._explained("list"):
            try:
                entries = self.filesystem.ls(self.root, detail=True)
            except FileNotFoundError:
                return {}
        if any(entry["name"] == self.root and entry["type"] == "file" for entry in entries):
            raise InputError(f"{self} is a file, not a folder. Choose another path.")
        # An object store may list a marker for the folder itself.
        inside = (entry for entry in entries if entry["name"].rstrip("/") != self.root.rstrip("/"))
        named = {entry["name"].rstrip("/").rpartition("/")[2]: entry for entry in inside}
        return {name: entry for name, entry in named.items() if not name.startswith(TEMPORARY)}

    def exists(self, name: str) -> bool:
        with self._explained("read"):
            return bool(self.filesystem.exists(self._path(name)))

    def read(self, name: str) -> bytes:
        """A file's content. Raises FileNotFoundError, which callers know how to explain."""
        with self._explained("read", FileNotFoundError):
            return bytes(self.filesystem.cat_file(self._path(name)))

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        with self._explained("read", FileNotFoundError), self.filesystem.open(self._path(name), "rb") as file:
            yield file

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name))

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """A file that takes its name only when the block ends without an error."""
        path = self._path(name)
        parent = path.rpartition("/")[0]
        with self._explained("write to"):
            if is_local(self.url):
                self.filesystem.makedirs(parent, exist_ok=True)
                temporary = f"{parent}/{TEMPORARY}{os.urandom(8).hex()}"
                try:
                    with self.filesystem.open(temporary, "wb") as file:
                        yield file
                    self.filesystem.mv(temporary, path)
                finally:
                    with suppress(FileNotFoundError):
                        self.filesystem.rm_file(temporary)
            else:
                file = self.filesystem.open(path, "wb", autocommit=False)
                try:
                    with file:
                        yield file
                except BaseException:
                    file.discard()
                    raise
                file.commit()

    def write(self, name: str, content: bytes) -> None:
        if is_local(self.url):
            with self.writing(name) as file:
                file.write(content)
        else:
            with self._explained("write to"):
                # One request, where `writing` takes three.
                self.filesystem.pipe_file(self._path(name), content)

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def copy_in(self, url: str, name: str) -> None:
        with open_file(url) as source, self.writing(name) as target:
            shutil.copyfileobj(source, target, 2**23)

    def remove(self, name: str) -> None:
        """Remove a file, or a folder with all that it holds, if it is there."""
        with self._explained("write to"), suppress(FileNotFoundError):
            self.filesystem.rm(self._path(name), recursive=True)

    def _path(self, name: str) -> str:
        return f"{self.root.rstrip('/')}/{name}"

    @contextmanager
    def _explained(self, action: str, *passed_on: type[OSError]) -> Iterator[None]:
        try:
            yield
        except passed_on:
            raise
        except OSError as error:
            raise PalladioError(f"Cannot {action} {self}: {error.strerror or error}.") from error
