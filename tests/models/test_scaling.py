import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif, f_regression

from palladio_ray.config.settings import Settings
from palladio_ray.models.linear import refitted
from palladio_ray.preprocessing.scaling import Scaling
from tests.support.solver import simulated


def imputed(training, inside):
    values = training.X[training.rows[inside]]
    with warnings.catch_warnings(action="ignore"):
        return np.where(np.isnan(values), np.nan_to_num(np.nanmedian(values, axis=0)), values)


@given(st.integers(0, 999), st.integers(1, 70), st.sampled_from([0, 2, 3]), st.sampled_from([0, 0.2, 0.9]))
def test_each_fit_is_standardised_on_its_own_rows(seed, p, classes, missing):
    training = simulated(seed, p=p, classes=classes, missing=missing)
    scaling = Scaling(training, Settings())
    for fit in range(4):
        inside = training.folds != fit
        values, y = imputed(training, inside), training.outcome.values[inside]
        weights = 1 / np.bincount(y)[y] if classes else np.ones(len(y))
        weights /= weights.sum()
        varies = np.ptp(values, axis=0) > 0
        centred = (values - weights @ values)[:, varies]
        assert scaling.weights[fit, inside] == pytest.approx(weights)
        assert not scaling.weights[fit, ~inside].any()
        assert np.array_equal(scaling.eligible[fit], varies)
        matrix = scaling.matrix(fit, training.rows[inside], scaling.columns(fit))
        np.testing.assert_allclose(matrix, centred / np.sqrt(weights @ centred**2), atol=1e-10)


@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_offsets_and_units_cost_no_precision(offset, unit):
    training = simulated()
    plain = Scaling(training, Settings())
    training.X[:] = training.X * unit + offset
    np.testing.assert_allclose(Scaling(training, Settings()).spread / unit, plain.spread, rtol=1e-6)


def test_a_held_out_outlier_changes_nothing_in_its_fit():
    training = simulated()
    training.X[:, 1] = 0.1
    before = Scaling(training, Settings())
    training.X[training.rows[0]] = 1e200
    after = Scaling(training, Settings())
    assert np.array_equal(before.centre[0], after.centre[0])
    assert np.array_equal(before.spread[0], after.spread[0])
    assert after.eligible[:, 1].tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("kind", "classes", "merit"),
    [
        ("variance", 2, lambda X, y: X.var(axis=0)),
        ("univariate", 2, lambda X, y: f_classif(X, y)[0]),
        ("univariate", 4, lambda X, y: f_classif(X, y)[0]),
        ("univariate", 0, lambda X, y: f_regression(X, y)[0]),
    ],
)
def test_filters_keep_the_best_features_and_every_covariate(kind, classes, merit):
    training = simulated(classes=classes, missing=0.1, covariates=2)
    scaling = Scaling(training, Settings(preprocess={"filter": kind, "keep": 7}))
    for fit in range(4):
        inside = training.folds != fit
        best = np.argsort(merit(imputed(training, inside)[:, :-2], training.outcome.values[inside]))[-7:]
        assert scaling.columns(fit).tolist() == [*sorted(best), 43, 44]


@pytest.mark.parametrize("scale", ["standardise", "centre", "none"])
def test_a_linear_model_on_raw_values_matches_the_scaled_matrix(scale):
    training = simulated(classes=0, covariates=1)
    new = np.setdiff1d(np.arange(34), training.rows)
    training.X[new[0], 3] = np.nan
    scaling = Scaling(training, Settings(preprocess={"scale": scale}))
    columns, coefficients = np.array([3, 9, 44]), np.array([[1.0], [-2.0], [0.5]])
    linear, selection = refitted(scaling, columns, coefficients, np.array([4.0]), "identity")
    expected = 4 + scaling.matrix(3, new, columns) @ coefficients
    fitted = scaling.matrix(3, training.rows, columns)
    assert linear.predict(training.X, new).predicted == pytest.approx(expected[:, 0])
    assert linear.fill == pytest.approx(np.median(training.X[training.rows][:, columns], axis=0))
    assert selection.columns.tolist() == [3, 9]
    assert selection.weights[:, 0] == pytest.approx([1, -2] * fitted.std(axis=0)[:2])
    assert np.array_equal(fitted, training.X[training.rows][:, columns]) == (scale == "none")


def test_each_block_has_its_own_filter():
    training = simulated(p=40)
    block = np.where(np.arange(40) % 10, 0, 1)
    training = replace(training, columns=replace(training.columns, block=block))
    eligible = Scaling(training, Settings(preprocess={"filter": "variance", "keep": 7})).eligible
    assert [set(eligible[:, block == own].sum(axis=1)) for own in (0, 1)] == [{7}, {4}]
