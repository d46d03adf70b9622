"""The samples' variables as one matrix of floats, with a column for each level of a nominal one."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.features import NOMINAL_REMEDY, Levels
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import is_number
from palladio_ray.data.tables.memory import THREADS, new_matrix
from palladio_ray.data.tables.samples import Column, Samples

_BLOCK_CELLS = 2**19


def encode(
    data: Samples,
    positions: Ints,
    levels: dict[int, Levels],
    more: Sequence[tuple[Column | None, Levels]],
    settings: DataSettings,
) -> Floats:
    """The features' columns and then those of `more`. Position -1, or no column, gives missing values.

    `levels` is keyed by place in `positions`. A level that it does not list gives missing values too.
    """
    widths = np.ones(len(positions) + len(more), np.int64)
    special = {index: (Column(data, int(positions[index])), own) for index, own in levels.items()}
    single: dict[int, tuple[Column | None, Levels]] = {**special, **dict(enumerate(more, len(positions)))}
    for index, (_, own) in single.items():
        widths[index] = len(own) or 1
    limits.check_shape(f"{data.table.source}, encoded,", len(data), int(widths.sum()))
    sources = np.repeat(np.append(positions, np.zeros(len(more), np.int64)), widths)
    markers = [float(marker) for marker in settings.missing if is_number(marker)]
    X = _gather(data, sources, copy=bool(single or markers or data.table.format))
    for marker in markers:
        X[marker == X] = np.nan
    if (sources < 0).any():
        X[:, sources < 0] = np.nan
    starts = np.cumsum(widths) - widths
    for index, (column, own) in single.items():
        absent = column is None or column.position < 0
        X[:, starts[index] : starts[index] + widths[index]] = (
            np.nan if column is None or absent else _columns(column, own)
        )
    step = max(1, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(X), step):
        if data.table.format:
            X[start : start + step] += 0.0  # makes -0 into 0, which some formats cannot tell apart
        if (infinite := np.isinf(X[start : start + step])).any():
            sample, place = np.argwhere(infinite)[0]
            raise Column(data, int(sources[place])).not_a_number(start + int(sample))
    return X


def _columns(column: Column, levels: Levels) -> Floats:
    if not levels:
        return column.numbers(NOMINAL_REMEDY)[:, None]
    codes = column.codes(levels)[0][:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(levels)))


def _gather(data: Samples, columns: Ints, *, copy: bool) -> Floats:
    """values[rows, columns] in C order, a cache-sized block at a time; or the matrix itself."""
    values, rows = data.table.values, data.rows
    whole = np.array_equal(rows, np.arange(len(values))) and np.array_equal(
        columns, np.arange(values.shape[1])
    )
    if whole and values.flags.c_contiguous and not copy:
        return values
    X = new_matrix(len(rows), len(columns))

    def fill(part: Floats, rows: Ints) -> None:
        if values.strides[0] < values.strides[1]:
            step = max(8, _BLOCK_CELLS // 8 // len(values))
            for start in range(0, len(columns), step):
                part[:, start : start + step] = values.T[columns[start : start + step]].take(rows, axis=1).T
        else:
            step = max(1, _BLOCK_CELLS // 8 // values.shape[1])
            for start in range(0, len(rows), step):
                values[rows[start : start + step]].take(columns, 1, part[start : start + step], "wrap")

    if X.size <= _BLOCK_CELLS:
        fill(X, rows)
        return X
    # Most of the time goes to the system's clearing of new pages, which threads share out.
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(fill, np.array_split(X, THREADS), np.array_split(rows, THREADS)))
    return X
