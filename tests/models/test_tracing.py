"""Selections are checked against what moving each column does to the prediction."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, OrthogonalMatchingPursuit, Ridge, SGDRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC

from palladio_ray.estimators import L1L2Regressor
from tests.support.trainings import fitted, model_for, simulate


def best(k):
    return SelectKBest(f_regression, k=k)


class Widest(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.kept_ = np.argsort(X.std(axis=0))[-4:]
        return self

    def transform(self, X):
        return X[:, self.kept_]


class OneFeature(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.coef_ = 2.0 * (np.arange(X.shape[1]) == f_regression(X, y)[0].argmax())
        return self

    def predict(self, X):
        return X @ self.coef_


class Sparsified(SGDRegressor):
    def fit(self, X, y):
        return super().fit(X, y).sparsify()


def effects(fit, training):
    """The change in each output for one standard deviation of each column."""
    X = np.nan_to_num(training.X[training.rows])
    moved = X[0] + np.vstack([np.zeros(X.shape[1]), np.diag(X.std(axis=0))])
    prediction = fit.predict(moved, np.arange(len(moved)))
    outputs = prediction.scores if len(training.outcome.classes) else prediction.predicted[:, None]
    return outputs[1:] - outputs[0]


def check(training, estimator, linear):
    fit = fitted(training, estimator)
    effect = effects(fit, training)
    assert fit.selection.columns.tolist() == np.flatnonzero(np.abs(effect).max(axis=1) > 1e-11).tolist()
    assert 0 < len(fit.selection.columns) < 40
    if linear:
        assert fit.selection.weights == pytest.approx(effect[fit.selection.columns])
    else:
        assert np.isnan(fit.selection.weights).all()


BRANCHES = [
    ("a", best(2), slice(20, 40)),
    ("b", make_pipeline(MinMaxScaler(), best(3)), [9, 2, 7, 1]),
    ("c", "drop", [0]),
]


@pytest.mark.parametrize(
    "estimator",
    [
        Lasso(0.3),
        OrthogonalMatchingPursuit(n_nonzero_coefs=3),
        make_pipeline(StandardScaler(), Sparsified(penalty="l1", alpha=0.3)),
        make_pipeline(VarianceThreshold(1), MinMaxScaler(), "passthrough", best(9), Lasso(0.05)),
        make_pipeline(make_pipeline(StandardScaler(), SelectFromModel(Lasso(0.3))), Ridge()),
        GridSearchCV(make_pipeline(best(20), RFE(Ridge(), step=4)), {"rfe__n_features_to_select": [2, 5]}),
        make_pipeline(ColumnTransformer(BRANCHES), Ridge()),
        make_pipeline(ColumnTransformer(BRANCHES[:1], remainder="passthrough"), Lasso(0.3)),
        make_pipeline(make_union(best(2), best(4)), Ridge()),
        make_pipeline(FunctionTransformer(lambda X: 1 - 3 * X), Lasso(0.3)),
        make_pipeline(FunctionTransformer(lambda X: X[:, ::-1]), Lasso(0.3)),
        make_pipeline(Widest(), Ridge()),
        OneFeature(),
        L1L2Regressor(alphas=0.8),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_linear_weights_reach_the_input(estimator):
    check(simulate(classes=0), estimator, linear=True)


@pytest.mark.parametrize(
    "estimator", [make_pipeline(best(5), SVR()), make_pipeline(best(5), PCA(2), Lasso(0.01))]
)
def test_a_selection_may_have_no_weights(estimator):
    check(simulate(classes=0), estimator, linear=False)


@pytest.mark.parametrize("classes", [2, 3])
def test_classifiers_have_a_weight_for_each_output(classes):
    training, sparse = simulate(classes=classes), LinearSVC(penalty="l1", C=0.05)
    check(training, sparse, linear=True)
    check(training, OneVsRestClassifier(sparse), linear=True)
    check(training, CalibratedClassifierCV(sparse), linear=False)
    check(training, make_pipeline(SelectKBest(k=4), SVC(kernel="linear")), linear=classes == 2)


def test_an_imputer_that_drops_a_column_does_not_shift_the_names():
    training = simulate(classes=0)
    X = training.X.copy()
    X[:, 0] = X[training.rows[-1], 30] = np.nan
    check(
        replace(training, X=X),
        make_pipeline(SimpleImputer(add_indicator=True), best(2), Ridge()),
        linear=True,
    )


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        RandomForestRegressor(2, max_depth=1),
        BaggingRegressor(Lasso(), 2),
        make_pipeline(PCA(5), best(2), Lasso(0.1)),
        make_pipeline(ColumnTransformer([("fixed", "passthrough", [1, 2])]), Ridge()),
    ],
)
def test_a_model_that_selects_nothing_out_has_no_selection(estimator):
    assert not model_for("regression", estimator).selects
    assert fitted(simulate(classes=0), estimator).selection is None


def test_an_unknown_mixture_hides_what_is_selected_after_it():
    estimator = make_pipeline(FunctionTransformer(np.cumsum, kw_args={"axis": 1}), Lasso())
    assert fitted(simulate(classes=0), estimator).selection is None


def test_selecting_is_a_property_of_the_model_not_of_one_fit():
    training = simulate(p=3, classes=0)
    optional = GridSearchCV(
        Pipeline([("pick", best(1)), ("fit", Ridge())]), {"pick": [best(1), "passthrough"]}
    )
    for estimator in (Lasso(0.001), optional):
        assert model_for("regression", estimator).selects
        assert fitted(training, estimator).selection.columns.tolist() == [0, 1, 2]
