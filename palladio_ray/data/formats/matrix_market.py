"""10x Genomics' matrix folder: a sparse matrix in Matrix Market's format, and its features and barcodes."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from palladio_ray.data.formats.optional import library
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.entries import Entries, unread
from palladio_ray.data.tables.source import Source, opened
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError
from palladio_ray.filesystem import file_name, is_local, open_file, public, resolve
from palladio_ray.filesystem.access import explained

_MATRIX = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?")
_EMPTY_LINE = re.compile(rb"\n[ \t]*(?=\n)")


def recognises(source: Source) -> bool:
    return source.opening.startswith(b"%%matrixmarket")


def files_of(url: str) -> list[str]:
    """The files that an input consists of: itself, or a 10x matrix and then its features and barcodes."""
    if found := _MATRIX.fullmatch(file_name(url)):
        folder, prefix = url.removesuffix(found[0]), found[1]
    elif url.endswith("/") or (is_local(url) and Path(resolve(url)[1]).is_dir()):
        folder, prefix = f"{url.rstrip('/')}/", ""
    else:
        return [url]

    def first(*names: str) -> list[str]:
        urls = (f"{folder}{prefix}{name}{end}" for name in names for end in (".gz", ""))
        with explained("read", url):
            return [own for own in urls if resolve(own)[0].isfile(resolve(own)[1])][:1]

    matrix = [url] if found else first("matrix.mtx")
    return [*matrix, *first("features.tsv", "genes.tsv"), *first("barcodes.tsv")] if matrix else [url]


def read(source: Source) -> Table:
    from scipy.io import mminfo

    urls = files_of(source.url)
    if len(urls) < 3:
        raise InputError(
            f"{public(source.url)} has values, but no names. Put features.tsv (or genes.tsv) and "
            "barcodes.tsv beside it, with any prefix that its own name has before matrix.mtx."
        )
    features, barcodes = ([line.split("\t") for line in _lines(url, source)] for url in urls[1:])
    with library(source.name, "Matrix Market", "scipy"):
        rows, columns, entries, _, kind, _ = mminfo(io.BytesIO(_parts(source)[0]))
        limits.check_shape(source.name, 1, rows)
        if kind == "complex":
            raise ValueError(f"it declares {entries:,} {kind} entries")
        if (rows, columns) != (len(features), len(barcodes)):
            raise InputError(
                f"{source.name} has {rows:,} rows and {columns:,} columns, but beside it are "
                f"{len(features):,} features and {len(barcodes):,} barcodes. Use the three files of one run, "
                "without headers."
            )
    # A feature has its id, and then its symbol.
    names, samples = tuple(own[:2][-1].strip() for own in features), tuple(own[0].strip() for own in barcodes)
    values, stream = unread(columns, rows), partial(_entries, source)
    return Table(
        source.name, names, values, format="10x", samples_on="rows", row_names=samples, stream=stream
    )


def _parts(source: Source) -> tuple[bytes, Iterator[bytes]]:
    """The header, which ends with the line of sizes, and the blocks of lines after it."""
    header, blocks = source.split_after(rb"[ \t]*\d", "with the size of the matrix")
    return header.lstrip().encode(), blocks


def _entries(first: Source) -> Iterator[Entries]:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    with opened(first.url, first.settings) as source, library(source.name, "Matrix Market", "scipy"):
        header, blocks = _parts(source)
        rows, columns, declared, layout, _, _ = mminfo(io.BytesIO(header))
        if layout == "array":  # which has no places, and is small
            limits.check_shape(source.name, columns, rows)
            matrix = coo_array(mmread(io.BytesIO(b"".join(chain([header], blocks)))))
            yield Entries(matrix.col, matrix.row, matrix.data)
            return
        banner, found = header.partition(b"\n")[0], 0
        for block in blocks:  # each is read as a matrix of its own
            count = block.count(b"\n") - len(_EMPTY_LINE.findall(b"\n" + block))
            matrix = mmread(io.BytesIO(b"%b\n%d %d %d\n%b" % (banner, rows, columns, count, block)))
            found += count
            yield Entries(matrix.col, matrix.row, matrix.data)
        if found != declared:
            raise ValueError(f"it declares {declared:,} entries, and has {found:,}")


def _lines(url: str, beside: Source) -> list[str]:
    with open_file(url) as file:
        source = Source(file_name(url), file, beside.settings, notes=beside.notes)
        return [line for block in source.blocks() for line in block.decode().split("\n") if line.strip()]
