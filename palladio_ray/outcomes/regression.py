"""A number for each sample."""

import numpy as np

from palladio_ray.arrays import Floats, standardised
from palladio_ray.metrics import value_metrics
from palladio_ray.metrics.tables import REAL
from palladio_ray.outcomes.base import Link, Outcome, Prediction


class Regression(Outcome):
    task, metrics, value_type, least_tested = "regression", value_metrics.METRICS, REAL, 2
    loss, link, family = "squared_error", "identity", "linear"
    estimator_type, estimator_score = "regressor", "r2"

    @property
    def facts(self) -> dict[str, str]:
        return {"Range": f"{self.values.min():g} to {self.values.max():g}"}

    @property
    def quantities(self) -> list[Floats]:
        return [self.values.astype(np.float64)]

    @property
    def columns(self) -> Floats:
        return self.values[:, None].astype(np.float64)

    @property
    def bounds(self) -> tuple[float, float]:
        """The range, widened on each side by its own width.

        One test value hundreds of standard deviations out would otherwise decide a whole session's mean R².
        """
        low, high = float(self.values.min()), float(self.values.max())
        return 2 * low - high, 2 * high - low

    def contrasts(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        # Under weights w (1 + z), for the standardised outcome z, a mean moves by its covariance with z.
        return [(np.ones(len(weights)), weights * (1 + standardised(self.values, weights)[0]))]

    def losses(self, outputs: Floats) -> Floats:
        return (outputs[..., 0] - self.values) ** 2

    @classmethod
    def prediction(cls, output: Floats, link: Link) -> Prediction:
        return Prediction(output[:, 0], output[:, :0], probabilities=False)
