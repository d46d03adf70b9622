"""Which rows and columns of its sweep's matrix a session has, so that the matrix is stored once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.dataset import Dataset, Variables

_COLUMNS = 1024  # compared at a time


@dataclass(frozen=True)
class View:
    rows: Ints  # ascending
    columns: Ints  # -1 for one that the session stores itself, such as a covariate

    def stored(self) -> dict[str, Any]:
        return {"rows": _runs(self.rows), "columns": _runs(self.columns)}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "View":
        return cls(*(np.concatenate([np.arange(*run) for run in stored[key]]) for key in ("rows", "columns")))

    def is_all_of(self, whole: Floats) -> bool:
        return len(self.rows) == len(whole) and np.array_equal(self.columns, np.arange(whole.shape[1]))

    def blocks(self, whole: Iterable[Floats], own: Floats | None) -> Iterator[Floats]:
        """The session's matrix, from the sweep's. Both come some rows at a time."""
        start = 0
        for block in whole:
            first, last = self.rows.searchsorted([start, start + len(block)])
            taken = block[self.rows[first:last] - start].take(self.columns, axis=1)
            if own is not None:
                taken[:, self.columns < 0] = own[first:last]
            start += len(block)
            if len(taken):
                yield taken


def view_of(dataset: Dataset, whole: Dataset, rows: Ints) -> tuple[View, Floats]:
    """And the columns that are the session's own: all but those whose every value is in the `rows`."""
    columns = np.full(dataset.X.shape[1], -1)
    columns[: dataset.features.n_columns] = _places(dataset.features, whole.features)
    for start in range(0, len(columns), _COLUMNS):
        some = columns[start : start + _COLUMNS]
        ours, theirs = dataset.X[:, start : start + _COLUMNS], whole.X.take(some, axis=1)[rows]
        some[~((ours == theirs) | (np.isnan(ours) & np.isnan(theirs))).all(axis=0)] = -1
    return View(rows, columns), dataset.X[:, columns < 0]


def _places(ours: Variables, theirs: Variables) -> Ints:
    if (ours.names, ours.levels) == (theirs.names, theirs.levels):
        return np.arange(ours.n_columns)
    place = {term: column for column, term in enumerate(_terms(theirs))}
    return np.array([place.get(term, -1) for term in _terms(ours)])


def _terms(features: Variables) -> Iterator[tuple[str, str | None]]:
    return ((name, level) for name in features.names for level in features.levels.get(name, (None,)))


def _runs(numbers: Ints) -> list[list[int]]:
    """As [start, stop] pairs."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [[int(run[0]), int(run[-1]) + 1] for run in runs]
