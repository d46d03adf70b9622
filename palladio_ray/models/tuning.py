"""Choosing among a linear model's candidates, from their outputs on the held-out rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Mask
from palladio_ray.models.base import Search
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training

TIE = 1e-9
ALL = slice(None)


def choose(
    scaling: Scaling,
    grid: dict[str, Any],
    outputs: Floats,
    simplicity: Floats,
    scoring: str,
    losses: Callable[[Floats], Floats],
    tried: Mask | slice = ALL,
) -> Search:
    """The search whose best score wins; among ties, the first of the greatest `simplicity`.

    `outputs` is by candidate, training row and output. `scoring` names a metric, or else the model's own
    `losses`, which are by candidate and row. Candidates that were not `tried` have no outputs, and no score.
    """
    scores = np.full(len(simplicity), np.nan)
    scores[tried] = _scores(scaling, outputs, scoring, losses)
    ranked = _as_costs(scaling, scores, scoring)
    best = ranked.min()
    chosen = np.where(ranked <= best + TIE * abs(best), simplicity, -np.inf).argmax()
    return Search(grid, scores, int(chosen), scoring)


def costs(scaling: Scaling, outputs: Floats, scoring: str, losses: Callable[[Floats], Floats]) -> Floats:
    """The scores that `choose` would give, turned so that less is better."""
    return _as_costs(scaling, _scores(scaling, outputs, scoring, losses), scoring)


def _as_costs(scaling: Scaling, scores: Floats, scoring: str) -> Floats:
    metric = scaling.training.outcome.metrics.get(scoring)
    return np.fmin(-scores if metric and metric.larger_is_better else scores, np.inf)


def _scores(scaling: Scaling, outputs: Floats, scoring: str, losses: Callable[[Floats], Floats]) -> Floats:
    if scoring in scaling.training.outcome.metrics:
        return _held_out_scores(scaling.training, outputs, scoring)
    scores: Floats = (losses(outputs) * scaling.weights[scaling.refit]).sum(axis=1)
    return scores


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
