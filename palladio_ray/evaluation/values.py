"""A regression's performance, from arrays."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats
from palladio_ray.evaluation.result import ABOUT, Evaluation
from palladio_ray.metrics.sets import TestSets
from palladio_ray.metrics.value_metrics import METRICS
from palladio_ray.report.evaluation import values_report


def evaluate_values(
    actual: Floats, predicted: Floats, names: Sequence[str], *, about: Mapping[str, Any] | None = None
) -> Evaluation:
    """`about` adds to the summary: see `ABOUT`."""
    sets = TestSets(np.array([len(actual)]), actual, predicted, np.empty((len(actual), 0)), 0)
    scores = {name: float(metric.compute(sets)[0]) for name, metric in METRICS.items()}
    summary = {
        **deepcopy(ABOUT),
        **(about or {}),
        "task": "regression",
        "n_cases": len(actual),
        **{name: None if np.isnan(score) else score for name, score in scores.items()},
    }
    return Evaluation(
        summary,
        lambda: {"assignments": pa.table({"case": list(names), "actual": actual, "predicted": predicted})},
        partial(values_report, summary, actual, predicted),
    )
