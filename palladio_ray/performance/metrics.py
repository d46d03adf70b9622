"""Scores of many test sets at once. A score that is undefined for a set is NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palladio_ray.dataset import Floats, Ints, Outcome, Task


@dataclass(frozen=True)
class TestSets:
    """Cases of several test sets, end to end; `sizes` says how many each set has.

    Classes are codes, and 1 is the positive one of two. `scores` has a row for each case, and a column for
    each class, or the positive class's alone.
    """

    __test__ = False

    sizes: Ints
    actual: Outcome
    predicted: Outcome
    scores: Floats
    n_classes: int

    @cached_property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def confusion(self) -> Floats:
        """Counts by set, actual class and predicted class."""
        k = self.n_classes
        cells = ((self.owner * k + self.actual) * k + self.predicted).astype(np.int64)
        return np.bincount(cells, minlength=len(self.sizes) * k * k).reshape(-1, k, k).astype(np.float64)

    @property
    def hits(self) -> Floats:
        return self.confusion.diagonal(axis1=1, axis2=2)

    def mean(self, values: Outcome) -> Floats:
        return _ratio(np.bincount(self.owner, values, len(self.sizes)), self.sizes)


@dataclass(frozen=True)
class Metric:
    label: str
    compute: Callable[[TestSets], Floats]
    larger_is_better: bool = True


def _ratio(top: Outcome, bottom: Outcome, otherwise: float = np.nan) -> Floats:
    result: Floats = np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)
    return result


def _mean_of_defined(by_class: Floats) -> Floats:
    return _ratio(np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1))


def _positive_or_macro(sets: TestSets, top: Floats, bottom: Floats) -> Floats:
    """As scikit-learn with zero_division=0: the positive class's, or the mean over the classes that occur."""
    by_class = _ratio(top, bottom, 0.0)
    if sets.n_classes == 2:
        return by_class[:, 1]
    occurs = sets.confusion.sum(axis=1) + sets.confusion.sum(axis=2) > 0
    return _mean_of_defined(np.where(occurs, by_class, np.nan))


def _balanced_accuracy(sets: TestSets) -> Floats:
    return _mean_of_defined(_ratio(sets.hits, sets.confusion.sum(axis=2)))


def _accuracy(sets: TestSets) -> Floats:
    return _ratio(sets.hits.sum(axis=1), sets.sizes)


def _precision(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, sets.hits, sets.confusion.sum(axis=1))


def _recall(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, sets.hits, sets.confusion.sum(axis=2))


def _f1(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, 2 * sets.hits, sets.confusion.sum(axis=1) + sets.confusion.sum(axis=2))


def _mcc(sets: TestSets) -> Floats:
    actual, predicted, n = sets.confusion.sum(axis=2), sets.confusion.sum(axis=1), sets.sizes
    covariance = sets.hits.sum(axis=1) * n - (actual * predicted).sum(axis=1)
    variances = (n**2 - (actual**2).sum(axis=1)) * (n**2 - (predicted**2).sum(axis=1))
    return _ratio(covariance, np.sqrt(variances), 0.0)


def _auc(sets: TestSets) -> Floats:
    """Each class against the rest, from the rank sum of its cases (Mann-Whitney), then the mean."""
    states = range(sets.n_classes - sets.scores.shape[1], sets.n_classes)
    first_of_set = np.repeat(np.cumsum(sets.sizes) - sets.sizes, sets.sizes)
    by_class = []
    for state, score in zip(states, sets.scores.T, strict=True):
        order = np.lexsort((score, sets.owner))
        starts = np.flatnonzero(np.diff(score[order], prepend=np.nan) != 0)
        starts = np.union1d(starts, first_of_set)
        ties = np.diff(starts, append=len(order))
        rank = np.repeat(starts + (ties + 1) / 2, ties) - first_of_set
        positives = sets.confusion[:, state].sum(axis=1)
        rank_sum = np.bincount(sets.owner, rank * (sets.actual[order] == state), len(sets.sizes))
        by_class.append(
            _ratio(rank_sum - positives * (positives + 1) / 2, positives * (sets.sizes - positives))
        )
    return _mean_of_defined(np.column_stack(by_class))


def _rmse(sets: TestSets) -> Floats:
    return np.sqrt(sets.mean((sets.actual - sets.predicted) ** 2))


def _mae(sets: TestSets) -> Floats:
    return sets.mean(np.abs(sets.actual - sets.predicted))


def _r2(sets: TestSets) -> Floats:
    # Measured from a case of the same set, so that a constant outcome has a variance of exactly zero.
    shifted = sets.actual - sets.actual[(np.cumsum(sets.sizes) - sets.sizes)[sets.owner]]
    variance = sets.mean((shifted - sets.mean(shifted)[sets.owner]) ** 2)
    return 1 - _ratio(_rmse(sets) ** 2, variance)


# The first of each is the task's main metric.
_CLASSIFICATION = {
    "balanced_accuracy": Metric("Balanced accuracy", _balanced_accuracy),
    "accuracy": Metric("Accuracy", _accuracy),
    "precision": Metric("Precision", _precision),
    "recall": Metric("Recall", _recall),
    "f1": Metric("F1", _f1),
    "mcc": Metric("Matthews correlation", _mcc),
    "auc": Metric("AUC", _auc),
}
_REGRESSION = {
    "r2": Metric("R²", _r2),
    "rmse": Metric("Root mean squared error", _rmse, larger_is_better=False),
    "mae": Metric("Mean absolute error", _mae, larger_is_better=False),
}
METRICS: dict[Task, dict[str, Metric]] = {
    "binary": _CLASSIFICATION,
    "multiclass": _CLASSIFICATION,
    "regression": _REGRESSION,
}
