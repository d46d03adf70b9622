"""A model's predictions against known outcomes, of any type."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.evaluation.classes import evaluate_classes
from palladio_ray.evaluation.result import Evaluation
from palladio_ray.evaluation.survival import evaluate_survival
from palladio_ray.evaluation.values import evaluate_metrics
from palladio_ray.metrics.cases import Cases
from palladio_ray.outcomes import Outcome, Prediction, Survival
from palladio_ray.outcomes.classes import Classes


@dataclass(frozen=True)
class Judged:
    names: Sequence[str]
    prediction: Prediction
    about: Mapping[str, Any]
    independent: bool  # whether the samples are
    risk_offsets: Floats | None  # of classes, for each sample
    times: Floats  # of the chances of survival, which are the prediction's `scores`


@singledispatch
def evaluate_predictions(actual: Outcome, judged: Judged) -> Evaluation:
    """Any outcome has its metrics. Those below have more."""
    return evaluate_metrics(actual, judged.prediction, judged.names, judged.about)


@evaluate_predictions.register
def _classes(actual: Classes, judged: Judged) -> Evaluation:
    own = judged.prediction
    cases = Cases(actual.classes, actual.labels, own.scores, own.probabilities, judged.risk_offsets)
    predicted = own.predicted.astype(np.int64)
    return evaluate_classes(
        cases, judged.names, predicted=predicted, independent=judged.independent, about=judged.about
    )


@evaluate_predictions.register
def _survival(actual: Survival, judged: Judged) -> Evaluation:
    risks, chances = judged.prediction.predicted.astype(np.float64), judged.prediction.scores
    return evaluate_survival(actual, risks, judged.names, judged.times, chances, judged.about)
