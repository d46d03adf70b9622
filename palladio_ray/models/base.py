"""What a model returns, given a `Training`. Nothing else knows which model ran."""

from dataclasses import dataclass
from typing import Any, Protocol

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config.model import ModelSettings
from palladio_ray.outcomes import Outcome, Prediction
from palladio_ray.training import Training


@dataclass(frozen=True)
class Selection:
    """The feature columns that a fit uses, ascending, without the covariates.

    `weights` is per standard deviation, a row for each column. It has a column for each class when the task
    is multiclass, else one, signed toward the positive class; NaN where the model has no weights.
    """

    columns: Ints
    weights: Floats


@dataclass(frozen=True)
class Search:
    """The inner cross-validation: each candidate's parameters and score, and the one chosen."""

    grid: dict[str, Any]  # name to an array or list of JSON values, one for each candidate
    scores: Floats
    chosen: int
    scoring: str  # "deviance", "squared_error" or a metric's name


class Fit(Protocol):
    """A model refitted on its whole training set, at the chosen parameters."""

    @property
    def selection(self) -> Selection | None:
        """None for a model that selects nothing out."""

    @property
    def search(self) -> Search: ...

    @property
    def warning(self) -> str | None:
        """Why this fit, or one in its search, is in doubt: it did not converge, say."""

    def predict(self, X: Floats, rows: Ints) -> Prediction: ...


class Model(Protocol):
    """Built from the settings. It owns its whole inner search, and keeps nothing from one fit to the next."""

    @property
    def selects(self) -> bool:
        """Whether its fits have a selection."""

    def fit(self, training: Training) -> Fit: ...

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        """For the Methods paragraph: what follows "The model was"."""
