"""10x Genomics' matrix folder: a sparse matrix in Matrix Market's format, and its features and barcodes."""

import io
import re
from pathlib import Path

from palladio_ray.data.formats.optional import dense, library
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError
from palladio_ray.filesystem import file_name, is_local, open_file, public, resolve
from palladio_ray.filesystem.access import explained

_MATRIX = re.compile(r"(.*?)(matrix)?\.mtx(\.gz)?")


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
    from scipy.io import mminfo, mmread

    urls = files_of(source.url)
    if len(urls) < 3:
        raise InputError(
            f"{public(source.url)} has values, but no names. Put features.tsv (or genes.tsv) and "
            "barcodes.tsv beside it, with any prefix that its own name has before matrix.mtx."
        )
    features, barcodes = ([line.split("\t") for line in _lines(url, source)] for url in urls[1:])
    with library(source.name, "Matrix Market", ""):
        content = b"".join(source.blocks()).lstrip()
        rows, columns, entries, _, kind, _ = mminfo(io.BytesIO(content))
        limits.check_shape(source.name, columns, rows)
        if entries > len(content) or kind == "complex":
            raise ValueError(f"it declares {entries:,} {kind} entries")
        if (rows, columns) != (len(features), len(barcodes)):
            raise InputError(
                f"{source.name} has {rows:,} rows and {columns:,} columns, but beside it are "
                f"{len(features):,} features and {len(barcodes):,} barcodes. Use the three files of one run, "
                "without headers."
            )
        values = dense(source.name, mmread(io.BytesIO(content)).T)
    # A feature has its id, and then its symbol.
    names, samples = tuple(own[:2][-1].strip() for own in features), tuple(own[0].strip() for own in barcodes)
    return Table(source.name, names, values, format="10x", samples_on="rows", row_names=samples)


def _lines(url: str, beside: Source) -> list[str]:
    with open_file(url) as file:
        source = Source(file_name(url), file, beside.settings, notes=beside.notes)
        return [line for block in source.blocks() for line in block.decode().split("\n") if line.strip()]
