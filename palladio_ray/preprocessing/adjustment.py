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
from palladio_ray.preprocessing.imputation import low_values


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
        values = X[rows]
        for block in np.unique(self.block[~np.isnan(self.low)]):
            own = self.block == block
            np.copyto(values, self.low, where=np.isnan(values) & own & _measured(values, own)[:, None])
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
        self._low, self._assayed = np.zeros((2, len(dataset.variables.names)), dtype=bool)
        for block in blocks_of(dataset.features, preprocess):
            variables = dataset.features.owner[block.columns]
            self._low[variables], self._assayed[variables] = block.impute == "low", True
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
        for block in np.unique(columns.block[is_low]):
            values, own = X[rows], columns.block == block
            low[own & is_low] = low_values(values[_measured(values, own)].compress(own & is_low, axis=1))
        batches = None
        if self.batches is not None:
            filled = Adjustment(columns.block, low).apply(X, rows)
            batches = Batches.learn(filled, self.batches[rows], assayed)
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


def _measured(values: Floats, block: Mask) -> Mask:
    """The rows that have the block. That one lacks it whole says nothing about how much is there."""
    return np.asarray(((values == values) & block).any(axis=1))
