"""Files that are read, pooled and joined once, and give a Dataset for each outcome and subset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.config.data import JOINER, DataSettings
from palladio_ray.data import measured
from palladio_ray.data.feature_labels import feature_labels
from palladio_ray.data.inference.design import Given
from palladio_ray.data.inference.names import DESIGN_NAMES
from palladio_ray.data.inference.survival import choose_endpoint
from palladio_ray.data.joined import Inputs, Joined, column_of
from palladio_ray.data.pooling import Pooled
from palladio_ray.data.study import locate, study_of
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.targets import leading, outcomes_among, picked_names, set_aside
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.outcomes import Regression

MOST_LEVELS = 1000


@dataclass(frozen=True)
class Source:
    cells: Pooled
    joined: Joined
    given: Given
    notes: tuple[str, ...]
    targets: tuple[str, ...]  # empty if the outcome is the one that [data] gives
    by: str | None
    levels: dict[str, Ints]  # each one's samples
    aside: frozenset[str]  # the columns that are no feature in any session
    samples: Sequence[str]  # data.samples, as it was typed

    def dataset(self, target: str | None, level: str | None) -> Dataset:
        cells, joined = self.cells, self.joined
        if target is not None:
            cells = replace(cells, settings=cells.settings.model_copy(update={"target": target}))
        if level is not None:
            if not len(self.levels[level]):
                least = cells.settings.min_cells
                raise InputError(
                    f"No donor has {least:,} cells of this kind. data.min_cells sets that number."
                )
            joined = replace(joined.take(self.levels[level]), ids=tuple(self._samples(level)))
        return study_of(cells, joined, list(self.notes), self.given, self.aside - {target}).dataset

    def rows_of(self, dataset: Dataset, level: str | None) -> Ints:
        """Where the samples of one of its data sets are in the `whole`."""
        rows = self._samples(level)
        return np.array([rows[sample] for sample in dataset.samples])

    def _samples(self, level: str | None) -> dict[str, int]:
        """Each one's row, by its name in a session. Within a type of cell, a pool goes by its donor's."""
        ids = self.joined.ids
        rows = range(len(ids)) if level is None else self.levels[level].tolist()
        ending = f"{JOINER}{level}" if self.cells.split else ""
        return {ids[row].removesuffix(ending): row for row in rows}

    def data_keys(self, target: str | None, level: str | None) -> dict[str, Any]:
        """The keys of [data] that say which of the sessions this is."""
        keys: dict[str, Any] = {} if target is None else {"target": target}
        if level is not None:
            others = (pattern for pattern in self.samples if column_of(pattern) != self.by)
            keys["samples"] = [*others, f"{self.by}={level}"]
        return keys | ({"min_cells": self.cells.settings.min_cells} if self.cells.split else {})

    def whole(self) -> Dataset:
        """Every sample's features, without an outcome: the matrix that the sessions take theirs from."""
        joined, tables, settings = self.joined, self.cells.tables, self.cells.settings
        named = {*self.aside, *settings.covariates, *settings.design_columns}
        for like in DESIGN_NAMES.values():
            named.update(name for own in joined.tables for name in filter(like.fullmatch, own.table.names))
        endpoint = None if self.targets else choose_endpoint(joined, settings, [])
        target = endpoint.time if endpoint else joined.target(settings)
        name = "outcome" if self.targets else target.name  # a target's namesake is a feature of the others
        blocks = measured.choose_blocks(joined, tables, target, name, named, settings, [])
        features = measured.features_of(blocks)
        return Dataset(
            X=measured.matrix_of(blocks, [], joined),
            outcome=Regression(np.zeros(len(joined.ids))),
            samples=joined.ids,
            features=replace(features, labels=feature_labels(blocks, tables, features.names)),
            target=target.name,
            notes=self.notes,
        )


def read_source(tables: Inputs, data: DataSettings, settings: Settings, given: Given | None = None) -> Source:
    """`data` are the settings by which the `tables` were read."""
    sweep, notes = settings.sweep, list[str]()
    if sweep.targets and (key := next((k for k in ("target", "time", "event") if getattr(data, k)), None)):
        raise InputError(f"sweep.targets names the outcomes, and data.{key} another. Remove one of them.")
    found = picked_names(tables, sweep.targets, sweep.by, data) if sweep.targets else []
    if found:
        data = data.model_copy(update={"target": leading(tables, found, data)})
    cells, joined = locate(tables, data, given, notes, sweep.by)
    targets = outcomes_among(found, joined, sweep.targets, data) if found else ()
    if sweep.by and sweep.by in (*targets, data.target, *data.covariates):
        raise InputError(
            f"{sweep.by!r} is the same throughout each session of sweep.by, so it cannot be an outcome or "
            "a covariate too. Remove it from one of them."
        )
    levels = _levels(_column(joined, sweep.by), joined.ids, notes) if sweep.by else {}
    if not data.samples:  # else those that are gone may not be wanted
        levels |= {level: np.arange(0) for level in cells.split if level not in levels}
    aside = set_aside(found, joined, notes) | {
        *(cells.names if cells.split else ()),
        *filter(None, [sweep.by]),
    }
    return Source(
        cells, joined, given or {}, tuple(notes), targets, sweep.by, levels, frozenset(aside), data.samples
    )


def _column(joined: Joined, name: str) -> Column:
    if (column := joined.find(name)) is None:
        known = [name for samples in joined.tables for name in samples.table.names[:10_000]]
        raise InputError(f"sweep.by: there is no column {name!r}. {suggest(name, known)}")
    return column


def _levels(column: Column, ids: Sequence[str], notes: list[str]) -> dict[str, Ints]:
    codes, levels = column.categories(notes)
    if not 0 < len(levels) <= min(MOST_LEVELS, len(ids) / 2):
        raise InputError(
            f"sweep.by: {column.name!r} has {len(levels):,} different values among {len(ids):,} samples. "
            f"Name a column that divides them into at most {MOST_LEVELS:,} groups, such as a tissue."
        )
    if lacking := [ids[sample] for sample in np.flatnonzero(codes < 0).tolist()]:
        notes.append(f"Left out {len(lacking):,} sample(s) without a {column.name!r}: {examples(lacking)}.")
    return {level: np.flatnonzero(codes == code) for code, level in enumerate(levels)}
