"""How a predicted number is drawn and worded."""

from typing import TYPE_CHECKING, Any

import numpy as np

from palladio_ray.report.results import Heading, Results, Wording, numbers
from palladio_ray.wording import count, number, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RegressionResults(Results):
    sample_headings = Heading("actual", "Actual", "exact"), Heading("error", "Mean absolute error", "number")

    @property
    def own_figures(self) -> tuple[str, ...]:
        return "predicted_actual", "residuals"

    @property
    def wording(self) -> Wording:
        return Wording(
            metric=self.metric_label,
            output="prediction",
            values=f", against {shorten(self.summary['target'])}",
            worst="Worst predicted",
            wrong="always far off",
            built_in="Predictions were clipped to the range of the training outcomes, widened on each side "
            "by its own width.",
        )

    def draw(self, name: str) -> "Figure":
        from palladio_ray.report import prediction_figures

        # A dot for each prediction would look like thousands of samples, in streaks.
        samples = self.predictions.group_by("sample", use_threads=False).aggregate(
            [("actual", "min"), *(("predicted", how) for how in ("mean", "min", "max"))]
        )
        actual, mean, low, high = (
            numbers(samples[own])
            for own in ("actual_min", "predicted_mean", "predicted_min", "predicted_max")
        )
        if name == "residuals":
            return prediction_figures.residuals(actual, mean, self.summary["target"], self.pooled)
        return prediction_figures.predicted_actual(
            actual, mean, self.summary["target"], self.pooled, (low, high)
        )

    def directions(self, features: dict[str, list[Any]]) -> list[Any]:
        return [
            f"a {'higher' if weight > 0 else 'lower'} outcome" if weight and np.isfinite(weight) else None
            for weight in features["mean_weight"]
        ]

    @staticmethod
    def evaluated(summary: dict[str, Any]) -> list[str]:
        cases = count(summary["n_cases"], summary["unit"])
        return [f"Over {cases}, R² is {number(summary['r2'])} and the mean error {number(summary['mae'])}."]
