"""Choosing among a linear model's candidates, from their outputs on the held-out rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.models.base import Search
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training

TIE = 1e-9


def choose(
    scaling: Scaling,
    grid: dict[str, Any],
    outputs: Floats,
    simplicity: Floats,
    scoring: str,
    losses: Callable[[Floats], Floats],
) -> Search:
    """The search whose best score wins; among ties, the first of the greatest `simplicity`.

    `outputs` is by candidate, training row and output. `scoring` names a metric, or else the model's own
    `losses`, which are by candidate and row.
    """
    if metric := scaling.training.outcome.metrics.get(scoring):
        scores = _held_out_scores(scaling.training, outputs, scoring)
    else:
        scores = (losses(outputs) * scaling.weights[scaling.refit]).sum(axis=1)
    costs = np.where(np.isnan(scores), np.inf, -scores if metric and metric.larger_is_better else scores)
    best = costs.min()
    chosen = np.where(costs <= best + TIE * abs(best), simplicity, -np.inf).argmax()
    return Search(grid, scores, int(chosen), scoring)


def _held_out_scores(training: Training, outputs: Floats, metric: str) -> Floats:
    """Each candidate's mean over the folds where the metric is defined; if none, over the rows pooled."""
    order, candidates = np.argsort(training.folds, kind="stable"), len(outputs)
    actual = training.outcome[np.tile(order, candidates)]
    prediction = actual.prediction(outputs[:, order].reshape(-1, outputs.shape[-1]), "identity")
    for sizes in (np.unique_counts(training.folds).counts, np.array([len(order)])):
        sets = actual.test_sets(np.tile(sizes, candidates), prediction.predicted, prediction.scores)
        by_fold = actual.metrics[metric].compute(sets).reshape(candidates, -1)
        if not np.isnan(by_fold).all():
            break
    result: Floats = np.nansum(by_fold, axis=1) / (~np.isnan(by_fold)).sum(axis=1)
    return result
