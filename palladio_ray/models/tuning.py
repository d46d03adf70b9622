"""Choosing among a linear model's candidates, from their outputs on the held-out rows."""

from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.metrics.metrics import METRICS
from palladio_ray.metrics.sets import TestSets
from palladio_ray.models.base import Search, Training

TIE = 1e-9


def signs(training: Training) -> Floats:
    """+1 where a row is of a class, else -1. It has a column for each class, or the positive one alone."""
    classes = np.arange(int(training.task == "binary"), training.n_classes)
    return np.where(training.y[:, None] == classes, 1.0, -1.0)


def choose(scoring: str, grid: dict[str, Any], scores: Floats, simplicity: Floats) -> Search:
    """The search whose best score wins; among ties, the first of the greatest `simplicity`."""
    larger_is_better = any(m[scoring].larger_is_better for m in METRICS.values() if scoring in m)
    costs = np.where(np.isnan(scores), np.inf, -scores if larger_is_better else scores)
    best = costs.min()
    chosen = np.where(costs <= best + TIE * abs(best), simplicity, -np.inf).argmax()
    return Search(grid, scores, int(chosen), scoring)


def held_out_scores(training: Training, outputs: Floats, metric: str) -> Floats:
    """Each candidate's mean over the folds where the metric is defined; if none, over the rows pooled.

    `outputs` is by candidate, training row and class.
    """
    order, candidates = np.argsort(training.folds, kind="stable"), len(outputs)
    scores = outputs[:, order].reshape(-1, outputs.shape[-1])
    if training.task == "regression":
        predicted, scores = scores[:, 0], scores[:, :0]
    elif training.task == "binary":
        predicted = (scores[:, 0] >= 0).astype(np.int64)
    else:
        predicted = scores.argmax(axis=1)
    actual: Any = np.tile(training.y[order], candidates)
    for sizes in (np.unique_counts(training.folds).counts, np.array([len(order)])):
        sets = TestSets(np.tile(sizes, candidates), actual, predicted, scores, training.n_classes)
        by_fold = METRICS[training.task][metric].compute(sets).reshape(candidates, -1)
        if not np.isnan(by_fold).all():
            break
    result: Floats = np.nansum(by_fold, axis=1) / (~np.isnan(by_fold)).sum(axis=1)
    return result
