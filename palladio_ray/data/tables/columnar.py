"""Arrow's typed columns into a Table: what Parquet files and data frames have in common."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import Strings, parse_numbers
from palladio_ray.data.tables.table import Attribute, Table, Written
from palladio_ray.errors import InputError


def from_columns(source: str, names: Sequence[str], n_rows: int, columns: Iterable[Any]) -> Table:
    """The table of these Arrow or numpy arrays, which are taken one at a time."""
    limits.check_shape(source, n_rows, len(names))
    values = np.empty((len(names), n_rows))
    parts, declared = [], {}
    for position, column in enumerate(columns):
        if isinstance(column, np.ndarray):
            if column.dtype.kind == "f":
                values[position] = column
                continue
            # Arrow takes only this machine's byte order, and would end a text at a NUL.
            native = column.astype(column.dtype.newbyteorder("="), copy=False)
            column = pa.array(native.tolist() if native.dtype.kind in "US" else native)
        if isinstance(column, pa.ChunkedArray):
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        kind = column.type
        if pa.types.is_floating(kind) or pa.types.is_integer(kind):
            values[position] = column.cast(pa.float64(), safe=False)
            if pa.types.is_floating(kind) or not (np.abs(values[position]) >= 2**53).any():
                continue
        try:
            cells = _text(column)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise InputError(
                f"{source}: the column {names[position]!r} holds {kind}, not numbers or text. "
                "Give each value a column of its own, or remove it."
            ) from None
        values[position] = parse_numbers(cells)
        if pa.types.is_boolean(kind):
            values[position] = column.cast(pa.float64(), safe=False)
        elif pa.types.is_dictionary(kind):
            declared[position] = Attribute("nominal", tuple(_text(column.dictionary).to_pylist()))
        elif pa.types.is_temporal(kind):
            declared[position] = Attribute("date")
        parts.append(Written(np.arange(n_rows, dtype=np.int32), np.full(n_rows, position, np.int32), cells))
    return Table(source, tuple(name.strip() for name in names), values.T, Written.join(parts), declared)


def _text(column: Any) -> Strings:
    if pa.types.is_dictionary(column.type):
        column = _text(column.dictionary).take(column.indices)
    return pc.utf8_trim_whitespace(column.cast(pa.large_string()).fill_null(""))
