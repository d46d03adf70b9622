"""A table's rows as cells: what the files say about each, and the pools that some columns put them in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.config.data import JOINER, DataSettings
from palladio_ray.data.inference.ids import candidates, check_distinct, in_rows, positions_of
from palladio_ray.data.inference.orientation import orient
from palladio_ray.data.joined import Inputs
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table


@dataclass(frozen=True)
class Cells:
    """`sheets` has those of the "labels", "metadata" and "annotations" that have a row for each cell."""

    data: Samples
    sheets: dict[str, Samples]

    def columns(self) -> Iterator[Column]:
        """All that may describe a cell."""
        for samples in (*self.sheets.values(), *([] if self.data.table.stream else [self.data])):
            yield from (Column(samples, own) for own in range(len(samples.names)) if own != samples.id_column)

    def find(self, name: str | None) -> Column | None:
        return next((column for column in self.columns() if column.name == name), None)


def cells_of(tables: Inputs, settings: DataSettings, names: Sequence[str], notes: list[str]) -> Cells:
    """`names` are the columns to pool by, if they are known yet."""
    table = tables.data
    beside = {key: own for key in ("labels", "metadata") if (own := getattr(tables, key))}
    if table.samples_on == "rows" and table.row_names:
        data = Samples(table, np.arange(table.n_rows), table.row_names)
    else:
        sheet = next(
            (own for own in beside.values() if (set(names) - set(table.names)) & set(own.names)), None
        )
        side = {"samples_on": "rows"} if set(names) & set(table.names) else {}
        data, _ = orient(
            table, sheet, settings.model_copy(update={"groups": JOINER.join(names), **side}), notes
        )
    sheets = {
        key: rows
        for key, own in beside.items()
        if (rows := _by_cell(own, data, settings.labels_id_column if key == "labels" else None)) is not None
    }
    if table.annotations:
        own = _by_cell(table.annotations, data, None)
        sheets |= {} if own is None else {"annotations": own}
    return Cells(data, sheets)


def _by_cell(sheet: Table, data: Samples, id_column: str | None) -> Samples | None:
    """The sheet's row for each cell; None if its rows are something else, such as donors."""
    if sheet.row_names is not None and sheet.row_names == data.ids:  # even if a barcode repeats
        return Samples(sheet, np.arange(sheet.n_rows))
    found = candidates(sheet, id_column, bold=True)
    if not found:
        return Samples(sheet, np.arange(sheet.n_rows)) if sheet.n_rows == len(data) else None
    if data.ids is None:
        return None
    known = set(data.ids)
    count, best = max(((len(known.intersection(own.ids)), own) for own in found), key=lambda pair: pair[0])
    # Cells that are merely numbered share some ids with donors that are.
    if count <= (len(data) / 2 if data.ids[0].isdigit() else 0):
        return None
    rows = in_rows(sheet, best)
    for own in (data, rows):
        check_distinct(own)
    return replace(rows, ids=None).take(positions_of(data.ids, best.ids))


@dataclass(frozen=True)
class Pools:
    of_cell: Ints  # -1 for a cell that is in none
    names: tuple[str, ...]

    @staticmethod
    def by(columns: Sequence[Column], notes: list[str]) -> "Pools":
        """A pool for each combination of values that some cell has."""
        of_cell = np.zeros(len(columns[0].samples), np.int64)
        names: list[tuple[str, ...]] = [()]
        for column in columns:
            codes, levels = column.categories(notes)
            known = (of_cell >= 0) & (codes >= 0)
            kinds, inverse = np.unique((of_cell * len(levels) + codes)[known], return_inverse=True)
            of_cell = np.full(len(codes), -1)
            of_cell[known] = inverse
            names = [(*names[kind // len(levels)], levels[kind % len(levels)]) for kind in kinds.tolist()]
        return Pools(of_cell, tuple(map(JOINER.join, names)))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.of_cell + 1, minlength=len(self.names) + 1)[1:]

    def of(self, cells: Mask) -> "Pools":
        """With these cells alone, and without the pools that then have none."""
        fewer = Pools(np.where(cells, self.of_cell, -1), self.names)
        kept = np.flatnonzero(fewer.sizes)
        moved = np.full(len(self.names) + 1, -1)
        moved[kept] = np.arange(len(kept))
        return Pools(moved[fewer.of_cell], tuple(self.names[pool] for pool in kept.tolist()))

    def some_rows(self, samples: Samples) -> Ints:
        """For each pool, the table's row for one of its cells, or -1 if it has none."""
        rows = np.full(len(self.names) + 1, -1)
        known = np.flatnonzero(samples.rows >= 0)
        rows[self.of_cell[known]] = samples.rows[known]
        return rows[:-1]

    def mixed(self, column: Column) -> str | None:
        """A pool whose cells differ in the column, if there is one."""
        known = (self.of_cell >= 0) & (column.samples.rows >= 0)
        values = (column.categories([]).codes if column.n_words else column.values())[known]
        pools, one = self.of_cell[known], np.empty(len(self.names))
        one[pools] = values
        differs = (one[pools] != values) & ~(np.isnan(one[pools]) & np.isnan(values))
        return self.names[pools[differs.argmax()]] if differs.any() else None
