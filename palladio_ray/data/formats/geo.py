"""NCBI GEO's series matrix: lines that describe the samples, then a table with the samples in columns."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from palladio_ray.data.formats.delimited import read_text
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import InputError, examples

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
    columns = _characteristics(source, preamble, len(samples))
    annotations = text_table(source.name, ["ID_REF", *columns], [samples, *columns.values()])
    return replace(table, samples_on="columns", annotations=annotations)


def _until_end(source: str, texts: Iterator[bytes]) -> Iterator[bytes]:
    for text in texts:
        before, end, _ = text.partition(b"!series_matrix_table_end")
        yield before[: before.rfind(b"\n") + 1]
        if end:
            return
    raise InputError(f"{source} is cut short: it has no line !series_matrix_table_end. Download it again.")


def _characteristics(source: Source, preamble: str, count: int) -> dict[str, list[str]]:
    """By each cell's own key, since one line holds several characteristics when some samples lack one.

    A key that a sample has twice, or the lack of one, gives a numbered column for each line.
    """
    found = list(_entries(source.name, preamble, count))
    times = Counter((key, sample) for key, _, sample, _ in found)
    lines: dict[str, list[int]] = {key: [] for (key, _), n in times.items() if n > 1}
    columns: dict[str, list[str]] = {}
    for key, line, sample, value in found:
        if key in lines:
            lines[key] += [line] * (line not in lines[key][-1:])
            key = f"{key} ({len(lines[key])})"
        columns.setdefault(key, [""] * count)[sample] = value
    if lines:
        source.notes.append(
            f"{source.name} has several lines of {examples(lines)}: each is a numbered column."
        )
    return columns


def _entries(source: str, preamble: str, count: int) -> Iterator[tuple[str, int, int, str]]:
    """Each key, line, sample and value. GEO writes no tab inside a cell, and does not escape quotes."""
    for number, line in enumerate(preamble.split("\n"), 1):
        field, *cells = (re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in line.split("\t"))
        channel = re.fullmatch(r"!Sample_characteristics_(ch\d)", field)
        if not channel and field not in _FIELDS:
            continue
        if any(cells[count:]):
            raise InputError(
                f"{source}: line {number} has more cells than the {count:,} samples. Correct it."
            )
        for sample, cell in enumerate(cells):
            key, colon, value = cell.partition(":")
            if not (channel and colon):
                key, value = _FIELDS.get(field, "characteristics"), cell
            if channel and channel[1] != "ch1":
                key = f"{key} ({channel[1]})"
            if cell:
                yield key.strip(), number, sample, value
