"""Arrays and data frames as the splitters' numbers and codes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats, Mask
from palladio_ray.errors import InputError, suggest


def encode(X: Any, declared: Iterable[int | str] = ()) -> tuple[Floats, Mask]:
    """A column for each variable, and which are nominal: text, categories, booleans and those `declared`."""
    names = list(getattr(X, "column_names", getattr(X, "columns", ())))
    if not names:
        X = np.asarray(X.toarray() if hasattr(X, "toarray") else X, object if isinstance(X, list) else None)
        if X.ndim != 2 or not X.shape[1]:
            raise InputError(f"X must have a row for each sample and some columns, but has shape {X.shape}.")
    nominal = np.zeros(X.shape[1], bool)
    nominal[[_position(column, names, len(nominal)) for column in declared]] = True
    dtypes = set(getattr(X, "dtypes", [getattr(X, "dtype", None)]))
    if not nominal.any() and all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        values = np.asarray(X, np.float64)
    else:
        values = np.empty(X.shape)
        for j, column in enumerate(_columns(X)):
            values[:, j], nominal[j] = _encode_column(column, nominal[j], names[j] if names else j)
    if (infinite := np.isinf(values).any(axis=0)).any():
        j = int(infinite.argmax())
        raise InputError(f"Column {names[j] if names else j!r} has an infinite value. Replace it with NaN.")
    return values, nominal


def _position(column: int | str, names: list[Any], n_columns: int) -> int:
    if not isinstance(column, str) and -n_columns <= column < n_columns:
        return column
    if column in names:
        return names.index(column)
    remedy = suggest(str(column), map(str, names or range(n_columns)))
    raise InputError(f"`nominal` names column {column!r}, which X does not have. {remedy}")


def _columns(X: Any) -> Iterable[Any]:
    if isinstance(X, np.ndarray):
        return X.T
    if hasattr(X, "items"):  # pandas, whose index must not become a column
        return (column for _, column in X.items())
    return list(pa.table(X).columns)


def _encode_column(column: Any, declared: bool, name: object) -> tuple[Floats, bool]:
    try:
        array = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
        kind = array.type
        if pa.types.is_temporal(kind):
            array = array.cast(pa.int32() if kind.bit_width == 32 else pa.int64())
        numeric = any(
            test(array.type)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
        )
        if numeric:
            array = array.cast(pa.float64(), safe=False)
            array = pc.if_else(pc.is_nan(array), None, array)
        if nominal := declared or not numeric:
            array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            array = array.dictionary_encode().indices.cast(pa.float64())
    except pa.ArrowException as error:
        raise InputError(f"Column {name!r} must hold only numbers or only text ({error}).") from None
    return array.to_numpy(zero_copy_only=False), nominal
