"""Tables for other programs: JSON records, delimited text and Parquet."""

import io
import math
import posixpath
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from palladio_ray.data import read_table
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.spreadsheet import csv_cell

_CHANCES = re.compile(r"survival_[\d.e+-]+")


def rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(2**14):
        yield from zip(
            *(map(_plain, column.to_pylist(maps_as_pydicts="lossy")) for column in batch), strict=True
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):  # as DuckDB gives a sum of integers
        return int(value) if value == value.to_integral_value() else float(value)
    return value


def records(table: pa.Table) -> list[dict[str, Any]]:
    return [_finite(dict(zip(table.column_names, row, strict=True))) for row in rows(table)]


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN: they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_csv(table: pa.Table, file: TextIO, delimiter: str = ",") -> None:
    for row in chain([table.column_names], rows(table)):
        file.write(delimiter.join(map(_cell, row)) + "\n")


def _cell(value: object) -> str:
    return "" if value is None else str(value) if isinstance(value, int | float) else csv_cell(str(value))


def check_target(url: str) -> None:
    """Predictions replace earlier predictions to which no column was added, and no other file."""
    folder, name = _place(url)
    if not name.lower().endswith((".csv", ".tsv", ".parquet")):
        raise InputError(f"--out must end in .csv, .tsv or .parquet, and {name!r} does not.")
    if folder.exists(name):
        columns = _columns_in(folder, name)
        ours = {"blocks", "risk", "risks", *(f"risk_{own[2:]}" for own in columns if own.startswith("p_"))}
        ours.update(filter(_CHANCES.fullmatch, columns))
        added = [
            own for own in columns[3:] if own not in ours and not own.startswith(("p_", "probabilities"))
        ]
        if columns[:3] != ("sample", "predicted", "score") or added:
            raise InputError(
                f"{folder}/{name} exists, and holds no predictions, or more than those. Choose another --out."
            )


def _columns_in(folder: Folder, name: str) -> tuple[str, ...]:
    try:
        if name.lower().endswith(".parquet"):  # `read_table` refuses the map of probabilities
            with folder.reading(name) as file:
                return tuple(pq.read_schema(file).names)
        return read_table(folder.url_of(name)).names
    except (InputError, pa.ArrowException):
        return ()


def save(table: pa.Table, url: str) -> None:
    """As Parquet, or as text with columns `p_CLASS` and `risk_CLASS` for each of several classes."""
    folder, name = _place(url)
    if name.lower().endswith(".parquet"):
        with folder.writing(name) as file:
            pq.write_table(table, file)
        return
    for column, prefix in (("probabilities", "p"), ("risks", "risk")):
        if column in table.column_names:
            place, maps = table.column_names.index(column), table[column]
            table = table.remove_column(place)
            for at, (state, _) in enumerate(maps[0].as_py(), place):
                table = table.add_column(at, f"{prefix}_{state}", pc.map_lookup(maps, state, "first"))
    text = io.StringIO()
    write_csv(table, text, "\t" if name.lower().endswith(".tsv") else ",")
    folder.write(name, text.getvalue().encode())


def _place(url: str) -> tuple[Folder, str]:
    parent, name = posixpath.split(url)
    return Folder(parent or "."), name
