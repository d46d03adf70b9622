"""What a session relies on, whichever model it runs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray.errors import InputError
from palladio_ray.models import registry
from palladio_ray.models.elastic_net import ElasticNet
from tests.support.trainings import fitted, model_for, simulate, unseen

SGD = {"estimator": "sklearn.linear_model.SGDClassifier", "grid": {"alpha": [0.01, 1]}}
MODELS = pytest.mark.parametrize(
    "model", [{"name": "l1l2", "n_alphas": 5}, {"name": "svm_rfe"}, SGD], ids=str
)
PREPROCESS = st.fixed_dictionaries(
    {
        "scale": st.sampled_from(["none", "centre", "standardise"]),
        "filter": st.sampled_from(["variance", "univariate"]),
        "keep": st.integers(1, 50),
    }
)


@MODELS
@settings(max_examples=12)
@given(st.integers(0, 99), st.integers(2, 3), st.integers(0, 2), st.sampled_from([0, 0.2]), PREPROCESS)
def test_other_rows_change_no_bit(model, seed, classes, covariates, missing, preprocess):
    training = simulate(seed, classes=classes, covariates=covariates, missing=missing)
    spoiled = training.X.copy()
    spoiled[unseen(training)] = 1e6
    one, other = (
        fitted(replace(training, X=X), model=model, preprocess=preprocess) for X in (training.X, spoiled)
    )
    assert one.warning is None
    assert len(one.selection.columns) <= min(40, preprocess["keep"])
    assert one.selection.columns.max(initial=0) < 40
    assert np.array_equal(one.search.scores, other.search.scores)
    assert np.array_equal(one.selection.weights, other.selection.weights)
    scores = [fit.predict(training.X, unseen(training)).scores for fit in (one, other)]
    assert np.array_equal(*scores)


@MODELS
def test_a_filter_does_not_see_its_validation_fold(model):
    training = simulate(n=60, p=3000)
    noise = replace(training, X=np.random.default_rng(1).normal(size=training.X.shape))
    sections = {"preprocess": {"filter": "univariate", "keep": 20}, "cv": {"scoring": "auc"}}
    assert fitted(noise, model=model, **sections).search.scores.max() < 0.75


@pytest.mark.parametrize("name", ["l1l2", "svm_rfe"])
@pytest.mark.parametrize("covariates", [0, 2])
def test_constant_features_are_not_selected(name, covariates):
    training = simulate(covariates=covariates)
    X = training.X.copy()
    X[:, :41] = 3
    fit = fitted(replace(training, X=X), model={"name": name})
    assert len(fit.selection.columns) == 0
    assert np.isfinite(fit.predict(X, unseen(training)).scores).all()


@pytest.mark.parametrize(
    ("task", "sections", "message"),
    [
        ("binary", {"model": {"name": "svm-rfe"}}, "Did you mean 'svm_rfe'"),
        ("binary", {"model": {"C": 1}}, "model.C has no effect on the model 'elastic_net'"),
        ("binary", {"model": {"name": "svm_rfe", "l1_ratio": 1}}, "model.l1_ratio has no effect"),
        ("binary", {"model": {"grid": {"alpha": [1]}}}, "model.grid has no effect"),
        ("regression", {"model": {"name": "svm_rfe"}}, "cannot do regression"),
        ("binary", {"cv": {"scoring": "r2"}}, "when the task is binary"),
        ("binary", {"cv": {"scoring": "balanced_acuracy"}}, "Did you mean 'balanced_accuracy'"),
        ("binary", {"model": {"name": "sklearn"}}, "needs an estimator"),
        ("binary", {"model": {"name": "l1l2", **SGD}}, "an estimator is given too"),
        ("binary", {"model": {"file": "a.py", **SGD}}, "either estimator or file"),
    ],
)
def test_unsuitable_settings_are_refused(task, sections, message):
    with pytest.raises(InputError, match=message):
        model_for(task, **sections)


def test_one_line_adds_a_model(monkeypatch):
    monkeypatch.setitem(registry.MODELS, "net", "palladio_ray.models.elastic_net:ElasticNet")
    assert isinstance(model_for("binary", model={"name": "net", "n_alphas": 3}), ElasticNet)
