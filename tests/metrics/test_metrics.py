import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from palladio_ray.metrics.sets import TestSets
from palladio_ray.outcomes import OUTCOMES

METRICS = {task: outcome.metrics for task, outcome in OUTCOMES.items()}

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")
sizes = st.lists(st.integers(1, 12), min_size=1, max_size=3).map(np.array)


def each(sizes, *arrays):
    return zip(*(np.split(array, np.cumsum(sizes)[:-1]) for array in arrays), strict=True)


def reference(actual, predicted, scores, k):
    options = {"average": "binary" if k == 2 else "macro", "zero_division": 0}
    aucs = [
        metrics.roc_auc_score(actual == state, score)
        for state, score in zip(range(k - scores.shape[1], k), scores.T, strict=True)
        if 0 < (actual == state).sum() < len(actual)
    ]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(actual, predicted, **options)
    return {
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
        "accuracy": metrics.accuracy_score(actual, predicted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "mcc": metrics.matthews_corrcoef(actual, predicted),
        "auc": np.mean(aucs) if aucs else np.nan,
    }


@given(sizes, st.integers(2, 4), st.integers(0, 2**32))
def test_classification_equals_scikit_learn_with_ties_and_absent_classes(sizes, k, seed):
    rng = np.random.default_rng(seed)
    actual, predicted = rng.integers(k, size=(2, sizes.sum()))
    scores = rng.integers(4, size=(sizes.sum(), 1 if k == 2 else k)) / 3
    sets = TestSets(sizes, actual, predicted, scores, k)
    expected = [reference(*one, k) for one in each(sizes, actual, predicted, scores)]
    for name, metric in METRICS["binary" if k == 2 else "multiclass"].items():
        np.testing.assert_allclose(
            metric.compute(sets), [e[name] for e in expected], atol=1e-12, err_msg=name
        )


@given(sizes, st.integers(0, 2**32), st.sampled_from([0, 1e6]))
def test_regression_equals_scikit_learn(sizes, seed, offset):
    sizes = sizes + 1
    actual, predicted = offset + np.random.default_rng(seed).normal(size=(2, sizes.sum()))
    sets = TestSets(sizes, actual, predicted, np.empty((len(actual), 0)), 0)
    peers = {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }
    for name, metric in METRICS["regression"].items():
        expected = [peers[name](*one) for one in each(sizes, actual, predicted)]
        np.testing.assert_allclose(metric.compute(sets), expected, rtol=1e-7)


def test_r2_of_a_constant_outcome_is_undefined():
    sets = TestSets(np.array([3, 1]), np.full(4, 0.1), np.zeros(4), np.empty((4, 0)), 0)
    assert np.isnan(METRICS["regression"]["r2"].compute(sets)).all()


def test_main_metrics():
    assert [next(iter(metrics)) for metrics in METRICS.values()] == [
        "balanced_accuracy",
        "balanced_accuracy",
        "r2",
        "c_index",
    ]
