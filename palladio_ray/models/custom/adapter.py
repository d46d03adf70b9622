"""Any scikit-learn estimator, pipeline or search as a model."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import Settings
from palladio_ray.config.model import ModelSettings
from palladio_ray.errors import InputError
from palladio_ray.models.base import Search, Selection
from palladio_ray.models.custom import structure
from palladio_ray.models.custom.code import CustomCode
from palladio_ray.models.custom.prepared import Prepared, SharedTraining
from palladio_ray.models.custom.searching import run_search, search_inside
from palladio_ray.models.custom.template import checked_template
from palladio_ray.models.custom.tracing import Use, trace
from palladio_ray.outcomes import Outcome, Prediction
from palladio_ray.training import Training
from palladio_ray.wording import shorten


class Adapter:
    keys = ("estimator", "file", "function", "params", "grid")

    def __init__(self, settings: Settings, outcome: type[Outcome], custom: CustomCode) -> None:
        self.settings = settings
        with _contained(settings.seed % 2**32):
            self.template = checked_template(custom.load(settings.model), settings, outcome)
            self.selects = structure.selects(self.template) or settings.preprocess.filter != "none"
            self.may_select = not self.selects and any(
                map(structure.is_foreign, structure.components(self.template))
            )
            self.imputes = not structure.takes_missing(self.template)

    def fit(self, training: Training) -> "AdaptedFit":
        shared = SharedTraining(training, self.settings, self.imputes)
        with _contained(shared.seed) as caught:
            estimator = clone(self.template)
            if structure.is_search(estimator):
                prepared, search = run_search(estimator, shared, self.settings.cv.scoring)
            else:
                prepared = Prepared(estimator, shared).fit(shared.positions, training.outcome.for_estimators)
                search = search_inside(prepared.fitted, training)
        doubts = [warning.message for warning in caught if issubclass(warning.category, ConvergenceWarning)]
        warning = str(doubts[0]).strip().splitlines()[0] if doubts else None
        fit = AdaptedFit(prepared, None if self.may_select else self.selects, search, warning)
        if training.columns.n_covariates:
            fit.check_covariates()
        return fit

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        estimator = f" ({shorten(model.estimator, 120)})" if model.estimator else ""
        return f"a scikit-learn estimator supplied by the user{estimator}"


@dataclass(frozen=True)
class AdaptedFit:
    prepared: Prepared
    selects: bool | None  # None where only the fit can tell
    search: Search
    warning: str | None

    @cached_property
    def selection(self) -> Selection | None:
        if self.selects is False:
            return None
        shared, use, columns = self.prepared.shared, self._use, self.prepared.preparation.columns
        filtered = shared.settings.preprocess.filter != "none"
        if not (filtered or (self.selects if use.selects is None else use.selects)):
            return None
        chosen = use.used & ~shared.training.columns.is_covariate[columns]
        return Selection(columns[chosen], use.weights[chosen])

    def check_covariates(self) -> None:
        count = self.prepared.shared.training.columns.n_covariates
        varies = np.fmax.reduce(values := self._values[:, -count:]) > np.fmin.reduce(values)
        if (varies & ~self._use.used[-count:]).any():
            raise InputError(
                "The estimator leaves a covariate out. The covariates are its last columns: pass them "
                f"through, as slice(-{count}, None) in a ColumnTransformer, or remove data.covariates."
            )

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        with _contained(self.prepared.shared.seed):
            return self.prepared.prediction(self.prepared.preparation.matrix(X, rows))

    @property
    def _values(self) -> Floats:
        return self.prepared.matrix(self.prepared.shared.positions)

    @cached_property
    def _use(self) -> Use:
        training = self.prepared.shared.training
        with _contained(self.prepared.shared.seed):
            return trace(self.prepared.fitted, self._values, training.outcome.n_outputs)


@contextmanager
def _contained(seed: int) -> Iterator[list[warnings.WarningMessage]]:
    """For users' code: it prints to standard error, its warnings are collected, and np.random is seeded."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        with redirect_stdout(sys.stderr), warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            yield caught
    finally:
        np.random.set_state(state)  # noqa: NPY002
