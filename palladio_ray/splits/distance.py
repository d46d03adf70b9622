"""Samples as points under HEOM or Euclidean distance, and the folds that follow from their distances."""

from functools import cached_property

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, suggest
from palladio_ray.splits.kernels import pairwise, scale_into, walk
from palladio_ray.splits.stratified import deal, shuffled_by_class

DISTANCES = ("heom", "euclidean")
# A table of all distances takes 50 MB at this many samples. With few columns a scan is quicker than a table.
MOST_TABULATED = 2500
_FEWEST_COLUMNS_TABULATED = 100


class Space:
    """`values` has a column for each variable: a number, or a level's code where `nominal`; NaN if missing.

    HEOM adds the squares of: a difference over the column's range; 1 for different levels; 1 if either value
    is missing. Euclidean distance leaves differences in their own units, and has no rule for missing values.
    """

    def __init__(self, values: Floats, nominal: Mask, distance: str = "heom") -> None:
        if distance not in DISTANCES:
            raise InputError(f"There is no distance {distance!r}. {suggest(distance, DISTANCES)}")
        if distance == "euclidean" and (n_missing := np.isnan(values).sum()):
            raise InputError(
                f"Euclidean distance is not defined with missing values, and the data has {n_missing:,}. "
                "Set the distance to 'heom'."
            )
        # Always read-only: numba would otherwise compile once more for arrays from Ray's object store.
        self._values = np.ascontiguousarray(values, np.float64).view()
        self._values.flags.writeable = False
        self.nominal = nominal
        self._ranged = ~nominal & (distance == "heom")
        self._caps = np.where(nominal | self._ranged, 1.0, np.inf)

    @classmethod
    def of(cls, dataset: Dataset, distance: str = "heom", X: Floats | None = None) -> "Space":
        """The space of a data set's features and covariates, with `X` in place of its own values if given."""
        return cls(*one_column_each(dataset, dataset.X if X is None else X), distance)

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def squared_distances(self) -> Floats:
        """Between all samples."""
        rows = np.arange(len(self))
        return pairwise(self._values, rows, self._ranged, self._caps, np.zeros_like(rows))

    def points(self, rows: Ints) -> Floats:
        """These rows, scaled by their own ranges where the distance calls for it."""
        points = np.empty((len(rows), len(self._caps)))
        scale_into(points, self._values, rows, 0, self._ranged)
        return points

    def folds(
        self, method: str, labels: Ints, n_folds: int, rng: Generator, rows: Ints | None = None
    ) -> Ints:
        """Each sample's fold; or that of each of `rows`, as if there were no others. `labels` are theirs.

        One shuffle of each class picks the starting samples, and settles ties.
        """
        source, caps, index = self._source(labels, rows)
        restart, sign = method == "dobscv", -1 if method == "msscv" else 1
        shuffled = index[shuffled_by_class(labels, rng)]
        order = [
            walk(source, caps, members, n_folds - 1 if restart else 1, restart, sign)
            for members in np.split(shuffled, np.bincount(labels).cumsum()[:-1])
        ]
        for visited in order if restart else ():
            # Dealt in order of nearness, the second fold would collect the central samples, which in many
            # dimensions are everyone's nearest neighbours.
            neighbourhoods = visited[: len(visited) - len(visited) % n_folds].reshape(-1, n_folds)
            rng.permuted(neighbourhoods, axis=1, out=neighbourhoods)
        position = np.empty(len(source), np.int64)
        position[index] = np.arange(len(index))
        return deal(position[np.concatenate(order)], n_folds)

    def _source(self, labels: Ints, rows: Ints | None) -> tuple[Floats, Floats, Ints]:
        """What `walk` reads its distances from, and where each of the rows is in it."""
        own = np.arange(len(labels))
        chosen = own if rows is None else np.ascontiguousarray(rows, np.int64)
        if len(self) > MOST_TABULATED or len(self._caps) < _FEWEST_COLUMNS_TABULATED:
            return self.points(chosen), self._caps, own
        if rows is None or not self._ranged.any():
            # Without ranges, the distance of two rows does not depend on any third.
            return self.squared_distances, np.empty(0), chosen
        return pairwise(self._values, chosen, self._ranged, self._caps, labels), np.empty(0), own


def one_column_each(dataset: Dataset, X: Floats) -> tuple[Floats, Mask]:
    """`X` with each nominal variable's indicators as one column of codes, and which columns those are."""
    indicator = dataset.variables.nominal
    if not (indicator.any() or dataset.covariates.knots):
        return X, indicator
    _, starts, widths = np.unique(dataset.columns.variable, return_index=True, return_counts=True)
    values, nominal = X.take(starts, axis=1), indicator[starts]
    for column in np.flatnonzero(nominal):
        levels = X[:, starts[column] : starts[column] + widths[column]]
        values[:, column] = np.where(np.isnan(levels[:, 0]), np.nan, levels.argmax(axis=1))
    return values, nominal
