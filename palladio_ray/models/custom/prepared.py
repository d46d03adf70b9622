"""A user's estimator behind the session's preprocessing, in the form that a search can fit.

A search is given each training row's position in place of its values. So each fit knows its rows: it gets
the preprocessing learned from them, once for all candidates, and inner folds that keep groups whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, TargetTags

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.config import Settings
from palladio_ray.errors import InputError
from palladio_ray.models.custom.covariates import keeping_covariates
from palladio_ray.models.custom.structure import active_steps, components
from palladio_ray.outcomes import Prediction
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training


class Preparation:
    """The imputation, scaling and filter that some rows give. Nothing is computed unless it is needed."""

    def __init__(self, training: Training, settings: Settings, imputes: bool) -> None:
        self._training, self._settings, self._imputes = training, settings, imputes
        filters = settings.preprocess.filter != "none"
        self.columns = self._scaling.columns(0) if filters else np.arange(training.X.shape[1])

    @cached_property
    def _scaling(self) -> Scaling:
        # Class weights are the estimator's business: means and deviations count each row once.
        model = self._settings.model.model_copy(update={"class_weight": "none"})
        return Scaling(self._training, self._settings.model_copy(update={"model": model}))

    def matrix(self, X: Floats, rows: Ints) -> Floats:
        columns = self.columns
        if self._settings.preprocess.scale != "none":
            values = self._scaling.matrix(0, rows, columns, X)
            if not self._imputes:
                values[np.isnan(X[rows[:, None], columns])] = np.nan
            return values
        values = X[rows] if len(columns) == X.shape[1] else X[rows[:, None], columns]
        if self._imputes and np.isnan(values).any():
            return self._scaling.matrix(0, rows, columns, X)
        return values


class SharedTraining:
    """A training set, shared by all the fits of a search."""

    def __init__(self, training: Training, settings: Settings, imputes: bool) -> None:
        self.training, self.settings, self._imputes = training, settings, imputes
        self.positions = np.arange(len(training.rows))[:, None]
        self.seed = training.seed % 2**32
        self._preparations: dict[bytes, Preparation] = {}

    def preparation(self, positions: Ints) -> Preparation:
        if (key := positions.tobytes()) not in self._preparations:
            whole = self.training
            no_folds = np.full(len(positions), -1)  # so the only fit is the refit, number 0
            part = replace(
                whole, rows=whole.rows[positions], outcome=whole.outcome[positions], folds=no_folds
            )
            self._preparations[key] = Preparation(part, self.settings, self._imputes)
        return self._preparations[key]


class Folds:
    """A scikit-learn splitter that holds out each of the given folds in turn."""

    def __init__(self, folds: Ints, held: Ints | None = None) -> None:
        self.folds, self.held = folds, np.unique(folds) if held is None else held

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.held)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if X.shape[0] != len(self.folds):
            raise InputError(
                "A step with its own `cv` is fitted on a subset of the rows, by a stack or a second search, "
                "where its folds could divide a group. Tune that step in the outermost search instead."
            )
        if len(np.unique(self.folds)) < 2:
            raise InputError("A step with its own `cv` inside a search needs 3 inner folds. Raise cv.folds.")
        for fold in self.held:
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)


class Prepared:
    """Its parameters are those of the estimator, so a grid needs no prefix."""

    def __init__(self, estimator: Any, shared: SharedTraining) -> None:
        self.estimator, self.shared = estimator, shared

    def __sklearn_clone__(self) -> "Prepared":
        return Prepared(clone(self.estimator), self.shared)

    def __sklearn_tags__(self) -> Any:
        return Tags(self.shared.training.outcome.estimator_type, TargetTags(required=True))

    def get_params(self, deep: bool = True) -> Any:
        return self.estimator.get_params(deep=deep)

    def set_params(self, **params: Any) -> Self:
        self.estimator.set_params(**params)
        return self

    def fit(self, positions: Ints, y: Values) -> Self:
        training = self.shared.training
        self.preparation = self.shared.preparation(positions[:, 0])
        self.fitted = keeping_covariates(self.estimator, training.columns.n_covariates)
        for component in components(self.fitted):
            self._configure(component, training.folds[positions[:, 0]])
        self.fitted.fit(self.matrix(positions), y.copy())
        return self

    def matrix(self, positions: Ints) -> Floats:
        training = self.shared.training
        return self.preparation.matrix(training.X, training.rows[positions[:, 0]])

    def prediction(self, values: Floats) -> Prediction:
        fitted = self.fitted
        if type(fitted) is Pipeline:  # transformed once, for both kinds of output
            *steps, fitted = active_steps(fitted)
            for step in steps:
                values = step.transform(values)
        return self.shared.training.outcome.estimator_prediction(fitted, values)

    def _configure(self, component: Any, folds: Ints) -> None:
        own = vars(component)
        changes: dict[str, object] = {}
        if own.get("random_state", 0) is None:
            changes["random_state"] = self.shared.seed
        if own.get("n_jobs") not in (None, 1):
            changes["n_jobs"] = 1  # the session already has a worker on each core
        if "cv" in own and not isinstance(own["cv"], str):
            changes["cv"] = Folds(folds)
        if "error_score" in own:
            changes["error_score"] = "raise"
        if own.get("decision_function_shape") == "ovo":
            changes["decision_function_shape"] = "ovr"
        if "class_weight" in own and self.shared.settings.model.class_weight == "balanced":
            changes["class_weight"] = "balanced"
        for name, value in changes.items():
            setattr(component, name, value)
