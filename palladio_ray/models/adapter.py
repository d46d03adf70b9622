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

from palladio_ray.config import Settings
from palladio_ray.dataset import Floats, Ints, Task
from palladio_ray.errors import InputError
from palladio_ray.models import anatomy
from palladio_ray.models.base import Prediction, Search, Selection, Training
from palladio_ray.models.custom import CustomCode
from palladio_ray.models.prepared import Prepared, Study
from palladio_ray.models.searching import run_search, search_inside
from palladio_ray.models.template import checked_template
from palladio_ray.models.tracing import Use, trace


class Adapter:
    keys = ("estimator", "file", "function", "params", "grid")

    def __init__(self, settings: Settings, task: Task, custom: CustomCode) -> None:
        self.settings = settings
        with _contained(settings.seed % 2**32):
            self.template = checked_template(custom.load(settings.model), settings, task)
            self.selects = anatomy.selects(self.template) or settings.preprocess.filter != "none"
            self.may_select = not self.selects and any(
                map(anatomy.is_foreign, anatomy.components(self.template))
            )
            self.imputes = not anatomy.takes_missing(self.template)

    def fit(self, training: Training) -> "AdaptedFit":
        study = Study(training, self.settings, self.imputes)
        with _contained(study.seed) as caught:
            estimator = clone(self.template)
            if anatomy.is_search(estimator):
                prepared, search = run_search(estimator, study, self.settings.cv.scoring)
            else:
                prepared = Prepared(estimator, study).fit(study.positions, training.y)
                search = search_inside(prepared.fitted, training)
        doubts = [warning.message for warning in caught if issubclass(warning.category, ConvergenceWarning)]
        warning = str(doubts[0]).strip().splitlines()[0] if doubts else None
        fit = AdaptedFit(prepared, None if self.may_select else self.selects, search, warning)
        if training.n_covariates:
            fit.check_covariates()
        return fit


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
        study, use, columns = self.prepared.study, self._use, self.prepared.preparation.columns
        filtered = study.settings.preprocess.filter != "none"
        if not (filtered or (self.selects if use.selects is None else use.selects)):
            return None
        chosen = use.used & (columns < study.n_features)
        return Selection(columns[chosen], use.weights[chosen])

    def check_covariates(self) -> None:
        count = self.prepared.study.training.n_covariates
        varies = np.fmax.reduce(values := self._values[:, -count:]) > np.fmin.reduce(values)
        if (varies & ~self._use.used[-count:]).any():
            raise InputError(
                "The estimator leaves a covariate out. The covariates are its last columns: pass them "
                f"through, as slice(-{count}, None) in a ColumnTransformer, or remove data.covariates."
            )

    def predict(self, X: Floats, rows: Ints) -> Prediction:
        with _contained(self.prepared.study.seed):
            return self.prepared.prediction(self.prepared.preparation.matrix(X, rows))

    @property
    def _values(self) -> Floats:
        return self.prepared.matrix(self.prepared.study.positions)

    @cached_property
    def _use(self) -> Use:
        training = self.prepared.study.training
        with _contained(self.prepared.study.seed):
            outputs = training.n_classes if training.task == "multiclass" else 1
            return trace(self.prepared.fitted, self._values, outputs)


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
