"""SomaScan's ADAT: tab-separated, with the reagents described above the table and the samples to its left."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from palladio_ray.data.formats.grid import build_table
from palladio_ray.data.formats.instruments import split_samples
from palladio_ray.data.formats.layout import decimal_mark
from palladio_ray.data.formats.tokens import Rows, whole_rows
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError


def recognises(source: Source) -> bool:
    return source.opening.lstrip(b'"').startswith((b"^header", b"!checksum"))


def read(source: Source) -> Table:
    preamble, texts = source.split_after(rb'"?\^TABLE_BEGIN', "^TABLE_BEGIN")
    delimiter = max("\t;,", key=lambda mark: len(re.findall(rf'^"?!\w+"?{mark}', preamble, re.MULTILINE)))
    blocks = (block.split() for block in whole_rows(source.name, texts, delimiter, preamble.count("\n") + 1))
    reagents: list[str] = []
    edge = 0
    for rows in blocks:
        for row in np.flatnonzero(rows.filled).tolist():
            cells = rows.row(row).to_pylist()[: rows.extents[row]]
            if cells[0] and reagents and len(cells) <= edge:
                body = rows.between(row + 1, len(rows))
                names = [*cells, *[""] * (edge + 1 - len(cells)), *reagents[edge + 1 :]]
                return _table(source, names, len(cells), edge + 1, chain([body], blocks))
            if not cells[0] and (label := next(filter(None, cells))).lower() == "seqid":
                reagents, edge = cells, cells.index(label)
    raise InputError(
        f"{source.name} lacks the row of SeqId, or the header of the samples, after ^TABLE_BEGIN. "
        "If it is cut short or was edited, use the file as it was delivered."
    )


def _table(source: Source, names: list[str], n_fields: int, first: int, blocks: Iterator[Rows]) -> Table:
    start, fields = next(filter(len, blocks), None), [name.lower() for name in names[:n_fields]]
    if start is None or "sampleid" not in fields:
        raise InputError(f"{source.name} has no samples with a SampleId. Use the file as it was delivered.")
    decimal = decimal_mark(source, start, "\t")
    table = build_table(source, names, chain([start], blocks), decimal=decimal, as_text=range(n_fields))
    is_control = np.zeros(table.n_rows, bool)
    if "sampletype" in fields:
        is_control = np.array([own.lower() != "sample" for own in table.strings(fields.index("sampletype"))])
    described, measured = np.arange(n_fields), np.arange(first, len(names))
    return split_samples(table, fields.index("sampleid"), described, measured, is_control)
