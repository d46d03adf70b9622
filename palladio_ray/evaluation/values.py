"""An outcome's metrics, from arrays: a regression's, and those of any outcome without a page of its own."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats
from palladio_ray.evaluation.result import ABOUT, Evaluation
from palladio_ray.outcomes import Outcome, Prediction, Regression
from palladio_ray.report.evaluation import values_report


def evaluate_values(
    actual: Floats, predicted: Floats, names: Sequence[str], *, about: Mapping[str, Any] | None = None
) -> Evaluation:
    """`about` adds to the summary: see `ABOUT`."""
    prediction = Prediction(predicted, np.empty((len(actual), 0)), probabilities=False)
    return evaluate_metrics(Regression(actual), prediction, names, about or {})


def evaluate_metrics(
    actual: Outcome, prediction: Prediction, names: Sequence[str], about: Mapping[str, Any]
) -> Evaluation:
    sets = actual.test_sets(np.array([len(actual)]), prediction.predicted, prediction.scores)
    scores = {name: float(metric.compute(sets)[0]) for name, metric in actual.metrics.items()}
    summary = {
        **deepcopy(ABOUT),
        **about,
        "task": actual.task,
        "n_cases": len(actual),
        **{name: None if np.isnan(score) else score for name, score in scores.items()},
    }
    columns = {**actual.actual_columns(actual.values), "predicted": actual.named(prediction.predicted)}
    return Evaluation(
        summary,
        lambda: {"assignments": pa.table({"case": list(names), **columns})},
        partial(values_report, summary, actual, prediction.predicted.astype(np.float64)),
    )
