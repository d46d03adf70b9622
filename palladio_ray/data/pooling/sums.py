"""Tables with a row for each cell into tables with a row for each pool."""

from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.names import any_of
from palladio_ray.data.pooling.cells import Pools
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table, Written

_BLOCK_VALUES = 2**22


def pooled_sheet(samples: Samples, pools: Pools, idle: set[str]) -> tuple[Table | None, list[str]]:
    """With the columns that hold for whole pools, but for the `idle` ones. And the names of the others."""
    columns = [Column(samples, own) for own, name in enumerate(samples.names) if name not in idle]
    columns = [own for own in columns if own.position != samples.id_column]
    mixed = [own for own in columns if pools.mixed(own)]
    kept = np.array([own.position for own in columns if own not in mixed], np.int64)
    table = _one_cell_each(samples, pools).select(kept)
    return table if table.names and table.n_rows else None, [own.name for own in mixed]


def _one_cell_each(samples: Samples, pools: Pools) -> Table:
    rows = pools.some_rows(samples)
    names = tuple(name for name, row in zip(pools.names, rows, strict=True) if row >= 0)
    return replace(samples.table.take(rows[rows >= 0]), row_names=names, samples_on="rows", annotations=None)


def pooled_data(
    data: Samples, pools: Pools, idle: set[str], settings: DataSettings
) -> tuple[Table, list[str], bool]:
    """The same for the measurements, and whether they are counts.

    Counts are summed. Other values are averaged: their sums would mostly tell the number of cells.
    """
    table = data.table
    if table.stream:
        from palladio_ray.data.tables.row_sums import row_sums

        sums = row_sums(table.source, table.stream, pools.of_cell, len(table.names))
        values = sums if (counts := _are_counts(sums)) else sums / pools.sizes[:, None]
        return replace(table, values=values, stream=None, row_names=pools.names, annotations=None), [], counts
    sums, present, varies = _dense_sums(data, pools)
    worded, ignored = data.n_words > 0, any_of(settings.ignore, data.names)
    kept = np.array([name not in idle and own != data.id_column for own, name in enumerate(data.names)])
    mixed = [own for own in np.flatnonzero(worded & kept).tolist() if pools.mixed(Column(data, own))]
    # Numbers with a stray word among them are a mistake to correct, where text describes the cells.
    for own in mixed:
        if 2 * data.n_words[own] < len(data) and not ignored[own]:
            Column(data, own).numbers()
    kept[mixed] = False
    # What is the same in all cells of every pool, such as an age, describes the donors.
    measured = kept & varies & ~worded
    judged = measured & ~ignored
    counts = bool((present[:, judged] == pools.sizes[:, None]).all()) and _are_counts(sums[:, judged])
    one = _one_cell_each(data, pools)
    with np.errstate(invalid="ignore"):
        values = np.where(measured, sums if counts else sums / present, one.values)
    stale = measured[one.written.columns]
    written = Written(one.written.rows[~stale], one.written.columns[~stale], one.written.cells.filter(~stale))
    pooled = replace(one, values=values, written=written).select(np.flatnonzero(kept))
    return pooled, [data.names[own] for own in mixed], counts


def _dense_sums(data: Samples, pools: Pools) -> tuple[Floats, Ints, Mask]:
    """By pool and column, the sum of the values and their number; by column, whether any pool's differ."""
    table = data.table
    shape = len(pools.names), len(table.names)
    sums, present, varies = np.zeros(shape), np.zeros(shape, np.int64), np.zeros(shape[1], bool)
    order = np.argsort(pools.of_cell, kind="stable")[np.count_nonzero(pools.of_cell < 0) :]
    step = max(1, _BLOCK_VALUES // shape[1])
    for pool, rows in enumerate(np.split(data.rows[order], np.cumsum(pools.sizes)[:-1])):
        first = table.values[rows[0]]
        for start in range(0, len(rows), step):
            block = table.values[rows[start : start + step]]
            varies |= ((block != first) & ~(np.isnan(block) & np.isnan(first))).any(axis=0)
            known = ~(np.isnan(block) | np.isin(block, table.missing_numbers))
            sums[pool] += block.sum(axis=0, where=known)
            present[pool] += known.sum(axis=0)
    return sums, present, varies


def _are_counts(sums: Floats) -> bool:
    return not ((sums < 0) | (sums > np.floor(sums))).any()
