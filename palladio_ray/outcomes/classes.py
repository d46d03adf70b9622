"""What two classes and several have in common."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Mask, Values, shares
from palladio_ray.errors import InputError, examples
from palladio_ray.metrics import class_metrics
from palladio_ray.metrics.risks import risks
from palladio_ray.metrics.sets import TestSets
from palladio_ray.metrics.tables import REAL, TEXT, column, confusion_table, roc_table
from palladio_ray.outcomes.base import Outcome, Prediction

# As in cv.glmnet, no probability counts as less than this, so that one sample cannot decide the search.
LEAST_PROBABILITY = 1e-5


class Classes(Outcome):
    metrics, value_type = class_metrics.METRICS, TEXT
    loss, link = "deviance", "logit"
    risk_fields: ClassVar[tuple[pa.Field, ...]] = (
        column("risk", REAL, "`score` at the study's prevalence; null if shuffled, or not a probability"),
    )
    estimator_type, estimator_score = "classifier", "accuracy"

    def coded(self, read: Any) -> Floats:
        codes = {name: code for code, name in enumerate(self.classes)}
        if strange := sorted({name for name in read if name and name not in codes}):
            raise InputError(
                f"The labels have {examples(strange)}, but the model knows only {examples(codes)}. Spell the "
                "classes as in training, and leave the outcome empty for a sample of any other."
            )
        return np.array([codes.get(name, np.nan) for name in read], np.float64)

    @property
    def facts(self) -> dict[str, str]:
        counts = ", ".join(f"{name} {count:,}" for name, count in self.class_counts.items())
        return {"Classes": counts, "Positive": self.positive or ""}

    @property
    def headline(self) -> str:
        return "; positive class: ".join(filter(None, self.facts.values()))

    @property
    def labels(self) -> Ints:
        return np.asarray(self.values, np.int64)

    @property
    def columns(self) -> Floats:
        return np.eye(len(self.classes))[self.labels]

    @property
    def targets(self) -> Floats:
        """+1 where a sample is of an output's class, else -1."""
        return 2 * self.columns[:, -self.n_outputs :] - 1

    def balanced(self, inside: Mask) -> Floats:
        weights: Floats = inside / np.maximum(inside @ self.columns, 1)[:, self.labels]
        return weights

    def contrasts(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        classes = (weights * (self.values == code) for code in range(len(self.classes)))
        return [(members.sum(axis=1), shares(members)) for members in classes]

    def losses(self, outputs: Floats) -> Floats:
        losses: Floats = 2 * np.fmin(self._surprise(outputs), -math.log(LEAST_PROBABILITY))
        return losses

    @abstractmethod
    def _surprise(self, outputs: Floats) -> Any:
        """Less the logarithm of the probability that each sample's own class is given."""

    def estimator_prediction(self, fitted: Any, X: Floats) -> Prediction:
        """With probabilities if there are any, else decision values, else +1 for the predicted class."""
        predicted = np.asarray(fitted.predict(X.copy()), np.int64).reshape(len(X))
        if probabilities := hasattr(fitted, "predict_proba"):
            scores = np.asarray(fitted.predict_proba(X))[:, -self.n_outputs :]
        elif hasattr(fitted, "decision_function"):
            scores = np.asarray(fitted.decision_function(X)).reshape(len(X), -1)
        else:
            scores = type(self)(predicted, self.classes).targets
        return Prediction(predicted, scores.astype(np.float64), probabilities)

    def errors(self, sets: TestSets) -> Floats:
        return np.asarray(sets.actual != sets.predicted, np.float64)

    def named(self, values: Values) -> pa.Array:
        """Null where the codes are masked."""
        return pa.array(self.classes, TEXT).take(values.astype(np.int64))

    def risk_columns(self, predicted: Values, scores: Floats, offsets: Floats | None) -> dict[str, Any]:
        names = [field.name for field in self.risk_fields]
        if offsets is None:
            return dict.fromkeys(names)
        _, *columns = self.predicted_columns(predicted, risks(scores, offsets)).values()
        return dict(zip(names, columns, strict=True))

    def pooled_tables(self, predicted: Values, scores: Floats) -> dict[str, pa.Table]:
        return {
            "roc": roc_table(self.labels, scores, self.classes),
            "confusion": confusion_table(self.labels, predicted.astype(np.int64), self.classes),
        }
