"""What each fit of a training set learns from its own rows: weights, fills, centres, scales and filters.

With K inner folds there are K + 1 fits. Fit k holds out fold k, and fit K, the refit, holds out nothing.
"""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.compiled.lanes import BLOCK, padded
from palladio_ray.compiled.moments import CENTRE, FILL, SPREAD, read_only, weighted_moments
from palladio_ray.config.settings import Settings
from palladio_ray.models.base import Selection, Training
from palladio_ray.models.linear import Linear, Link, plausible_range

CELLS_AT_ONCE = 2**17  # medians copy this much of the matrix at a time


class Scaling:
    """Each array has a row for each fit.

    `inside` says which of `training.rows` a fit uses, and its `weights` on them sum to 1. `centre` and
    `spread` are each column's weighted mean and standard deviation, with the median for a missing value.
    `eligible` marks the covariates, and the features that vary and pass the filter.
    """

    def __init__(self, training: Training, settings: Settings) -> None:
        self.training = training
        self.scale = settings.preprocess.scale
        self.X = read_only(training.X)
        self.rows = np.array(training.rows, dtype=np.int64)
        self.n_features = self.X.shape[1] - training.n_covariates
        self.refit = int(training.folds.max()) + 1
        self.inside: Mask = training.folds != np.arange(self.refit + 1)[:, None]
        self.weights = _shares(self.inside)
        if training.task != "regression" and settings.model.class_weight == "balanced":
            codes = np.asarray(training.y, dtype=np.int64)
            class_sizes = self.inside @ np.eye(training.n_classes)[codes]
            self.weights = _shares(self.inside / np.maximum(class_sizes, 1)[:, codes])

        self.moments = np.empty((3, self.refit + 1, padded(self.X.shape[1], BLOCK)))
        self.complete = True  # until the centres show otherwise
        self.centre, self.spread = self._measure(self.weights, self.moments)
        incomplete = np.flatnonzero(np.isnan(self.centre[self.refit]))
        self.complete = not len(incomplete)
        if not self.complete:
            self.moments[FILL] = 0.0
            self.moments[FILL][:, incomplete] = self._medians(self.inside, incomplete)
            self._measure(self.weights, self.moments)

        self.eligible: Mask = self.spread > 0
        if settings.preprocess.filter != "none" and settings.preprocess.keep < self.n_features:
            merits = self._merits(settings.preprocess.filter == "univariate")
            for eligible, merit in zip(self.eligible[:, : self.n_features], merits, strict=True):
                eligible &= largest(
                    np.where(eligible, merit[: self.n_features], -1), settings.preprocess.keep
                )
        self.eligible[:, self.n_features :] = True

    def columns(self, fit: int) -> Ints:
        """The columns that a fit may use, ascending, so with the covariates last."""
        return np.flatnonzero(self.eligible[fit])

    def fill(self, fit: int, columns: Ints) -> Floats:
        """The median of the fit's rows, or 0 where they hold no value."""
        fill: Floats = self._medians(self.inside[fit, None], columns)[0]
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

    def linear(
        self, fit: int, columns: Ints, coefficients: Floats, intercept: Floats, link: Link
    ) -> tuple[Linear, Selection]:
        """The model `intercept + matrix(fit, rows, columns) @ coefficients`, for raw values.

        `columns` ascend, and all the features among them count as selected. `coefficients` has a row for
        each, and a column for each output.
        """
        slopes = coefficients / self.divisor(fit, columns)[:, None]
        fill, shift = self.fill(fit, columns), self.shift(fit, columns)
        features = columns < self.n_features
        weights = slopes * self.spread[fit, columns, None]
        task = self.training.task
        bounds = plausible_range(self.training.y) if task == "regression" else None
        linear = Linear(task, link, columns, fill, shift, slopes, intercept, bounds)
        return linear, Selection(columns[features], weights[features])

    def _measure(self, weights: Floats, moments: Floats) -> tuple[Floats, Floats]:
        tile = np.empty((len(self.rows), BLOCK))
        weighted_moments(self.X, self.rows, weights, moments, not self.complete, tile)
        return moments[CENTRE, :, : self.X.shape[1]], moments[SPREAD, :, : self.X.shape[1]]

    def _medians(self, inside: Mask, columns: Ints) -> Floats:
        medians = np.zeros((len(inside), len(columns)))
        step = CELLS_AT_ONCE // len(self.rows) + 1
        for start in range(0, len(columns), step):
            values = self.X[self.rows, columns[start : start + step, None]]
            each = np.arange(len(values))
            for median, used in zip(medians, inside, strict=True):
                if used.any():
                    ordered = values.compress(used, axis=1)
                    ordered.sort()  # NaN goes last
                    count = (ordered == ordered).sum(axis=1)
                    middle = ordered[each, (count - 1) // 2] / 2 + ordered[each, count // 2] / 2
                    median[start : start + step] = np.where(count > 0, middle, 0.0)
        return medians

    def _merits(self, univariate: bool) -> Floats:
        """Each column's standard deviation, or the share of its variance that the outcome explains.

        That share is the squared correlation, and ranks columns as ANOVA's F does. Rows count equally here.
        """
        equal, y = _shares(self.inside), self.training.y
        centre, spread = self._measure(equal, self.moments.copy())
        if not univariate:
            return spread
        if self.training.task == "regression":
            # Under weights w (1 + z), for the standardised outcome z, a mean moves by its covariance with z.
            parts = [(np.ones(len(equal)), equal * (1 + standardised(y, equal)[0]))]
        else:
            classes = [equal * (y == c) for c in range(self.training.n_classes)]
            parts = [(members.sum(axis=1), _shares(members)) for members in classes]
        explained, moments = np.zeros_like(centre), self.moments.copy()
        for share, weights in parts:
            moved = self._measure(weights, moments)[0] - centre
            moved = np.divide(
                moved, spread, out=np.zeros_like(moved), where=(spread > 0) & (share > 0)[:, None]
            )
            explained += share[:, None] * moved**2
        return explained


def standardised(y: Floats | Ints, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each fit: (y - mean) / deviation on its rows and 0 on others, the mean, and the deviation or 1."""
    origin = y[weights.argmax(axis=1)]
    mean = origin + (weights * (y - origin[:, None])).sum(axis=1)
    offsets = np.where(weights > 0, y - mean[:, None], 0.0)
    deviation = np.hypot.reduce(np.sqrt(weights) * offsets, axis=1, initial=0.0)
    deviation[deviation == 0] = 1.0
    return offsets / deviation[:, None], mean, deviation


def _shares(amounts: Floats | Mask) -> Floats:
    totals = amounts.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(amounts / np.where(totals > 0, totals, 1))


def largest(merit: Floats, keep: int) -> Mask:
    """The `keep` largest; among equals, the first."""
    bar = np.partition(merit, -keep)[-keep]
    best: Mask = merit > bar
    best[np.flatnonzero(merit == bar)[: keep - best.sum()]] = True
    return best
