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
from palladio_ray.dataset import Columns
from palladio_ray.errors import InputError
from palladio_ray.metrics.hazards import survival_chances
from palladio_ray.metrics.survival_metrics import c_index
from palladio_ray.models import build_model
from palladio_ray.models.linear import LinearFit
from palladio_ray.outcomes import Outcome, Prediction, Regression, Survival, classified
from palladio_ray.splits.grouped import Groups
from palladio_ray.splits.methods import draw_folds
from palladio_ray.training import Training

__all__ = [
    "ElasticNetClassifier",
    "ElasticNetCox",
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

    max_features: int | None = _DEFAULTS.model.max_features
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

    def _fit(self, X: Floats, outcome: Outcome, groups: Any) -> Self:
        settings = self._settings()
        subjects = np.arange(len(X)) if groups is None else column_or_1d(groups)
        check_consistent_length(X, subjects)
        labels = outcome.kept_apart(outcome.labels, subjects)
        folds = self._draw_folds(labels, settings.cv.folds, groups)
        training = Training(X, Columns.plain(X.shape[1]), np.arange(len(X)), outcome, folds)
        fit = build_model(settings, type(outcome)).fit(training)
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
            return draw_folds("scv", labels, min(count, len(labels)), rng)
        names, groups = np.unique(column_or_1d(groups), return_inverse=True)
        if Groups(groups, labels).per_class.min() < 2:
            raise InputError("Cross-validation needs at least 2 groups, of each class if there are classes.")
        return draw_folds("scv", labels, min(count, len(names)), rng, groups=groups)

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
        if len(self.classes_) < 2:
            raise InputError("y has one class, and a classifier needs at least two.")
        return self._fit(X, classified(codes.astype(np.int64), tuple(map(str, self.classes_))), groups)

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
        self._fit(X, Regression(y.astype(np.float64)), groups)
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
    patience: int = _DEFAULTS.model.patience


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
class ElasticNetCox(_ElasticNet, _Estimator):
    """Cox regression with the elastic-net penalty. `y` is a data frame or records with `time` and `event`."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Samples of one group stay in one inner fold."""
        X, outcome = validate_data(self, X, ensure_min_samples=2, **_INPUT), _survival(y)
        check_consistent_length(X, outcome.values)
        if outcome.shortage:
            raise InputError("y has fewer than 2 events, so there is nothing to cross-validate.")
        self._fit(X, outcome, groups)
        self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        self._trained = outcome.values, self._linear.predict(X, np.arange(len(X))).predicted
        return self

    def predict(self, X: Any) -> Values:
        """The risk score: the log hazard, against that of the average training sample."""
        return self._predict(X).predicted

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """By sample and time, the chance of no event yet. NaN past the last follow-up in training."""
        scores = np.asarray(self.predict(X), np.float64)
        outcomes, fitted = self._trained
        return survival_chances(
            outcomes, fitted.astype(np.float64), scores, np.ravel(times).astype(np.float64)
        )

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C."""
        outcome, prediction = _survival(y), self._predict(X)
        check_consistent_length(prediction.predicted, outcome.values)
        sets = outcome.test_sets(np.array([len(outcome)]), prediction.predicted, prediction.scores)
        return float(c_index(sets)[0])


def _survival(y: Any) -> Survival:
    from palladio_ray.data.frames import survival_of

    return survival_of(y)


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
