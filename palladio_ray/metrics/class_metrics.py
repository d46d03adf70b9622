"""Metrics of predicted classes."""

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.metrics.metric import Metric
from palladio_ray.metrics.sets import TestSets, ratio


def _mean_of_defined(by_class: Floats) -> Floats:
    return ratio(np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1))


def _positive_or_macro(sets: TestSets, top: Floats, bottom: Floats) -> Floats:
    """As scikit-learn with zero_division=0: the positive class's, or the mean over the classes that occur."""
    by_class = ratio(top, bottom, 0.0)
    if sets.n_classes == 2:
        return by_class[:, 1]
    occurs = sets.confusion.sum(axis=1) + sets.confusion.sum(axis=2) > 0
    return _mean_of_defined(np.where(occurs, by_class, np.nan))


def balanced_accuracy(sets: TestSets) -> Floats:
    return _mean_of_defined(ratio(sets.hits, sets.confusion.sum(axis=2)))


def accuracy(sets: TestSets) -> Floats:
    return ratio(sets.hits.sum(axis=1), sets.sizes)


def precision(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, sets.hits, sets.confusion.sum(axis=1))


def recall(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, sets.hits, sets.confusion.sum(axis=2))


def f1(sets: TestSets) -> Floats:
    return _positive_or_macro(sets, 2 * sets.hits, sets.confusion.sum(axis=1) + sets.confusion.sum(axis=2))


def mcc(sets: TestSets) -> Floats:
    actual, predicted, n = sets.confusion.sum(axis=2), sets.confusion.sum(axis=1), sets.sizes
    covariance = sets.hits.sum(axis=1) * n - (actual * predicted).sum(axis=1)
    variances = (n**2 - (actual**2).sum(axis=1)) * (n**2 - (predicted**2).sum(axis=1))
    return ratio(covariance, np.sqrt(variances), 0.0)


def auc(sets: TestSets) -> Floats:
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
            ratio(rank_sum - positives * (positives + 1) / 2, positives * (sets.sizes - positives))
        )
    return _mean_of_defined(np.column_stack(by_class))


METRICS = {
    "balanced_accuracy": Metric("Balanced accuracy", balanced_accuracy, basis="counts", has_floor=True),
    "accuracy": Metric("Accuracy", accuracy, basis="counts"),
    "precision": Metric("Precision", precision, basis="counts"),
    "recall": Metric("Recall", recall, basis="counts"),
    "f1": Metric("F1", f1, basis="counts"),
    "mcc": Metric("Matthews correlation", mcc, basis="counts", has_floor=True, limits=(-1, 1)),
    "auc": Metric("AUC", auc, basis="ranks", has_floor=True),
}
