"""Metrics of predicted values."""

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.metrics.metric import Metric
from palladio_ray.metrics.sets import TestSets, ratio


def rmse(sets: TestSets) -> Floats:
    return np.sqrt(sets.mean((sets.actual - sets.predicted) ** 2))


def mae(sets: TestSets) -> Floats:
    return sets.mean(np.abs(sets.actual - sets.predicted))


def r2(sets: TestSets) -> Floats:
    # Measured from a case of the same set, so that a constant outcome has a variance of exactly zero.
    shifted = sets.actual - sets.actual[(np.cumsum(sets.sizes) - sets.sizes)[sets.owner]]
    variance = sets.mean((shifted - sets.mean(shifted)[sets.owner]) ** 2)
    return 1 - ratio(rmse(sets) ** 2, variance)


METRICS = {
    "r2": Metric("R²", r2, limits=(-np.inf, 1), needs_pooling=True),
    "rmse": Metric("Root mean squared error", rmse, larger_is_better=False, limits=(0, np.inf)),
    "mae": Metric("Mean absolute error", mae, larger_is_better=False, limits=(0, np.inf)),
}
