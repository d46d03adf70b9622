import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from benchmarks.glmnet_peer import peer_experiment
from palladio_ray.config.settings import Settings
from palladio_ray.models.elastic_net import ElasticNet, unconverged
from palladio_ray.models.path import scratch
from palladio_ray.preprocessing.scaling import Scaling
from tests.support import ROOT
from tests.support.solver import simulated, whole_path
from tests.support.trainings import fitted, outcome_of, unseen

every_task = pytest.mark.parametrize("classes", [0, 2, 3])


def bits(fit):
    arrays = (fit.search.scores, fit.search.grid["alpha"], fit.selection.weights, fit.linear.intercept)
    return [array.tobytes() for array in (*arrays, fit.linear.columns, fit.linear.fill)]


@every_task
@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_whole_experiment_matches_a_glmnet_loop(classes, missing):
    training = simulated(1, 60, 150, classes, missing, folds=5)
    X, test = training.X, unseen(training)
    fit = fitted(training, model={"patience": 0})
    peer = peer_experiment(
        X, training.rows, training.outcome.values, training.folds, test, training.outcome.task
    )
    assert fit.warning is None
    assert fit.search.scoring == ("deviance" if classes else "squared_error")
    assert fit.search.scores == pytest.approx(peer.losses, rel=0.01)
    assert fit.search.grid["alpha"][fit.search.chosen] == pytest.approx(peer.alpha, rel=1e-9)
    assert np.array_equal(fit.selection.columns, peer.selected)
    assert fit.predict(X, test).predicted == pytest.approx(peer.predicted, abs=0.01)


@every_task
def test_results_depend_on_the_training_rows_alone(classes):
    training = simulated(2, 40, 333, classes, missing=0.05, covariates=1)
    expected = bits(fitted(training))

    fitted(simulated(3, 70, 900, 4))
    X = np.empty(training.X.size + 1)[1:].reshape(training.X.shape)  # aligned differently
    X[:] = training.X
    X[unseen(training)] = [[np.nan], [1e300], [-7], [np.inf]]
    X.flags.writeable = False
    for litter in (0xFF, 0x7F, 0x00):
        for memory, _ in vars(scratch._kept).values():
            memory[:] = litter
        assert bits(fitted(replace(training, X=X))) == expected


@every_task
@pytest.mark.parametrize(("offset", "unit"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_the_features_units_do_not_matter(classes, offset, unit):
    training = simulated(4, 50, 100, classes, missing=0.05)
    moved = replace(training, X=training.X * unit + offset)
    plain, fit = fitted(training), fitted(moved)
    assert len(plain.selection.columns)
    assert np.array_equal(fit.selection.columns, plain.selection.columns)
    np.testing.assert_allclose(fit.selection.weights, plain.selection.weights, atol=1e-5)


def test_a_wild_value_does_not_hide_its_column_from_the_fit_that_holds_it_out():
    training = simulated(5, 45, 100)
    exact = Settings(model={"alphas": [0.05], "inner_tolerance": 0})
    before = whole_path(Scaling(training, exact), exact.model)
    training.X[training.rows[0]] = 1e200
    after = whole_path(Scaling(training, exact), exact.model)
    for ours, expected in zip(after.solution(0, 0), before.solution(0, 0), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-5)
    assert np.isfinite(fitted(training, model={"patience": 0}).search.scores).all()


@every_task
@pytest.mark.parametrize("value", [0.1, np.nan])
def test_without_a_usable_feature_the_model_is_its_intercept(classes, value):
    training = simulated(classes=classes)
    training.X[:] = value
    fit = fitted(training, experiments={"ties": "positive"})
    assert (fit.warning, fit.search.chosen, fit.selection.columns.size) == (None, 0, 0)
    if classes:
        assert not fit.linear.intercept.any()
    else:
        assert fit.linear.intercept == pytest.approx(training.outcome.values.mean())


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_an_empty_balanced_model_has_intercepts_of_exactly_zero(classes):
    fit = fitted(simulated(6, 41, 80, classes), model={"n_alphas": 1}, experiments={"ties": "positive"})
    assert not fit.selection.columns.size
    assert not fit.linear.intercept.any()


def test_an_empty_model_calls_no_sample_positive():
    training = simulated(6, 41, 80)
    prediction = fitted(training, model={"n_alphas": 1}).predict(training.X, training.rows)
    assert not prediction.predicted.any()
    assert prediction.scores == pytest.approx(0.5)


@every_task
def test_covariates_alone_give_the_unpenalised_model(classes):
    training = simulated(7, 120, 3, classes, covariates=3)
    X, test = training.X, unseen(training)
    fit = fitted(training)
    assert fit.warning is None
    assert not fit.selection.columns.size
    if classes:
        peer = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-10, max_iter=1000)
        expected = peer.fit(X[training.rows], training.outcome.values).predict_proba(X[test])[
            :, int(classes == 2) :
        ]
        np.testing.assert_allclose(fit.predict(X, test).scores, expected, atol=1e-5)
    else:
        expected = LinearRegression().fit(X[training.rows], training.outcome.values).predict(X[test])
        np.testing.assert_allclose(fit.predict(X, test).predicted, expected, atol=1e-6)


@every_task
def test_separating_collinear_and_constant_covariates_are_harmless(classes):
    training = simulated(8, 40, 60, classes, covariates=4)
    X = training.X
    X[training.rows, -1] = training.outcome.values
    X[:, -2], X[:, -3], X[:, -4] = 2 * X[:, -1], 5.0, np.nan
    fit = fitted(training)
    assert fit.warning is None
    assert not fit.selection.columns.size
    assert abs(fit.linear.slopes).max() < 50
    assert fit.predict(X, training.rows).predicted == pytest.approx(training.outcome.values, abs=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_may_be_absent_from_an_inner_fit(classes):
    training = simulated(9, 30, 60, classes)
    training.outcome.values[(training.outcome.values == 1) & (training.folds > 0)] = 0
    fit = fitted(training, model={"patience": 0})
    assert fit.warning is None
    assert np.isfinite(fit.search.scores).all()


def test_a_wild_test_value_gives_a_bounded_prediction():
    training = simulated(4, 50, 100, classes=0)
    fit, test, y = fitted(training), unseen(training)[:2], training.outcome.values
    training.X[test, fit.selection.columns[0]] = [1e6, -1e6]
    expected = [y.min() - np.ptp(y), y.max() + np.ptp(y)]
    assert sorted(fit.predict(training.X, test).predicted) == pytest.approx(expected)


def test_a_constant_outcome_is_predicted_exactly():
    training = replace(simulated(classes=0), outcome=outcome_of(np.full(30, 0.1), 0))
    assert (fitted(training).predict(training.X, unseen(training)).predicted == 0.1).all()


def test_a_list_of_l1_ratios_is_searched():
    training = simulated(10, 50, 100)
    fit = fitted(training, model={"l1_ratio": [0.2, 1.0]})
    apart = [fitted(training, model={"l1_ratio": ratio}) for ratio in (0.2, 1.0)]
    best = min(apart, key=lambda one: np.nanmin(one.search.scores))
    assert fit.search.grid["l1_ratio"].tolist() == [0.2] * 30 + [1.0] * 30
    assert np.array_equal(
        fit.search.scores, np.concatenate([one.search.scores for one in apart]), equal_nan=True
    )
    assert np.array_equal(fit.selection.weights, best.selection.weights)


def test_the_filter_limits_what_is_selected():
    training = simulated(11, 50, 300)
    sections = {"preprocess": {"filter": "variance", "keep": 5}, "model": {"alphas": [1e-4]}}
    widest = np.argsort(training.X[training.rows].var(axis=0))[-5:]
    assert fitted(training, **sections).selection.columns.tolist() == sorted(widest)


@pytest.mark.parametrize(
    ("classes", "name", "score", "best"),
    [
        (2, "balanced_accuracy", lambda y, z: metrics.balanced_accuracy_score(y, z[:, 0] >= 0), np.argmax),
        (2, "auc", lambda y, z: metrics.roc_auc_score(y, expit(z[:, 0])), np.argmax),
        (3, "accuracy", lambda y, z: metrics.accuracy_score(y, z.argmax(axis=1)), np.argmax),
        (0, "mae", lambda y, z: metrics.mean_absolute_error(y, z[:, 0]), np.argmin),
    ],
)
def test_another_score_can_choose_and_ties_go_to_the_larger_penalty(classes, name, score, best):
    training, settings = simulated(12, 45, 60, classes), Settings(cv={"scoring": name}, model={"patience": 0})
    path = whole_path(Scaling(training, settings), settings.model)
    folds = [training.folds == fold for fold in range(3)]
    expected = [
        np.mean([score(training.outcome.values[f], outputs[f]) for f in folds])
        for outputs in path.held_out(slice(None))
    ]
    search = ElasticNet(settings).fit(training).search
    assert search.scoring == name
    assert search.scores == pytest.approx(expected)
    assert search.chosen == best(np.round(expected, 10))


def test_a_score_that_no_single_fold_defines_is_pooled():
    search = fitted(simulated(13, 20, 30, folds=20), cv={"scoring": "auc"}).search
    assert search.scores[search.chosen] == np.nanmax(search.scores) > 0.5


def test_a_missing_certificate_is_reported():
    path = whole_path(Scaling(simulated(), Settings()), Settings(model={"alphas": [1, 0.25, 0.1]}).model)
    assert unconverged([path]) is None
    path.trace.certified[1, path._steps[1:]] = False
    assert "in 2 of its fits, at alpha = 0.25 or below" in unconverged([path])


def test_a_second_process_compiles_nothing_and_gets_the_same_bits():
    expected = fitted(simulated()).search.scores.tobytes().hex()
    code = """
from numba.core import event
from palladio_ray.config.settings import Settings
from palladio_ray.models.elastic_net import ElasticNet
from tests.support.solver import simulated, whole_path

with event.install_recorder("numba:compile") as compiled:
    for classes, p in [(0, 45), (3, 7), (2, 64), (2, 45)]:
        training = simulated(classes=classes, p=p)
        training.X.flags.writeable = classes == 3
        fit = ElasticNet(Settings()).fit(training)
print(len(compiled.buffer), fit.search.scores.tobytes().hex())
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment, text=True)
    assert output.split() == ["0", expected]
