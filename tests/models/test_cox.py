"""The Cox elastic net: its optimality conditions, its agreement with scikit-survival, and users' models."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from palladio_ray.config import validate
from palladio_ray.errors import InputError
from palladio_ray.estimators import ElasticNetCox
from palladio_ray.models.path import solver
from palladio_ray.outcomes import Survival
from palladio_ray.preprocessing.scaling import Scaling
from tests.support.solver import simulated, whole_path
from tests.support.survival import follow_up, followed_up, score_residuals
from tests.support.trainings import fitted, simulate, unseen


def solved(training, **model):
    config = validate({"model": {"inner_tolerance": 0, **model}})
    scaling = Scaling(training, config)
    return scaling, whole_path(scaling, config.model)


def coefficients(path, fit, step, width):
    columns, betas, intercept = path.solution(fit, step)
    assert intercept == 0
    beta = np.zeros(width)
    beta[columns] = betas[:, 0]
    return beta


def assert_optimal(training, l1_ratio, tolerance=1e-6, **model):
    scaling, path = solved(training, l1_ratio=l1_ratio, n_alphas=8, **model)
    assert path.certified.all()
    width, penalised = training.X.shape[1], ~training.columns.is_covariate
    for fit, inside in enumerate(scaling.inside):
        X = scaling.matrix(fit, training.rows, np.arange(width))
        for step, alpha in enumerate(path.alphas):
            beta = coefficients(path, fit, step, width)
            pull = score_residuals(training.outcome[inside], X[inside] @ beta) @ X[inside] / inside.sum()
            pull -= alpha * penalised * ((1 - l1_ratio) * beta + l1_ratio * np.sign(beta))
            assert (np.abs(pull) <= alpha * l1_ratio * penalised * (beta == 0) + tolerance).all()
            np.testing.assert_allclose(
                path.held_out(slice(None))[step, ~inside, 0], X[~inside] @ beta, atol=1e-9
            )


@settings(max_examples=25, deadline=None)
@given(
    st.integers(0, 1000),
    st.sampled_from([(30, 45), (41, 6), (90, 120)]),
    st.sampled_from([0, 3]),
    st.sampled_from([None, 0.5]),
    st.sampled_from([0.1, 0.5, 1.0]),
    st.integers(0, 1),
)
def test_every_fit_meets_its_conditions(seed, shape, strata, grain, l1_ratio, covariates):
    training = simulated(seed, *shape, 0, 0.1 * (seed % 2), 0.4 * (seed % 3), covariates)
    assert_optimal(followed_up(training, strata, grain), l1_ratio)


def test_so_does_a_large_fit(monkeypatch):
    monkeypatch.setattr(solver, "LARGE", 0)
    assert_optimal(followed_up(simulated(1, 150, 200, 0, 0, 0.5, 2), 2), 0.5, 4e-5, inner_tolerance=3e-5)


@pytest.mark.parametrize("grain", [None, 0.5])
def test_the_path_is_scikit_survivals(grain):
    peer = pytest.importorskip("sksurv.linear_model").CoxnetSurvivalAnalysis
    training = followed_up(simulated(0, 80, 100, 0), grain=grain)
    scaling, path = solved(training, n_alphas=10, alpha_min_ratio=0.05)
    X = scaling.matrix(scaling.refit, training.rows, np.arange(100))
    theirs = (
        peer(alphas=path.alphas, l1_ratio=0.5, tol=1e-15, max_iter=10**7)
        .fit(X, training.outcome.for_estimators)
        .coef_
    )
    ours = np.transpose([coefficients(path, scaling.refit, step, 100) for step in range(theirs.shape[1])])
    assert theirs.shape[1] == 10  # on a finer path it may stop early
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_covariate_that_only_names_the_strata_gets_no_weight():
    training = followed_up(simulated(2, 120, 60, 0, covariates=1), strata=2)
    training.X[training.rows, -1] = training.outcome.strata
    fit = fitted(training)
    assert fit.warning is None
    assert fit.linear.slopes[-1, 0] == 0


def test_a_fold_without_events_and_a_covariate_that_orders_them_are_borne():
    training = followed_up(simulated(3, 40, 20, 0, covariates=1))
    values = training.outcome.values.copy()
    values[training.folds == 0, 1] = 0
    training.X[training.rows, -1] = values[:, 1] * (values[:, 0] == 0)
    fit = fitted(replace(training, outcome=Survival(values)))
    assert fit.warning is None
    assert np.isfinite(fit.search.scores[fit.search.chosen])
    assert fit.linear.slopes[-1, 0] > 0


@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"cv": {"scoring": "c_index"}},
        {"preprocess": {"filter": "univariate", "keep": 5}},
        {"preprocess": {"scale": "none"}},
        {"model": {"max_features": 3}},
    ],
)
def test_it_finds_the_causes(sections):
    fit = fitted(followed_up(simulate(n=150, p=60, classes=0)), **sections)
    heaviest = np.argsort(-fit.selection.weights[:, 0])[:3]
    assert set(fit.selection.columns[heaviest]) == {0, 1, 2}


@pytest.mark.parametrize("name", ["l1l2", "svm_rfe"])
def test_the_other_models_refuse(name):
    with pytest.raises(InputError, match="cannot do survival"):
        fitted(followed_up(simulate(classes=0)), model={"name": name})


def test_a_regressor_is_refused():
    with pytest.raises(InputError, match="Use a survival estimator"):
        fitted(followed_up(simulate(classes=0)), Ridge())


@pytest.mark.parametrize(
    ("module", "name", "params", "grid"),
    [
        ("linear_model", "CoxnetSurvivalAnalysis", {"alpha_min_ratio": 0.3}, {"l1_ratio": [0.5, 1.0]}),
        ("linear_model", "CoxPHSurvivalAnalysis", {"alpha": 1.0}, {}),
        ("svm", "FastSurvivalSVM", {"rank_ratio": 0.0, "fit_intercept": True}, {}),  # it predicts a time
        ("ensemble", "RandomSurvivalForest", {"n_estimators": 10}, {}),
    ],
)
def test_scikit_survivals_estimators_give_risks(module, name, params, grid):
    estimator = getattr(pytest.importorskip(f"sksurv.{module}"), name)(**params)
    training = followed_up(simulate(n=120, p=10, classes=0), grain=None)
    fit = fitted(training, estimator, model={"grid": grid}, preprocess={"scale": "standardise"})
    prediction = fit.predict(training.X, training.rows)
    sets = training.outcome.test_sets(np.array([120]), prediction.predicted, prediction.scores)
    assert Survival.metrics["c_index"].compute(sets)[0] > 0.7
    assert len(fit.predict(training.X, unseen(training)).predicted) == 10
    if grid:
        assert {0, 1, 2} <= set(fit.selection.columns) < set(range(10))
        assert (fit.selection.weights[:3] > 0).all()


def test_the_estimator_works_with_scikit_learn():
    pd, rng = pytest.importorskip("pandas"), np.random.default_rng(0)
    X = rng.normal(size=(150, 20))
    y = follow_up(X[:, 0] - X[:, 1], rng)
    model = ElasticNetCox().fit(X, y)
    assert model.coef_[0] > 0.5 > -0.5 > model.coef_[1]
    np.testing.assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_, atol=1e-12)
    frame = pd.DataFrame({"time": y["time"], "status": y["event"] + 1})
    assert np.array_equal(clone(model).fit(X, frame).coef_, model.coef_)
    assert cross_val_score(model, X, y, cv=3).min() > 0.65
    chances = model.predict_survival(X, [0.5, 1])
    assert (chances[:, 0] > chances[:, 1]).all()
    assert chances[:, 1].mean() == pytest.approx(0.5, abs=0.08)  # times are in medians
    with pytest.raises(InputError, match="`time` and `event`"):
        ElasticNetCox().fit(X, y["time"])
