"""Two classes: the negative one, then the positive one. A model has one output, for the positive class."""

from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Values
from palladio_ray.outcomes.base import Link, Prediction
from palladio_ray.outcomes.classes import Classes


class Binary(Classes):
    task, family = "binary", "logistic"

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def mirrored(self) -> Values:
        return 1 - self.values

    def _surprise(self, outputs: Floats) -> Any:
        return np.log1p(np.exp(outputs[..., 0] * (1 - 2 * self.values)))

    @classmethod
    def prediction(cls, output: Floats, link: Link) -> Prediction:
        if logit := link == "logit":
            output = np.exp(output - np.logaddexp(0, output))
        # From the scores as stored, so that a threshold of 0.5 on them gives these very classes.
        return Prediction((output[:, 0] >= 0.5 * logit).astype(np.int64), output, logit)

    def undecided(self, intercept: Floats) -> Floats:
        """Even odds reach the threshold, and would call everyone positive. These fall a hair short of it."""
        return np.where(np.abs(intercept) < 1e-6, -1e-9, intercept)

    def predicted_columns(self, predicted: Values, scores: Floats) -> dict[str, Any]:
        return {"predicted": self.named(predicted), "score": scores[:, 0]}

    def effect_columns(self, weights: Floats) -> dict[str, Any]:
        weight = weights[:, 0]
        toward = np.ma.array(weight > 0, np.int64, mask=~(np.abs(weight) > 0))
        return {"mean_weight": weight, "toward": self.named(toward)}
