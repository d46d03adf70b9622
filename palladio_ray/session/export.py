"""A table as text for other programs."""

import csv
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TextIO

import pyarrow as pa

from palladio_ray.spreadsheet import inert_cell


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
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(inert_cell, table.column_names))
    writer.writerows(
        [inert_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows(table)
    )
