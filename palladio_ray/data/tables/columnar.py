"""Arrow's typed columns into a Table: what Parquet files and data frames have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import Strings, parse_numbers, strings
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
            cells = as_text(column)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise InputError(
                f"{source}: the column {names[position]!r} holds {kind}, not numbers or text. "
                "Give each value a column of its own, or remove it."
            ) from None
        values[position] = parse_numbers(cells)
        if pa.types.is_boolean(kind):
            values[position] = column.cast(pa.float64(), safe=False)
        elif pa.types.is_dictionary(kind):
            declared[position] = Attribute("nominal", tuple(as_text(column.dictionary).to_pylist()))
        elif pa.types.is_temporal(kind):
            declared[position] = Attribute("date")
        parts.append(Written(np.arange(n_rows, dtype=np.int32), np.full(n_rows, position, np.int32), cells))
    return Table(source, tuple(name.strip() for name in names), values.T, Written.join(parts), declared)


def as_text(column: Any) -> Strings:
    if pa.types.is_dictionary(column.type):
        column = as_text(column.dictionary).take(column.indices)
    return pc.utf8_trim_whitespace(column.cast(pa.large_string()).fill_null(""))


def from_pandas(source: str, frame: Any) -> Table:
    if not frame.size:
        raise InputError(f"{source} is empty: its shape is {frame.shape}.")
    names = tuple(str(name).strip() for name in frame.columns)
    if len(names) > 1 and all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in frame.dtypes):
        table = Table(source, names, frame.to_numpy(dtype=np.float64))
    else:
        table = from_columns(source, names, len(frame), (one_type(series) for _, series in frame.items()))
    index = frame.index
    default = index.name is None and index.dtype.kind == "i" and np.array_equal(index, np.arange(len(frame)))
    return replace(table, row_names=None if default else index_of(frame))


def index_of(frame: Any) -> tuple[str, ...]:
    return tuple(str(name).strip() for name in frame.index)


def one_type(values: Any) -> Any:
    """A numpy array or pandas Series as an array of one type: text, if its objects are of several."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu":
        return np.asarray(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return strings(["" if value is None else str(value) for value in values])
