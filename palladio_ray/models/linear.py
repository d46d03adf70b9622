"""A fitted linear model as plain arrays: what every built-in model returns, and a session stores."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.models.base import Search, Selection
from palladio_ray.outcomes import OUTCOMES, Link, Prediction

if TYPE_CHECKING:
    from palladio_ray.preprocessing.scaling import Scaling

_STORED = ("task", "link", "columns", "fill", "centre", "slopes", "intercept", "bounds")


@dataclass(frozen=True)
class Linear:
    """output = intercept + (x - centre) @ slopes over `columns`, with `fill` in place of a missing x.

    `slopes` and `intercept` have a column for each of the outcome's outputs.
    """

    task: str
    link: Link
    columns: Ints  # selected features, then the covariates
    fill: Floats
    centre: Floats
    slopes: Floats
    intercept: Floats
    bounds: tuple[float, float] | None = None  # of the output
    low: Floats | None = None  # the final model's `Adjustment.low`, which comes before `fill`

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        values = X[rows[:, None], self.columns]
        values = np.where(np.isnan(values), self.fill, values) - self.centre
        # einsum adds in a fixed order, so a sample's output does not depend on which others come with it.
        output = self.intercept + np.einsum("ij,jk->ik", values, self.slopes)
        return OUTCOMES[self.task].prediction(output.clip(*self.bounds) if self.bounds else output, self.link)

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_STORED, "low")}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Linear":
        task, link, columns, *numbers, bounds = map(stored.__getitem__, _STORED)
        fill, centre, slopes, intercept = map(np.array, numbers)
        slopes = slopes.reshape(len(columns), len(intercept))
        low = None if stored.get("low") is None else np.array(stored["low"], float)
        return cls(task, link, np.array(columns, np.int64), fill, centre, slopes, intercept, bounds, low)


@dataclass(frozen=True)
class LinearFit:
    linear: Linear
    selection: Selection
    search: Search
    warning: str | None = None

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        return self.linear.predict(X, rows)


def refitted(
    scaling: "Scaling", columns: Ints, coefficients: Floats, intercept: Floats, link: Link = "identity"
) -> tuple[Linear, Selection]:
    """The refit's model `intercept + scaling.matrix(...) @ coefficients`, for raw values.

    `columns` ascend, and all the features among them count as selected. `coefficients` has a row for each,
    and a column for each output.
    """
    fit, outcome = scaling.refit, scaling.training.outcome
    slopes = coefficients / scaling.divisor(fit, columns)[:, None]
    fill, shift = scaling.fill(fit, columns), scaling.shift(fit, columns)
    features = ~scaling.training.columns.is_covariate[columns]
    weights = slopes * scaling.spread[fit, columns, None]
    if not len(columns) and scaling.ties == "negative":
        intercept = outcome.undecided(intercept)
    linear = Linear(outcome.task, link, columns, fill, shift, slopes, intercept, outcome.bounds)
    return linear, Selection(columns[features], weights[features])
