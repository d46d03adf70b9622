"""A long table, with a row for each measurement, into one with a row for each sample.

It is taken in batches, of which only 16 bytes a row are kept.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config.data import DataSettings
from palladio_ray.data.formats.instruments import assay_names
from palladio_ray.data.formats.long_layout import Layout, Start, long_layout
from palladio_ray.data.inference.names import CONTROL_SAMPLE, DESIGN_NAMES, class_key
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import MISSING, Strings, among, is_number, parse_numbers, strings
from palladio_ray.data.tables.columnar import as_text
from palladio_ray.data.tables.memory import ahead, new_matrix
from palladio_ray.data.tables.table import Table, has_fraction, text_table
from palladio_ray.errors import InputError, examples

Columns = Callable[[int], Any]  # some rows' cells by column, as Arrow arrays
Batch = Callable[[], Columns]  # deferred, so that threads share the work
FIRST_ROWS = 50_000


def widened(table: Table, settings: DataSettings) -> Table:
    """The same for a table that is in memory already. One whose format says where its samples are is wide."""
    if table.is_wide or (settings.long == "auto" and (table.samples_on != "auto" or not table.has_header)):
        return table

    def columns(column: int) -> Any:
        if not len(table.written.of_column(column)[0]):
            return pa.array(table.values[:, column], from_pandas=True)
        codes, levels = table.text(column, markers=True)
        return strings(["", *levels]).take(codes + 1)

    return pivoted(table.source, table.names, columns, [lambda: columns], settings) or table


def pivoted(
    source: str,
    names: Sequence[str],
    start: Columns,
    batches: Iterable[Batch],
    settings: DataSettings,
    decimal: str = ".",
) -> Table | None:
    """None, with `batches` untouched, if the rows of `start` show the table to be wide."""
    first = cache(lambda column: as_text(start(column)[:FIRST_ROWS]))
    if (layout := long_layout(Start(source, names, first, decimal), settings)) is None:
        return None
    return _Pivot(source, names, layout, settings, decimal).table(batches)


class _Part(NamedTuple):
    """A batch's measurements. `described` has, by column, a cell for each of its samples."""

    samples: Any
    features: Any
    values: Floats
    described: dict[int, Strings]
    assays: Strings


@dataclass
class _Pivot:
    source: str
    names: Sequence[str]
    layout: Layout
    settings: DataSettings
    decimal: str
    varying: set[int] = field(default_factory=set)  # the columns that differ within a sample
    notes: list[str] = field(default_factory=list)

    def table(self, batches: Iterable[Batch]) -> Table:
        parts, n_rows = [], 0
        for part in ahead(self._part, batches):
            parts.append(part)
            limits.check_shape(self.source, n_rows := n_rows + len(part.values), 1)
        samples, rows = _united([part.samples.dictionary for part in parts])
        features, columns = _united([part.features.dictionary for part in parts])
        limits.check_shape(f"{self.source}, with a row for each sample,", len(samples), len(features))
        if self.layout.code is not None:
            assays = _first(np.concatenate(columns), pa.concat_arrays([part.assays for part in parts]))[0]
            features = assay_names(assays.to_pylist(), features)
        sample, feature, value = (self.names[column] for column in self.layout[:3])
        self.notes.append(
            f"{self.source} is a long table: {n_rows:,} values of {value!r}, for {len(samples):,} samples "
            f"({sample!r}) and {len(features):,} features ({feature!r})."
        )
        if n_rows == len(samples) and self.settings.long == "auto":
            raise InputError(f'{self.source} has a row for each sample after all. Set data.long = "none".')
        values = new_matrix(len(samples), len(features))
        present = np.zeros(values.shape, bool)

        def places() -> Iterator[tuple[Ints, Floats]]:
            for part, row, column in zip(parts, rows, columns, strict=True):
                starts = (row * len(features))[np.asarray(part.samples.indices)]
                yield starts + column[np.asarray(part.features.indices)], part.values

        values.fill(np.nan)
        for cells, own in places():
            values.ravel()[cells], present.ravel()[cells] = own, True
        kept = np.ones(len(samples), bool)
        if np.count_nonzero(present) < n_rows:
            kept = self._settle_repeats(values, places(), samples, features)
        self._settle_absent(values, present)
        annotations = self._annotations(parts, np.concatenate(rows), samples)
        table = Table(self.source, tuple(features), values, samples_on="rows", row_names=tuple(samples))
        table = table if kept.all() else table.take(np.flatnonzero(kept))
        return replace(table, annotations=annotations, notes=tuple(self.notes), is_wide=True)

    def _part(self, batch: Batch) -> _Part:
        columns, layout = batch(), self.layout
        key = layout.feature if layout.code is None else layout.code
        samples, features = (self._names(columns(column), column) for column in (layout.sample, key))
        values = self._numbers(columns(layout.value), samples, features)
        described, owners = {}, np.asarray(samples.indices)
        for column in sorted(set(range(len(self.names))) - {*layout[:4]} - self.varying):
            cells = as_text(columns(column))
            described[column], differs = _first(owners, cells, self._excused(column, samples.dictionary))
            if differs is not None:
                self._varies(column, samples[differs].as_py())
        assays = None
        if layout.code is not None:
            assays = _first(np.asarray(features.indices), as_text(columns(layout.feature)))[0]
        return _Part(samples, features, values, described, assays)

    def _names(self, cells: Any, column: int) -> Any:
        encoded = as_text(cells).dictionary_encode()
        if among(encoded.dictionary, [""]).any():
            raise InputError(
                f"{self.source} has a row without a {self.names[column]!r}. Complete or remove it."
            )
        return encoded

    def _numbers(self, cells: Any, samples: Any, features: Any) -> Floats:
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            values: Floats = np.array(cells.cast(pa.float64(), safe=False))
        else:
            cells = as_text(cells)
            values = parse_numbers(cells, self.decimal)
            others = np.flatnonzero(np.isnan(values))
            for row in others[~among(cells.take(others), [*MISSING, *self.settings.missing])][:1].tolist():
                raise InputError(
                    f"{self.source}: the value of {features[row].as_py()!r} for {samples[row].as_py()!r} is "
                    f"{cells[row].as_py()[:60]!r}, where a number is expected. Correct the cell, or list the "
                    "word in data.missing if it means no value."
                )
        for marker in filter(is_number, self.settings.missing):  # before any mean is taken
            values[values == float(marker)] = np.nan
        return values

    def _excused(self, column: int, samples: Strings) -> Mask | None:
        """Controls are run on every plate under one id. The other samples still have one plate each."""
        if not DESIGN_NAMES["strata"].fullmatch(self.names[column]):
            return None
        return _are_controls(samples.to_pylist())

    def _varies(self, column: int, sample: str) -> None:
        self.varying.add(column)
        settings = self.settings
        if self.names[column] in (
            settings.target,
            settings.time,
            settings.event,
            *settings.covariates,
        ) and not (settings.labels or settings.metadata):
            raise InputError(
                f"{self.source}: {self.names[column]!r} differs among the rows of {sample!r}, so it does not "
                "describe a sample. Correct it, or give each sample its own id."
            )

    def _settle_repeats(
        self, values: Floats, places: Iterable[tuple[Ints, Floats]], samples: list[str], features: list[str]
    ) -> Mask:
        """Gives a repeated pair its mean, if that is wanted or all agree. Returns the samples to keep."""
        totals, counts = np.zeros(values.size), np.zeros(values.size, np.int32)
        flat, differing = values.ravel(), np.zeros(values.shape, bool)
        for cells, own in places:
            cells, own = cells[~np.isnan(own)], own[~np.isnan(own)]
            fresh = counts[cells] == 0
            flat[cells[fresh]] = own[fresh]
            differing.ravel()[cells[flat[cells] != own]] = True
            np.add.at(totals, cells, own)
            np.add.at(counts, cells, 1)
        values[differing] = totals[differing.ravel()] / counts[differing.ravel()]
        if self.layout.options.repeats == "mean" or not differing.any():
            how = "their mean was taken" if differing.any() else "their values agree"
            self.notes.append(f"{self.source} repeats some pairs of sample and feature: {how}.")
            return np.ones(len(samples), bool)
        dropped: Mask = _are_controls(samples) & differing.any(axis=1)
        differing[dropped] = False
        if differing.any():
            row, column = divmod(int(differing.argmax()), len(features))
            raise InputError(
                f"{self.source} has several values for {differing.sum():,} pair(s) of sample and feature, "
                f"such as {samples[row]!r} and {features[column]!r}. To average replicates, set "
                'data.long.repeats = "mean". Otherwise name, in data.long, columns that tell the rows apart.'
            )
        listed = examples(samples[row] for row in np.flatnonzero(dropped))
        self.notes.append(
            f"Left out {dropped.sum():,} control(s) that were measured several times: {listed}."
        )
        return ~dropped

    def _settle_absent(self, values: Floats, present: Mask) -> None:
        if not (n_absent := present.size - np.count_nonzero(present)):
            return
        absent = self.layout.options.absent
        if absent is None and np.fmin.reduce(values, axis=None) == 1 and not has_fraction(values):
            raise InputError(
                f"{self.source} holds counts without a zero, and has no row for {n_absent:,} pair(s) "
                'of sample and feature. Set data.long.absent to "zero" or "missing".'
            )
        if absent == "zero":
            values[~present] = 0
        self.notes.append(
            f"{n_absent:,} pair(s) of sample and feature have no row: taken as {absent or 'missing'}."
        )

    def _annotations(self, parts: list[_Part], owners: Ints, samples: list[str]) -> Table | None:
        described = {}
        for column in sorted(set(parts[0].described) - self.varying):
            cells = pa.concat_arrays([part.described[column] for part in parts])
            cells, differs = _first(owners, cells, self._excused(column, strings(samples)))
            if differs is None:
                described[column] = [
                    own.replace(",", ".") if self.decimal == "," and is_number(own.replace(",", ".")) else own
                    for own in cells.to_pylist()
                ]
            else:
                self._varies(column, samples[owners[differs]])
        if self.varying:
            listed = examples((self.names[column] for column in sorted(self.varying)), 12)
            self.notes.append(
                f"Left out {len(self.varying):,} column(s) that differ within a sample: {listed}."
            )
        if not described:
            return None
        table = text_table(
            self.source, [self.names[column] for column in described], list(described.values())
        )
        return replace(table, row_names=tuple(samples))


def _united(lists: Sequence[Strings]) -> tuple[list[str], list[Ints]]:
    """The names in order of appearance, and the position there of each name of each list."""
    encoded = pa.concat_arrays(lists).dictionary_encode()
    ends = np.cumsum([len(own) for own in lists])
    return encoded.dictionary.to_pylist(), np.split(np.asarray(encoded.indices, np.int64), ends[:-1])


def _are_controls(samples: Sequence[str]) -> Mask:
    return np.array([CONTROL_SAMPLE.search(name) is not None for name in samples], bool)


def _first(owners: Ints, cells: Strings, excused: Mask | None = None) -> tuple[Strings, int | None]:
    """Each owner's first cell that is not empty, and a row at which one that is not `excused` has another."""
    filled = np.flatnonzero(~among(cells, [""]))[::-1]
    rows = np.empty(owners.max(initial=-1) + 1, np.int64)
    rows[owners] = np.arange(len(owners))
    rows[owners[filled]] = filled
    firsts = cells.take(rows)
    differing = filled[np.asarray(pc.not_equal(firsts.take(owners), cells))[filled]][::-1]
    if excused is not None:
        differing = differing[~excused[owners[differing]]]
    for row in map(int, differing):  # Case and case are one value
        if class_key(cells[row].as_py()) != class_key(firsts[int(owners[row])].as_py()):
            return firsts, row
    return firsts, None
