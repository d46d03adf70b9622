"""A user's file as a reader sees it: decompressed bytes, or blocks of whole lines in UTF-8."""

import bz2
import gzip
import io
import lzma
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import BinaryIO, Literal, cast

import pyarrow as pa

from palladio_ray.config.data import DataSettings
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.encoding import decoded
from palladio_ray.errors import InputError, examples
from palladio_ray.filesystem import open_file, public

BLOCK_BYTES = 2**20
_HEAD_BYTES = 2**16
_FIRST_BLOCK_LINES = 8
# What an archive holds beside its table.
_PAPERWORK = re.compile(
    r"__MACOSX/|(.*/)?($|\.|(read_?me|licen[cs]e)(?![a-z])|[^/]*(checksum|md5|sha256))", re.IGNORECASE
)
# zipfile raises RuntimeError for an encrypted archive, or a method of compression that it lacks.
_DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    pa.ArrowException,
)


@dataclass
class Source:
    """An open file, with the settings that say how to read it."""

    name: str
    file: BinaryIO
    settings: DataSettings
    verbatim: Collection[str] | Literal[True] = ()
    url: str = ""
    notes: list[str] = field(default_factory=list)
    _share_decoded: float = 1.0

    @property
    def is_data(self) -> bool:
        """Labels and metadata are the files that are read verbatim throughout."""
        return self.verbatim is not True

    @cached_property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def share_read(self) -> float:
        return min(1.0, (self.file.tell() + 1) / (self.size + 1)) * self._share_decoded

    def open(self) -> BinaryIO:
        """The content from its start. Compression is known by its signature, whatever the file's name."""
        limits.check_size(self.name, self.size, self.size)
        self.file.seek(0)
        signature = self.file.read(10)
        self.file.seek(0)
        if signature.startswith(b"\x1f\x8b"):
            return cast(BinaryIO, gzip.GzipFile(fileobj=self.file, mode="rb"))
        if signature.startswith(b"BZh") and signature.endswith(b"1AY&SY"):
            return cast(BinaryIO, bz2.BZ2File(self.file))
        if signature.startswith(b"\xfd7zXZ"):
            return cast(BinaryIO, lzma.LZMAFile(self.file))
        if signature.startswith(b"\x28\xb5\x2f\xfd"):
            return cast(BinaryIO, pa.CompressedInputStream(_LeftOpen(self.file), "zstd"))
        return self._unzipped() if signature.startswith(b"PK\x03\x04") else self.file

    @cached_property
    def head(self) -> bytes:
        """The start of the content, by which a format is recognised."""
        return self.open().read(_HEAD_BYTES)

    @cached_property
    def opening(self) -> bytes:
        """The same in lower case and without the marks of an encoding, for formats that are text."""
        return self.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()

    def content(self, most: int = limits.MOST_BYTES) -> bytearray:
        content = bytearray()
        for chunk in self._chunks(most):
            content += chunk
        return content

    def seekable(self) -> BinaryIO:
        """The content, for a library that jumps about in it."""
        stream = self.open()
        return stream if stream is self.file else io.BytesIO(self.content())

    def split_after(self, pattern: bytes, what: str) -> tuple[str, Iterator[bytes]]:
        """The text through the first line that starts with `pattern`, and the blocks that follow it."""
        blocks, before = self.blocks(), bytearray()
        for block in blocks:
            if line := re.search(rb"^%b.*\n" % pattern, block, re.MULTILINE | re.IGNORECASE):
                return (before + block[: line.end()]).decode(), chain([block[line.end() :]], blocks)
            before += block
            if len(before) > limits.MOST_LINE_BYTES:
                break
        raise InputError(f"{self.name} has no line {what}. If it is not cut short, add that line.")

    def blocks(self) -> Iterator[bytes]:
        """The text in UTF-8. Each block ends with a line end, and the first has the first several lines."""
        pending = bytearray()
        wanted = _FIRST_BLOCK_LINES
        for chunk in self._utf8():
            # A carriage return at the very end may be half of a line end.
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1
            if wanted > 0:
                wanted -= chunk.count(b"\n") or chunk.count(b"\r")
            if end and (wanted <= 0 or len(pending) > limits.MOST_LINE_BYTES // 4):
                yield self._lines(b"".join([pending, memoryview(chunk)[:end]]))
                pending = bytearray(chunk[end:])
            else:
                pending += chunk
            if len(pending) > limits.MOST_LINE_BYTES:
                raise InputError(
                    f"{self.name} has a line longer than the limit of {limits.MOST_LINE_BYTES // 2**20} MiB. "
                    "Save the table with its features in rows, or as Parquet."
                )
        if rest := bytes(pending).rstrip(b"\x1a"):
            yield self._lines(rest + b"\n")

    def _chunks(self, most: int) -> Iterator[bytes]:
        stream, size = self.open(), 0
        while chunk := stream.read(BLOCK_BYTES):
            size += len(chunk)
            limits.check_size(self.name, size, self.file.tell(), most)
            yield chunk

    def _utf8(self) -> Iterator[bytes]:
        """ASCII needs no decoding, and so need not be held whole. The rest is decoded in one piece."""
        chunks, stated, done = self._chunks(limits.MOST_BYTES), self.settings.encoding, 0
        for chunk in chunks:
            if chunk.isascii() and not (stated and self.is_data):
                done += len(chunk)
                yield chunk
                continue
            rest = b"".join([chunk, *chunks])
            text = decoded(self.name, rest, stated, insist=self.is_data, notes=self.notes)
            del rest
            for start in range(0, len(text), BLOCK_BYTES):
                self._share_decoded = min(1.0, (done + start + BLOCK_BYTES) / (done + len(text)))
                yield text[start : start + BLOCK_BYTES].encode()

    def _lines(self, block: bytes) -> bytes:
        if b"\0" in block:
            raise InputError(
                f"{self.name} holds NUL bytes, so it is neither text nor another known format. "
                "Save it as CSV in UTF-8, xlsx or Parquet, or name its encoding in data.encoding."
            )
        return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block

    def _unzipped(self) -> BinaryIO:
        archive = zipfile.ZipFile(self.file)
        names = archive.namelist()
        if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook, whose reader opens the archive
            self.file.seek(0)
            return self.file
        if any(re.fullmatch(r"[^/]+/provenance/VERSION", name) for name in names):  # QIIME 2's .qza
            names = [name for name in names if re.match(r"[^/]+/data/", name)]
        names = [name for name in names if not _PAPERWORK.match(name)] or names[-1:]
        if len(names) != 1:
            raise InputError(
                f"{self.name} holds {len(names)} files ({examples(names)}). Unpack the one to read."
            )
        return cast(BinaryIO, archive.open(names[0]))


@contextmanager
def opened(
    url: str, settings: DataSettings, verbatim: Collection[str] | Literal[True] = ()
) -> Iterator[Source]:
    """Explains damage, and a lack of memory, for as long as the file is read."""
    with open_file(url) as file:
        source = Source(posixpath.basename(public(url)), file, settings, verbatim, url)
        try:
            yield source
        except MemoryError:
            raise limits.out_of_memory(source.name) from None
        except _DAMAGE as error:
            raise InputError(
                f"{source.name} cannot be read ({error}). If damaged or cut short, copy or save it again."
            ) from None


class _LeftOpen(io.RawIOBase):
    """A file for Arrow, which closes what it has read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int = -1, /) -> bytes:
        return self._file.read(size)

    def readable(self) -> bool:
        return True
