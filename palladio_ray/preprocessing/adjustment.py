"""What a training set teaches without its outcome: low values, batches, rare features, and knots.

Unlike what `Scaling` learns, these treat rows differently, so they are applied to a copy of the rows.
"""

from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config.model import PreprocessSettings
from palladio_ray.dataset import Columns, Dataset, Variables
from palladio_ray.errors import InputError
from palladio_ray.preprocessing.batches import Batches
from palladio_ray.preprocessing.blocks import blocks_of
from palladio_ray.preprocessing.imputation import filled, low_values


@dataclass(frozen=True)
class Adjustment:
    """The arrays are by column."""

    block: Ints
    low: Floats  # what replaces a missing value; NaN leaves it to the median
    batches: Batches | None = None
    rare: Mask | None = None
    curves: Variables | None = None  # the covariates, with knots of their own

    def apply(self, X: Floats, rows: Ints, batches: Ints | None = None) -> Floats:
        """A copy of the rows. Without `batches`, which is by row of X, all are of a batch not yet seen."""
        has_low = ~np.isnan(self.low)
        values = filled(X, rows, self.low) if has_low.any() else X[rows]
        for own in _blocks_with(self.block, has_low):
            values[np.ix_(~_measured(X, rows, own), own)] = np.nan
        if self.batches and batches is not None:
            self.batches.remove(values, batches[rows])
        if self.rare is not None:
            values[:, self.rare] = 0.0  # no model selects a constant
        if self.curves:
            self.curves.bend(values[:, -self.curves.n_columns :])
        return values


class Adjuster:
    """The part of a study and its settings that adjustments depend on. The masks are by variable."""

    def __init__(self, dataset: Dataset, preprocess: PreprocessSettings) -> None:
        """`dataset` has the values as given, in which a zero is still a zero."""
        self._low, self._assayed, self._counted = np.zeros((3, len(dataset.variables.names)), dtype=bool)
        for block in blocks_of(dataset.features, preprocess):
            variables = dataset.features.owner[block.columns]
            self._low[variables], self._assayed[variables] = block.impute == "low", True
            self._counted[variables] = block.transform == "rarefy"
        if preprocess.batches == "remove" and dataset.strata is None:
            raise InputError(
                'preprocess.batches = "remove" needs to know the batches. Name their column in data.strata.'
            )
        self.batches = dataset.strata if preprocess.batches == "remove" else None
        self._prevalence, self._columns = preprocess.prevalence, dataset.columns
        self.curves = dataset.covariates if dataset.covariates.knots else None
        self._detected = np.abs(dataset.X) > 0 if self._prevalence else None
        self._measured = dataset.measured if dataset.features.blocks else np.ones((len(dataset.X), 1), bool)

    @property
    def is_needed(self) -> bool:
        return bool(self._low.any() or self.batches is not None or self._prevalence or self.curves)

    def learn(self, X: Floats, rows: Ints, columns: Columns) -> Adjustment:
        assayed, is_low = self._assayed[columns.variable], self._low[columns.variable]
        low = np.full(X.shape[1], np.nan)
        for own in _blocks_with(columns.block, is_low):
            low[own & is_low] = low_values(X, rows[_measured(X, rows, own)], own & is_low)
        low[is_low & self._counted[columns.variable]] = 0.0  # as are the zeros that thinning makes
        batches = None
        if self.batches is not None:
            values = Adjustment(columns.block, low).apply(X, rows)
            batches = Batches.learn(values, self.batches[rows], assayed)
        rare = (
            None if self._detected is None else self._rare(self._detected, rows)[columns.variable] & assayed
        )
        curves = self.curves and self.curves.with_knots_of(X[rows, columns.covariates])
        return Adjustment(columns.block, low, batches, rare, curves)

    def _rare(self, detected: Mask, rows: Ints) -> Mask:
        """By variable, among the samples that have its block. So a decoy passes if its feature does."""
        rare, columns = np.zeros_like(self._assayed), self._columns
        measured = np.maximum(self._measured[rows].sum(axis=0), 1)[columns.block]
        rare[columns.variable] = detected[rows].sum(axis=0) / measured < self._prevalence
        return rare


def _blocks_with(block: Ints, columns: Mask) -> list[Mask]:
    return [block == own for own in np.flatnonzero(np.bincount(block[columns]))]


def _measured(X: Floats, rows: Ints, block: Mask) -> Mask:
    """Which rows have the block. That one lacks it whole says nothing about how much is there."""
    columns = np.flatnonzero(block)
    measured = np.zeros(len(rows), dtype=bool)
    for some in (columns[:: len(columns) // 16 + 1], columns):  # a few settle it for nearly all rows
        measured[~measured] = ~np.isnan(X[np.ix_(rows[~measured], some)]).all(axis=1)
    return measured
