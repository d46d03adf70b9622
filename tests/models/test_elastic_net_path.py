"""The solver against glmnet, and against the optimality conditions written out in numpy."""

import warnings
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

from benchmarks.glmnet_peer import glmnet_path, row_weights
from palladio_ray.config.settings import Settings
from palladio_ray.models.path import solver
from palladio_ray.models.path.newton import RIDGE
from palladio_ray.preprocessing.scaling import Scaling
from tests.support.solver import simulated, whole_path


def solved(training, scale="standardise", inner_tolerance=0, **model):
    chosen = Settings(model=model | {"inner_tolerance": inner_tolerance}, preprocess={"scale": scale})
    scaling = Scaling(training, chosen)
    return scaling, whole_path(scaling, chosen.model)


def dense(scaling, path, fit, step):
    columns, coefficients, intercept = path.solution(fit, step)
    result = np.zeros((scaling.X.shape[1], coefficients.shape[1]))
    result[columns] = coefficients
    return result, intercept


def own_rows(training, fit, balanced=True):
    """A fit's imputed values, outcome, weights and standard deviations."""
    inside = training.folds != fit
    X, y = training.X[training.rows[inside]], training.outcome.values[inside]
    with warnings.catch_warnings(action="ignore"):
        X = np.where(np.isnan(X), np.nan_to_num(np.nanmedian(X, axis=0)), X)
    weights = row_weights(y, training.outcome.task, balanced)
    centred = X - X[0] - weights @ (X - X[0])
    return X, y, weights, np.sqrt(weights @ centred**2)


def worst_breach(training, scaling, path, fits=None):
    """Over every fit, penalty and column, for standardised columns and outcome."""
    worst, penalised = 0.0, np.arange(training.X.shape[1])[:, None] < scaling.n_features
    for fit in fits or range(scaling.refit + 1):
        X, y, weights, spread = own_rows(training, fit)
        centred = X - X[0] - weights @ (X - X[0])
        spread = np.where(spread > 0, spread, 1.0)
        divisor = spread if scaling.scale == "standardise" else np.ones_like(spread)
        scaled = (X if scaling.scale == "none" else centred) / divisor
        deviation = (training.outcome.task == "regression" and y.std()) or 1.0
        for step, alpha in enumerate(path.alphas):
            beta, intercept = dense(scaling, path, fit, step)
            eta = intercept + scaled @ beta
            if training.outcome.task == "regression":
                residual = y[:, None] - eta
            elif training.outcome.task == "binary":
                residual = y[:, None] - expit(eta)
            else:
                residual = np.eye(len(training.outcome.classes))[y] - softmax(eta, axis=1)
            l1, l2 = alpha * path.l1_ratio * penalised, alpha * (1 - path.l1_ratio) / deviation * penalised
            l2 = np.where(penalised, l2, RIDGE * (spread / divisor)[:, None] ** 2)
            gradient = (centred / divisor).T @ (weights[:, None] * residual) - l2 * beta
            breach = np.where(beta != 0, abs(gradient - l1 * np.sign(beta)), abs(gradient) - l1)
            level = 0 if training.outcome.task == "regression" else RIDGE * weights @ eta
            breaches = np.append(breach * (divisor / spread)[:, None], abs(weights @ residual - level))
            worst = max(worst, breaches.max() / deviation)
    return worst


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("n", "p"), [(45, 600), (300, 20)])
@pytest.mark.parametrize(
    ("l1_ratio", "class_weight", "covariates", "scale"),
    [
        (0.5, "balanced", 0, "standardise"),
        (0.1, "none", 0, "standardise"),
        (1.0, "balanced", 0, "standardise"),
        (1.0, "none", 0, "standardise"),
        (0.5, "balanced", 2, "standardise"),
        (0.5, "balanced", 0, "centre"),
    ],
)
def test_the_whole_path_agrees_with_glmnet(classes, n, p, l1_ratio, class_weight, covariates, scale):
    training = simulated(1, n, p, classes, covariates=covariates)
    scaling, path = solved(training, scale, l1_ratio=l1_ratio, class_weight=class_weight)
    assert path.certified.all()
    for fit in (0, scaling.refit):
        X, y, weights, spread = own_rows(training, fit, class_weight == "balanced")
        # glmnet rescales penalty factors to a mean of 1.
        factors = np.arange(p) < p - covariates
        alphas = path.alphas * factors.mean()
        peer = glmnet_path(
            X, y, weights, training.outcome.task, alphas, l1_ratio, 1e-16, factors, scale != "centre"
        )
        for step in range(30):
            expected = np.zeros((p, peer.coefficients.shape[1]))
            expected[peer.columns] = peer.coefficients[..., step] * spread[peer.columns, None]
            if classes > 2:
                expected[~factors] -= expected[~factors].mean(axis=1, keepdims=True)
            ours = dense(scaling, path, fit, step)[0] * (spread[:, None] if scale == "centre" else 1)
            np.testing.assert_allclose(ours, expected, atol=1e-4)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 9999),
    n=st.integers(6, 50),
    p=st.sampled_from([1, 2, 7, 32, 33, 150]),
    classes=st.sampled_from([0, 2, 3, 5]),
    l1_ratio=st.sampled_from([0.01, 0.5, 0.99, 1.0]),
    scale=st.sampled_from(["standardise", "standardise", "centre", "none"]),
    missing=st.sampled_from([0, 0, 0.3]),
    correlation=st.sampled_from([0, 0.9, 0.999]),
    covariates=st.integers(0, 2),
    quirk=st.sampled_from([None, "duplicates", "counts", "heavy tails", "outlier"]),
    lowest=st.sampled_from([0.01, 1e-4]),
    large=st.booleans(),
    inner=st.sampled_from([0, 3e-5]),
)
def test_every_solution_is_optimal(
    seed, n, p, classes, l1_ratio, scale, missing, correlation, covariates, quirk, lowest, large, inner
):
    training = simulated(seed, n, p, classes, missing, correlation, min(covariates, p))
    X = training.X
    if quirk == "duplicates":
        X[:, 1::2] = X[:, :-1:2]
    elif quirk == "counts":
        X[:] = X > 1
    elif quirk == "heavy tails":
        X[:] = np.exp(X / 2)
    elif quirk == "outlier":
        X[training.rows[0], ::3] = 1e6
    with patch.multiple(solver, LARGE=0, MANY_ROWS=0) if large else nullcontext():
        scaling, path = solved(training, scale, inner, l1_ratio=l1_ratio, n_alphas=8, alpha_min_ratio=lowest)
    assert path.certified.all()
    assert worst_breach(training, scaling, path) < max(2e-7, inner * (1.01 if large else 0.11))
    assert worst_breach(training, scaling, path, [scaling.refit]) < 2e-7


def test_without_an_inner_tolerance_large_folds_are_exact():
    training = simulated(2, 400, 300, 4, correlation=0.3)
    scaling, path = solved(training, n_alphas=15)
    assert worst_breach(training, scaling, path) < 2e-7


@pytest.mark.parametrize(("classes", "n", "p"), [(0, 500, 700), (2, 900, 300), (4, 400, 300)])
def test_a_large_refit_is_exact_and_its_folds_are_closer_than_glmnets_default(classes, n, p):
    training = simulated(2, n, p, classes, correlation=0.3)
    scaling, path = solved(training, inner_tolerance=Settings().model.inner_tolerance, n_alphas=15)
    assert path.certified.all()
    assert 2e-7 < worst_breach(training, scaling, path) < 3.03e-5
    assert worst_breach(training, scaling, path, [scaling.refit]) < 2e-7
    X, y, weights, spread = own_rows(training, 0)
    answers = []
    for tol in (1e-13, 1e-7):
        peer = glmnet_path(X.copy(), y, weights, training.outcome.task, path.alphas, 0.5, tol)
        answers.append(np.zeros((p, peer.coefficients.shape[1])))
        answers[-1][peer.columns] = peer.coefficients[..., -1] * spread[peer.columns, None]
    exact, default = answers
    assert abs(dense(scaling, path, 0, 14)[0] - exact).max() < abs(default - exact).max()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_default_path_starts_where_the_first_feature_enters(classes):
    scaling, path = solved(simulated(2, 40, 300, classes, missing=0.1, covariates=1), alpha_min_ratio=0.99)
    assert path.solution(scaling.refit, 0)[0].tolist() == [299]
    assert len(path.solution(scaling.refit, 1)[0]) > 1


@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("alphas", [[1e-7], [1e-300], [0.01, 1e6, 0.3, 0.01]])
def test_any_alphas_are_solved(alphas, classes, l1_ratio):
    training = simulated(3, 30, 200, classes)
    scaling, path = solved(training, alphas=alphas, l1_ratio=l1_ratio)
    assert path.alphas.tolist() == sorted(set(alphas), reverse=True)
    assert path.certified.all()
    assert worst_breach(training, scaling, path) < 2e-7


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_held_out_outputs_come_from_the_fit_that_left_the_row_out(classes):
    training = simulated(4, 33, 70, classes, missing=0.2, covariates=1, folds=11)
    scaling, path = solved(training)
    assert worst_breach(training, scaling, path) < 2e-7
    for fold in range(11):
        columns, coefficients, intercept = path.solution(fold, 20)
        outside = training.folds == fold
        expected = intercept + scaling.matrix(fold, training.rows[outside], columns) @ coefficients
        error = path.held_out(slice(None))[20, outside] - expected
        assert abs(error - (error[:, :1] if classes > 2 else 0)).max() < 1e-10


def test_a_working_set_may_outgrow_its_first_allowance():
    training = simulated(5, 12, 4000, 2)
    scaling, path = solved(training, l1_ratio=0.001, n_alphas=5)
    assert len(path.solution(scaling.refit, 4)[0]) > 2000
    assert worst_breach(training, scaling, path) < 2e-7


def test_solving_fits_together_or_apart_gives_the_same_path(monkeypatch):
    training = simulated(6, 40, 500, 3)
    together = solved(training)[1]
    monkeypatch.setattr(solver, "GROUP_BYTES", 1)
    apart = solved(training)[1].held_out(slice(None)) - together.held_out(slice(None))
    assert np.ptp(apart, axis=2).max() < 1e-4


def test_squared_loss_can_stand_in_for_a_classifier():
    training, chosen = simulated(7, 40, 200, 2), Settings()
    scaling, signs = Scaling(training, chosen), 2.0 * training.outcome.values - 1
    path = whole_path(scaling, chosen.model, squared=signs[:, None])
    X, _, weights, spread = own_rows(training, scaling.refit)
    peer = glmnet_path(X, signs, weights, "regression", path.alphas, 0.5, 1e-16)
    ours = dense(scaling, path, scaling.refit, 29)[0][peer.columns]
    np.testing.assert_allclose(ours, peer.coefficients[..., 29] * spread[peer.columns, None], atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("scale", ["standardise", "centre"])
def test_penalty_factors_are_glmnets(classes, scale):
    training, chosen = simulated(8, 45, 300, classes), Settings(preprocess={"scale": scale})
    scaling = Scaling(training, chosen)
    scaling.penalty = np.random.default_rng(0).choice([0.2, 1.0, 3.0], 300)
    path, fit = whole_path(scaling, chosen.model), scaling.refit
    assert [len(path.solution(fit, step)[0]) > 0 for step in (0, 1)] == [False, True]
    X, y, weights, spread = own_rows(training, fit)
    alphas, task = path.alphas * scaling.penalty.mean(), training.outcome.task
    peer = glmnet_path(X, y, weights, task, alphas, 0.5, 1e-16, scaling.penalty, scale != "centre")
    for step in range(30):
        expected = np.zeros((300, peer.coefficients.shape[1]))
        expected[peer.columns] = peer.coefficients[..., step] * spread[peer.columns, None]
        ours = dense(scaling, path, fit, step)[0] * (spread[:, None] if scale == "centre" else 1)
        np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_fits_that_take_turns_in_memory_go_on_from_their_last_solution(classes):
    training = simulated(9, 40, 300, classes, missing=0.1, covariates=1, folds=8)
    scaling, whole = solved(training)
    expected = whole.held_out(slice(None))
    (path,) = solver.Solver(scaling, whole.solver.model).paths(0.5)
    for goal in range(3, 31, 3):
        path.advance(goal, goal // 2)
    assert worst_breach(training, scaling, path) < 2e-7
    difference = path.held_out(slice(None)) - expected
    assert abs(difference - (difference[..., :1] if classes > 2 else 0)).max() < 1e-4
