"""What each fit of a training set learns from its own rows: weights, fills, centres, scales and filters.

With K inner folds there are K + 1 fits. Fit k holds out fold k, and fit K, the refit, holds out nothing.
"""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, shares
from palladio_ray.compiled.lanes import BLOCK, padded
from palladio_ray.compiled.moments import CENTRE, FILL, SPREAD, read_only, weighted_moments
from palladio_ray.config.settings import Settings
from palladio_ray.preprocessing.filters import largest, merits
from palladio_ray.preprocessing.imputation import medians
from palladio_ray.training import Training


class Scaling:
    """Each array has a row for each fit.

    `inside` says which of `training.rows` a fit uses, and its `weights` on them sum to 1. `centre` and
    `spread` are each column's weighted mean and standard deviation, with the median for a missing value.
    `eligible` marks the covariates, and the features that vary and pass their block's filter.
    """

    def __init__(self, training: Training, settings: Settings) -> None:
        self.training = training
        self.scale = settings.preprocess.scale
        self.ties = settings.experiments.ties
        self.X = read_only(training.X)
        self.rows = np.array(training.rows, dtype=np.int64)
        self.n_features = training.columns.n_features
        self.penalty = np.ones(self.X.shape[1]) if training.penalty is None else training.penalty
        self.refit = int(training.folds.max()) + 1
        self.inside: Mask = training.folds != np.arange(self.refit + 1)[:, None]
        balanced = settings.model.class_weight == "balanced"
        self.weights = shares(training.outcome.balanced(self.inside) if balanced else self.inside)

        self.moments = np.empty((3, self.refit + 1, padded(self.X.shape[1], BLOCK)))
        self.complete = True  # until the centres show otherwise
        self.centre, self.spread = self._measure(self.weights, self.moments)
        incomplete = np.flatnonzero(np.isnan(self.centre[self.refit]))
        self.complete = not len(incomplete)
        if not self.complete:
            self.moments[FILL] = 0.0
            self.moments[FILL][:, incomplete] = medians(self.X, self.rows, self.inside, incomplete)
            self._measure(self.weights, self.moments)

        self.eligible: Mask = self.spread > 0
        rule, keep, block = settings.preprocess.filter, settings.preprocess.keep, training.columns.block
        if rule != "none" and keep < self.n_features:
            merit = merits(
                rule, training.outcome, self.inside, lambda w: self._measure(w, self.moments.copy())
            )
            for own in np.flatnonzero(np.bincount(block[training.columns.features]) > keep):
                members = np.flatnonzero(block == own)
                for eligible, ranked in zip(self.eligible, merit[:, members], strict=True):
                    eligible[members] &= largest(np.where(eligible[members], ranked, -1), keep)
        self.eligible[:, training.columns.covariates] = True

    def columns(self, fit: int) -> Ints:
        """The columns that a fit may use, ascending, so with the covariates last."""
        return np.flatnonzero(self.eligible[fit])

    def fill(self, fit: int, columns: Ints) -> Floats:
        """The median of the fit's rows, or 0 where they hold no value."""
        fill: Floats = medians(self.X, self.rows, self.inside[fit, None], columns)[0]
        return fill

    def shift(self, fit: int, columns: Ints) -> Floats:
        return np.zeros(len(columns)) if self.scale == "none" else self.centre[fit, columns]

    def divisor(self, fit: int, columns: Ints) -> Floats:
        spread = self.spread[fit, columns]
        return np.where((spread > 0) & (self.scale == "standardise"), spread, 1.0)

    def matrix(self, fit: int, rows: Ints, columns: Ints, X: Floats | None = None) -> Floats:
        """(x - shift) / divisor, with the fit's fill for a missing x. X is by default the training's."""
        values: Floats = (self.X if X is None else X)[rows[:, None], columns]
        missing = np.isnan(values)
        if len(gaps := np.flatnonzero(missing.any(axis=0))):
            values[:, gaps] = np.where(missing[:, gaps], self.fill(fit, columns[gaps]), values[:, gaps])
        values -= self.shift(fit, columns)
        values /= self.divisor(fit, columns)
        return values

    def _measure(self, weights: Floats, moments: Floats) -> tuple[Floats, Floats]:
        tile = np.empty((len(self.rows), BLOCK))
        weighted_moments(self.X, self.rows, weights, moments, not self.complete, tile)
        return moments[CENTRE, :, : self.X.shape[1]], moments[SPREAD, :, : self.X.shape[1]]
