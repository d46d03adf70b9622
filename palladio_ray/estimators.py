"""The built-in models as scikit-learn estimators. Each tunes itself by cross-validation inside `fit`.

Parameters are the keys of [model], [preprocess] and [cv], with the same defaults. `balanced` stands for
`class_weight`. After `fit` there are `coef_` and `intercept_` in the input's units, `support_`,
`best_params_` and `cv_results_`.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.config import Settings, validate
from palladio_ray.dataset import Task
from palladio_ray.errors import InputError
from palladio_ray.models import build_model
from palladio_ray.models.base import Prediction, Training
from palladio_ray.models.linear import LinearFit
from palladio_ray.splits.grouped import Groups
from palladio_ray.splits.stratified import deal, shuffled_by_class

__all__ = [
    "ElasticNetClassifier",
    "ElasticNetRegressor",
    "L1L2Classifier",
    "L1L2Regressor",
    "SvmRfeClassifier",
]

_DEFAULTS = validate({})
_INPUT = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    model_name: ClassVar[str]

    folds: int = _DEFAULTS.cv.folds
    scoring: str | None = _DEFAULTS.cv.scoring
    scale: str = _DEFAULTS.preprocess.scale
    filter: str = _DEFAULTS.preprocess.filter
    keep: int = _DEFAULTS.preprocess.keep
    random_state: Any = _DEFAULTS.seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def get_support(self, indices: bool = False) -> Any:
        """Which features the model uses, as a mask or as positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def _settings(self) -> Settings:
        model = {key: np.asarray(value).tolist() for key, value in self.get_params().items()}
        del model["random_state"]
        cv = {key: model.pop(key) for key in ("folds", "scoring")}
        preprocess = {key: model.pop(key) for key in ("scale", "filter", "keep")}
        model |= {"name": self.model_name, "class_weight": "balanced" if model.pop("balanced", 0) else "none"}
        return validate({"model": model, "cv": cv, "preprocess": preprocess})

    def _fit(self, X: Floats, y: Values, task: Task, n_classes: int, groups: Any) -> Self:
        settings = self._settings()
        labels = np.asarray(y, np.int64) if n_classes else np.zeros(len(y), np.int64)
        folds = self._draw_folds(labels, settings.cv.folds, groups)
        fit = build_model(settings, task).fit(Training(X, np.arange(len(y)), y, folds, task, n_classes))
        assert isinstance(fit, LinearFit)
        if fit.warning:
            warnings.warn(fit.warning, ConvergenceWarning, stacklevel=3)
        self._linear = linear = fit.linear
        self.support_ = np.isin(np.arange(X.shape[1]), linear.columns)
        self.coef_ = np.zeros((len(linear.intercept), X.shape[1]))
        self.coef_[:, linear.columns] = linear.slopes.T
        self.intercept_ = linear.intercept - linear.centre @ linear.slopes
        self.cv_results_ = {**fit.search.grid, fit.search.scoring: fit.search.scores}
        self.best_params_ = {key: values[fit.search.chosen].item() for key, values in fit.search.grid.items()}
        return self

    def _draw_folds(self, labels: Ints, count: int, groups: Any) -> Ints:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        if groups is None:
            return deal(shuffled_by_class(labels, rng), min(count, len(labels)))
        check_consistent_length(labels, groups)
        grouped = Groups(np.unique(column_or_1d(groups), return_inverse=True)[1], labels)
        if grouped.per_class.min() < 2:
            raise InputError("Cross-validation needs at least 2 groups, of each class if there are classes.")
        return grouped.folds(min(count, len(grouped)), rng, keep=1)

    def _predict(self, X: Any) -> Prediction:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_INPUT)
        return self._linear.predict(X, np.arange(len(X)))


@dataclass(kw_only=True, repr=False, eq=False)
class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    balanced: bool = _DEFAULTS.model.class_weight == "balanced"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Samples of one group stay in one inner fold."""
        X, y = validate_data(self, X, y, ensure_min_samples=2, **_INPUT)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        count = len(self.classes_)
        if count < 2:
            raise InputError("y has one class, and a classifier needs at least two.")
        return self._fit(X, codes.astype(np.int64), "binary" if count == 2 else "multiclass", count, groups)

    def predict(self, X: Any) -> Any:
        codes = self._predict(X).predicted.astype(np.int64)
        return self.classes_[codes]


class _Decider(_Classifier):
    def decision_function(self, X: Any) -> Floats:
        scores = self._predict(X).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores


class _Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Samples of one group stay in one inner fold."""
        X, y = validate_data(self, X, y, ensure_min_samples=2, y_numeric=True, **_INPUT)
        self._fit(X, y.astype(np.float64), "regression", 0, groups)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        return self

    def predict(self, X: Any) -> Values:
        return self._predict(X).predicted


@dataclass(kw_only=True, repr=False, eq=False)
class _ElasticNet:
    model_name: ClassVar[str] = "elastic_net"

    l1_ratio: float | Sequence[float] = _DEFAULTS.model.l1_ratio
    n_alphas: int = _DEFAULTS.model.n_alphas
    alphas: float | Sequence[float] = _DEFAULTS.model.alphas
    alpha_min_ratio: float = _DEFAULTS.model.alpha_min_ratio


@dataclass(kw_only=True, repr=False, eq=False)
class _L1L2(_ElasticNet):
    model_name: ClassVar[str] = "l1l2"

    ridge: float | Sequence[float] = _DEFAULTS.model.ridge


@dataclass(kw_only=True, repr=False, eq=False)
class ElasticNetClassifier(_ElasticNet, _Classifier):
    """Logistic or multinomial regression with the elastic-net penalty."""

    def predict_proba(self, X: Any) -> Floats:
        scores = self._predict(X).scores
        return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores


@dataclass(kw_only=True, repr=False, eq=False)
class ElasticNetRegressor(_ElasticNet, _Regressor):
    """Least squares with the elastic-net penalty."""


@dataclass(kw_only=True, repr=False, eq=False)
class L1L2Classifier(_L1L2, _Decider):
    """Elastic-net selection, then ridge regression, on classes coded as +1 and -1."""


@dataclass(kw_only=True, repr=False, eq=False)
class L1L2Regressor(_L1L2, _Regressor):
    """Elastic-net selection, then ridge regression."""


@dataclass(kw_only=True, repr=False, eq=False)
class SvmRfeClassifier(_Decider):
    """A linear SVM with recursive feature elimination."""

    model_name: ClassVar[str] = "svm_rfe"

    C: float | Sequence[float] = _DEFAULTS.model.C
    sizes: int | Sequence[int] = _DEFAULTS.model.sizes
    step: float = _DEFAULTS.model.step
