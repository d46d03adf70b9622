"""Any model, behind what its training set taught without the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.models.base import Fit, Search, Selection
from palladio_ray.outcomes import Prediction
from palladio_ray.preprocessing.adjustment import Adjuster, Adjustment
from palladio_ray.training import Training


@dataclass(frozen=True)
class AdjustedFit:
    fit: Fit
    adjustment: Adjustment
    batches: Ints | None  # of the study's rows
    taken: Ints | slice  # the columns that the model has

    @property
    def selection(self) -> Selection | None:
        return self.fit.selection

    @property
    def search(self) -> Search:
        return self.fit.search

    @property
    def warning(self) -> str | None:
        return self.fit.warning

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        return self.fit.predict(
            self.adjustment.apply(X, rows, self.batches)[:, self.taken], np.arange(len(rows))
        )


def fit_adjusted(
    fit: Callable[[Training], Fit], training: Training, adjuster: Adjuster, *, curves: bool
) -> Fit:
    """Without `curves` a covariate is one column, since a user's estimator may count on its position."""
    if not adjuster.is_needed:
        return fit(training)
    adjustment = adjuster.learn(training.X, training.rows, training.columns)
    X = adjustment.apply(training.X, training.rows, adjuster.batches)
    taken: Ints | slice = slice(None)
    if adjuster.curves and not curves:
        taken = np.flatnonzero(np.append(np.ones(training.columns.n_features), ~adjuster.curves.curved))
    own = replace(
        training, X=np.ascontiguousarray(X[:, taken]), columns=training.columns[taken], rows=np.arange(len(X))
    )
    return AdjustedFit(fit(own), adjustment, adjuster.batches, taken)


def unadjusted(fit: Fit) -> tuple[Fit, Adjustment | None]:
    """The model's own fit, and what comes before it."""
    return (fit.fit, fit.adjustment) if isinstance(fit, AdjustedFit) else (fit, None)
