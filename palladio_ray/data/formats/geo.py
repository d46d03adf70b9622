"""NCBI GEO's series matrix: lines that describe the samples, then a table with the samples in columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from palladio_ray.data.formats.delimited import read_text
from palladio_ray.data.formats.tokens import whole_rows
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import InputError

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source name"}


def recognises(source: Source) -> bool:
    return source.opening.startswith((b"!series_", b"!sample_"))


def read(source: Source) -> Table:
    preamble, texts = source.split_after(rb"!series_matrix_table_begin", "!series_matrix_table_begin")
    table = read_text(
        source, _until_end(source.name, texts), "\t", header=True, line=preamble.count("\n") + 1
    )
    samples = table.names[1:]
    if not table.n_rows or not samples:
        raise InputError(
            f"{source.name} describes {len(samples):,} samples, but its table is empty: it has no data rows. "
            "GEO keeps the values of sequencing studies in a series' supplementary files. Use one of those."
        )
    columns = _characteristics(source.name, preamble, len(samples))
    annotations = text_table(source.name, ["ID_REF", *columns], [samples, *columns.values()])
    return replace(table, samples_on="columns", annotations=annotations)


def _until_end(source: str, texts: Iterator[bytes]) -> Iterator[bytes]:
    for text in texts:
        before, end, _ = text.partition(b"!series_matrix_table_end")
        yield before[: before.rfind(b"\n") + 1]
        if end:
            return
    raise InputError(f"{source} is cut short: it has no line !series_matrix_table_end. Download it again.")


def _characteristics(source: str, preamble: str, count: int) -> dict[str, list[str]]:
    """By each cell's own key, since one line holds several characteristics when some samples lack one."""
    columns: dict[str, list[str]] = {}
    for line in preamble.split("\n"):
        field = line.partition("\t")[0]
        channel = re.fullmatch(r"!Sample_characteristics_(ch\d)", field)
        for sample, cell in enumerate(
            _cells(source, line)[1 : count + 1] if channel or field in _FIELDS else ()
        ):
            key, colon, value = cell.partition(":")
            if not (channel and colon):
                key, value = _FIELDS.get(field, "characteristics"), cell
            elif channel[1] != "ch1":
                key = f"{key} ({channel[1]})"
            if cell:
                columns.setdefault(key.strip(), [""] * count)[sample] = value
    return columns


def _cells(source: str, line: str) -> Sequence[str]:
    return [
        cell
        for block in whole_rows(source, [f"{line}\n".encode()], "\t")
        for cell in block.split().cells.to_pylist()
    ]
