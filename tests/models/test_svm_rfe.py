from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from palladio_ray.errors import InputError
from palladio_ray.models import svm
from tests.support.trainings import fitted, inner_splits, simulate, unseen


def exact_svm(**params):
    return LinearSVC(dual=False, tol=1e-12, max_iter=10**5, **params)


@given(st.integers(0, 999), st.integers(2, 40), st.integers(1, 40), st.floats(-4, 3), st.booleans())
def test_the_solver_reaches_the_minimum_in_both_forms(seed, n, p, exponent, repeats):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    X = X[rng.integers(n, size=n)].round() if repeats else X
    signs, costs = np.where(np.arange(n) % 2, 1.0, -1.0), 10**exponent * rng.uniform(0.5, 2, n)
    A = np.vstack([X.T, np.ones(n)])
    guess = rng.random(n) < 0.5
    w, primal_certified = svm.solve(np.ascontiguousarray(A), False, signs, costs, guess.copy())
    b, kernel_certified = svm.solve(A.T @ A, True, signs, costs, guess)
    assert primal_certified and kernel_certified
    assert w == pytest.approx(A @ (2 * costs * signs * np.maximum(0, 1 - signs * (w @ A))), abs=1e-6)
    assert A @ b == pytest.approx(w, abs=1e-6)


@pytest.mark.parametrize(
    ("classes", "n", "p", "step"), [(2, 36, 90, 0.3), (2, 24, 30, 1), (3, 36, 70, 7), (2, 90, 25, 0.2)]
)
def test_it_is_a_grid_search_over_rfe(classes, n, p, step):
    training = simulate(n=n, p=p, classes=classes)
    model = {"name": "svm_rfe", "C": [0.01, 1], "sizes": [20, 9, 3], "step": step, "class_weight": "none"}
    fit = fitted(training, model=model, cv={"scoring": "balanced_accuracy"})
    grid = [
        {"rfe__estimator__C": [C], "rfe__n_features_to_select": [int(size)]}
        for C, size in zip(*fit.search.grid.values(), strict=True)
    ]
    pipeline = make_pipeline(StandardScaler(), RFE(exact_svm(), step=step))
    search = GridSearchCV(
        pipeline,
        grid,
        cv=inner_splits(training),
        scoring="balanced_accuracy",
        refit=lambda _: fit.search.chosen,
    ).fit(training.X[training.rows], training.outcome.values)
    rfe, test = search.best_estimator_[-1], unseen(training)
    assert fit.search.scores == pytest.approx(search.cv_results_["mean_test_score"])
    assert fit.search.scores[fit.search.chosen] == pytest.approx(fit.search.scores.max())
    assert fit.selection.columns.tolist() == np.flatnonzero(rfe.support_).tolist()
    assert fit.selection.weights == pytest.approx(rfe.estimator_.coef_.T, abs=1e-5)
    scores = fit.predict(training.X, test).scores.squeeze()
    assert scores == pytest.approx(search.decision_function(training.X[test]), abs=1e-5)


def test_class_weights_and_the_default_score():
    training = simulate()
    model = {"name": "svm_rfe", "C": 0.05, "sizes": 5, "step": 10}
    fit = fitted(training, model=model, preprocess={"scale": "none"})
    X, y = training.X[training.rows], training.outcome.values
    rfe = RFE(exact_svm(C=0.05, class_weight="balanced"), n_features_to_select=5, step=10)
    losses = np.empty(len(y))
    for train, test in inner_splits(training):
        losses[test] = np.maximum(
            0, 1 - (2 * y[test] - 1) * rfe.fit(X[train], y[train]).decision_function(X[test])
        )
    assert fit.search.scores == pytest.approx(
        [np.average(losses**2, weights=1 / np.bincount(y)[y])], abs=1e-5
    )
    assert fit.linear.slopes == pytest.approx(rfe.fit(X, y).estimator_.coef_.T, abs=1e-5)


def test_covariates_are_kept_and_not_shrunk():
    training = simulate(n=90, p=30, covariates=1)
    X = training.X.copy()
    X[training.rows, -1] += 2 * training.outcome.values
    fit = fitted(
        replace(training, X=X), model={"name": "svm_rfe", "C": 1e-3, "sizes": 2, "class_weight": "none"}
    )
    assert len(fit.selection.columns) == 2
    assert fit.linear.columns[-1] == 30
    values = StandardScaler().fit_transform(X[training.rows][:, fit.linear.columns]) * [1, 1, 1000]
    reference = exact_svm(C=1e-3).fit(values, training.outcome.values)
    assert fit.predict(X, training.rows).scores[:, 0] == pytest.approx(
        reference.decision_function(values), abs=1e-4
    )
    assert abs(reference.coef_[0, -1]) * 1000 > 3 * np.abs(fit.selection.weights).max()


def test_sizes_beyond_the_features_are_one_candidate():
    fit = fitted(simulate(p=15), model={"name": "svm_rfe", "C": 1})
    assert fit.search.grid["size"].tolist() == [15, 10]


def test_a_hopeless_scale_is_reported():
    training = simulate(p=60)
    huge = replace(training, X=training.X * 1e9)
    try:
        complaint = fitted(huge, model={"name": "svm_rfe"}, preprocess={"scale": "centre"}).warning
    except InputError as error:  # rounding decides whether a system is exactly singular
        complaint = str(error)
    assert "preprocess.scale" in complaint
    assert fitted(huge, model={"name": "svm_rfe"}).warning is None
