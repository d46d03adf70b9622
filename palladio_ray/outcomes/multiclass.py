"""More than two classes. A model has an output for each."""

from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.metrics.tables import REAL, TEXT, column
from palladio_ray.outcomes.base import Link, Prediction
from palladio_ray.outcomes.classes import Classes


class Multiclass(Classes):
    task, family = "multiclass", "multinomial logistic"
    predicted_fields = (
        column("probabilities", pa.map_(TEXT, REAL), "Each class's probability, else decision value"),
    )
    risk_fields = (*Classes.risk_fields, column("risks", pa.map_(TEXT, REAL), "Each class's risk, likewise"))
    output_fields = (column("state", TEXT, "The class whose weight this is"),)
    effect_fields = (
        column("away_from", TEXT, "The class that low values point to, if that is its larger effect"),
    )

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def _surprise(self, outputs: Floats) -> Any:
        own = outputs[:, np.arange(len(self)), self.labels, None]
        return np.log(np.exp(outputs - own).sum(axis=-1))

    @staticmethod
    def rankable(outputs: Floats) -> Floats:
        """Log-probabilities."""
        logarithms: Floats = outputs - np.logaddexp.reduce(outputs, axis=-1, keepdims=True)
        return logarithms

    @classmethod
    def prediction(cls, output: Floats, link: Link) -> Prediction:
        if logit := link == "logit":
            output = np.exp(cls.rankable(output))
        return Prediction(output.argmax(axis=1), output, logit)

    def predicted_columns(self, predicted: Values, scores: Floats) -> dict[str, Any]:
        n, width = scores.shape
        keys = self.named(np.tile(np.arange(width), n))
        return {
            "predicted": self.named(predicted),
            "score": scores[np.arange(n), predicted.astype(np.int64)],
            "probabilities": pa.MapArray.from_arrays(np.arange(n + 1) * width, keys, scores.ravel()),
        }

    def output_columns(self, outputs: Ints) -> dict[str, Any]:
        return {"state": self.named(outputs)}

    def effect_columns(self, weights: Floats) -> dict[str, Any]:
        """Each feature's largest effect: it is high in one class, or it is low in one."""
        most, least = weights.max(axis=1), weights.min(axis=1)
        rules_out = -least > np.maximum(most, 0)
        return {
            "mean_weight": np.where(rules_out, least, most),
            "toward": self.named(np.ma.array(weights.argmax(axis=1), mask=rules_out | ~(most > 0))),
            "away_from": self.named(np.ma.array(weights.argmin(axis=1), mask=~rules_out)),
        }
