"""A fitted linear model as plain arrays: what every built-in model returns, and a session stores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.dataset import Task
from palladio_ray.models.base import Prediction, Search, Selection

Link = Literal["logit", "identity"]


@dataclass(frozen=True)
class Linear:
    """output = intercept + (x - centre) @ slopes over `columns`, with `fill` in place of a missing x.

    `slopes` and `intercept` have a column for each class when the task is multiclass, else one.
    """

    task: Task
    link: Link
    columns: Ints  # selected features, then the covariates
    fill: Floats
    centre: Floats
    slopes: Floats
    intercept: Floats
    bounds: tuple[float, float] | None = None  # of a regression's predictions

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        values = X[rows[:, None], self.columns]
        values = np.where(np.isnan(values), self.fill, values) - self.centre
        # einsum adds in a fixed order, so a sample's output does not depend on which others come with it.
        output = self.intercept + np.einsum("ij,jk->ik", values, self.slopes)
        if self.task == "regression":
            values = output[:, 0].clip(*self.bounds) if self.bounds else output[:, 0]
            return Prediction(values, output[:, :0], probabilities=False)
        binary, logit = self.task == "binary", self.link == "logit"
        if logit:
            normaliser = np.logaddexp(0, output) if binary else np.logaddexp.reduce(output, axis=1)[:, None]
            output = np.exp(output - normaliser)
        # From the scores as stored, so that a threshold of 0.5 on them gives these very classes.
        predicted = (output[:, 0] >= 0.5 * logit).astype(np.int64) if binary else output.argmax(axis=1)
        return Prediction(predicted, output, probabilities=logit)


def plausible_range(y: Values) -> tuple[float, float]:
    """The training outcomes' range, widened on each side by its own width.

    One test value hundreds of standard deviations out would otherwise decide a whole session's mean R².
    """
    low, high = float(y.min()), float(y.max())
    return 2 * low - high, 2 * high - low


@dataclass(frozen=True)
class LinearFit:
    linear: Linear
    selection: Selection
    search: Search
    warning: str | None = None

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        return self.linear.predict(X, rows)
