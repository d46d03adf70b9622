"""A Dataset from arrays and data frames in memory. pandas and polars are recognised, never imported."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.config.data import BLOCK_NAME, DataSettings
from palladio_ray.data.formats.long import widened
from palladio_ray.data.inference.design import Given
from palladio_ray.data.inference.ids import positions_of
from palladio_ray.data.inference.survival import choose_endpoint, times_and_events
from palladio_ray.data.joined import Inputs, Joined, of_blocks, read_metadata
from palladio_ray.data.study import assemble
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import MISSING
from palladio_ray.data.tables.columnar import from_columns, from_pandas, index_of, one_type
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table, Text, missing_words
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.outcomes import Survival


def from_arrays(X: Any, y: Any, *, groups: Any = None, strata: Any = None, settings: DataSettings) -> Dataset:
    """The data set of samples `X` and outcomes `y`, which like `groups` and `strata` may name a column.

    pandas objects are joined by their index, and anything else by position. A C-ordered float64 array is
    used as it is, unless samples or features are left out. `X` may be a dict of blocks.
    """
    return assemble(*tables_of(X, y, groups, strata, settings)).dataset


def tables_of(
    X: Any, y: Any, groups: Any, strata: Any, settings: DataSettings
) -> tuple[Inputs, DataSettings, Given]:
    update: dict[str, object] = {}
    frames = blocks_of(X) or {"": X}
    if settings.samples_on == "auto" and not all(map(_has_index, [*frames.values(), y])):
        update["samples_on"] = "rows"
    missing, labels = MISSING | missing_words(settings.missing), None
    if isinstance(y, str):
        update["target"] = y
    elif y is not None:
        y = _from_records(y)
        labels = replace(as_table("y", y, vector=True), missing=missing)
        if len(labels.names) == 1:
            update["target"] = labels.names[0]
        elif set(labels.names) == {"time", "event"} and not (settings.target or settings.time):
            update |= {"time": "time", "event": "event"}
    metadata, blocks = read_metadata(settings), {}
    for name, frame in frames.items():
        data = widened(as_table(f"X[{name!r}]" if name else "X", frame), settings.of_block(name))
        data = replace(data, missing=missing)
        data, own = (data, None) if labels is None else _by_index(data, frame, labels, y)
        blocks[name] = Inputs(data, own, metadata)
    tables = blocks.get("") or of_blocks(blocks)
    data, X = tables.data, next(iter(frames.values()))
    in_one_order = len({own.data.row_names for own in blocks.values()}) == 1
    given = {}
    for key, value in (("groups", groups), ("strata", strata)):
        if isinstance(value, str):
            update[key] = value
        elif value is not None:
            given[key] = partial(_by_sample, key, value, data, X, in_one_order)
    return tables, settings.model_copy(update=update), given


def survival_of(y: Any) -> Survival:
    """The outcome in a data frame or record array, which every sample must have."""
    y, settings = _from_records(y), DataSettings(task="survival")
    if not (hasattr(y, "columns") or isinstance(y, dict)):
        raise InputError("y must be a data frame or record array with the columns `time` and `event`.")
    table = as_table("y", y)
    rows, ids = Samples(table, np.arange(table.n_rows)), tuple(map(str, range(table.n_rows)))
    pair = choose_endpoint(Joined(ids, rows, None, ()), settings, [])
    assert pair
    values, spelling = times_and_events(pair, ids, settings, [])
    if np.isnan(values).any():
        raise InputError("y lacks a time or an event for some samples. Leave those out of X and y.")
    return Survival(values, spelling=spelling)


def _from_records(y: Any) -> Any:
    """A record array as columns. scikit-survival's has a flag and then a time, under almost any names."""
    if not (isinstance(y, np.ndarray) and (fields := y.dtype.names)):
        return y
    flagged = len(fields) == 2 and y.dtype[0].kind == "b" and "censored" not in fields[0].lower()
    names = ("event", "time") if flagged else fields
    return {name: np.ravel(y[field]).copy() for name, field in zip(names, fields, strict=True)}


def _by_sample(key: str, value: Any, data: Table, X: Any, in_one_order: bool, joined: Joined) -> Text:
    """`value`, which goes with the rows or the index of `X`, for the samples that the study keeps."""
    indexed, table = _by_index(data, X, as_table(key, value, vector=True), value)
    if table.row_names is not None and indexed.row_names is not None:
        if len(set(table.row_names)) < table.n_rows:
            raise InputError(f"The index of {key} has repeated ids. Give each sample its own.")
        rows = positions_of(joined.ids, table.row_names)
    else:
        count = len(data.names) if joined.data.transposed else data.n_rows
        if table.n_rows != count:
            raise InputError(f"X has {count:,} samples and {key} has {table.n_rows:,}. Give each sample one.")
        if not in_one_order:
            raise InputError(f"The blocks of X differ in their samples or order. Give {key} an index of ids.")
        rows = joined.data.rows
    return Column(Samples(table, rows), 0).text()


def blocks_of(X: Any) -> dict[str, Any]:
    """A dict of matrices or data frames is blocks, where a dict of columns is one table."""
    if not isinstance(X, Mapping) or not any(map(_is_matrix, X.values())):
        return {}
    for name in X:
        if not (isinstance(name, str) and BLOCK_NAME.fullmatch(name)):
            raise InputError(f"{name!r} cannot name a block of X. Use letters, digits, spaces, _, + and -.")
    return dict(X)


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], list | tuple | np.ndarray)
    return isinstance(value, Mapping) or len(getattr(value, "shape", ())) == 2


def _has_index(value: Any) -> bool:
    return hasattr(value, "index") and hasattr(value, "iloc")


def _by_index(data: Table, X: Any, other: Table, value: Any) -> tuple[Table, Table]:
    """Both tables with the row names by which to join them; the other without any, to pair by position."""
    if not (_has_index(X) and _has_index(value)):
        return data, replace(other, row_names=None)
    if data.row_names is None and other.row_names is None and data.n_rows == other.n_rows:
        return data, other
    ours, theirs = data.row_names or index_of(X), other.row_names or index_of(value)
    # A default index beside ids of another kind says nothing about which sample is which.
    if set(ours).isdisjoint(theirs) and None in (data.row_names, other.row_names):
        return data, other
    return replace(data, row_names=ours), replace(other, row_names=theirs)


def as_table(source: str, value: Any, *, vector: bool = False) -> Table:
    name = str(getattr(value, "name", None) or ("outcome" if source == "y" else source))
    if _has_index(value):
        return from_pandas(source, value if value.ndim == 2 else value.to_frame(name))
    if hasattr(value, "obs"):  # its rows are AnnData too, which numpy would unpack for hours
        raise InputError(
            f"{source} is an AnnData. Save it with write_h5ad and give that file to `palladio-ray run "
            f"--data`, which pools cells as it reads; or give a data frame, such as {source}.to_df()."
        )
    if isinstance(value, dict):
        try:
            value = pa.table(value)
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"{source} is not a table: {error}. Give it columns of one length.") from None
    if hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__"):
        table = pa.table(value) if hasattr(value, "columns") else pa.table({name: pa.chunked_array(value)})
        return from_columns(source, table.column_names, table.num_rows, table.columns)
    if hasattr(value, "toarray"):
        limits.check_shape(source, *value.shape)
        value = value.toarray()
    try:
        array = np.asarray(value, dtype=object if vector and isinstance(value, list | tuple) else None)
    except ValueError as error:
        raise InputError(f"{source} is not an array: {error}") from None
    if vector and array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not array.size or (vector and array.shape[1] != 1):
        wanted = "one value a sample" if vector else "samples in rows and features in columns"
        raise InputError(f"{source} has shape {array.shape}, but must have {wanted}.")
    if array.dtype.kind in "cV":
        raise InputError(f"{source} holds {array.dtype}, but must hold real numbers or text.")
    names = (name,) if vector else tuple(f"x{position}" for position in range(array.shape[1]))
    if array.dtype.kind in "fiub" and not vector:
        values = array.astype(np.float64, copy=False)
        if np.ma.is_masked(value):
            values = np.where(value.mask, np.nan, values)
        return Table(source, names, values, has_header=False)
    return replace(from_columns(source, names, len(array), map(one_type, array.T)), has_header=vector)
