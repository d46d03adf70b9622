import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import metrics
from sklearn.calibration import calibration_curve

from palladio_ray.metrics.calibration import calibration
from palladio_ray.metrics.roc import roc_curve
from palladio_ray.metrics.tables import confusion_table, roc_table

tied = st.sampled_from([-1.0, -0.0, 0.0, 0.25, 0.5, 1.0]) | st.floats(-1e9, 1e9)


@st.composite
def scored(draw, score=tied):
    rows = [(True, draw(score)), (False, draw(score)), *draw(st.lists(st.tuples(st.booleans(), score)))]
    return tuple(map(np.array, zip(*draw(st.permutations(rows)), strict=True)))


@given(scored())
def test_roc_and_auc_equal_scikit_learn(data):
    roc = roc_curve(*data)
    expected = metrics.roc_curve(*data, drop_intermediate=False)
    for ours, theirs in zip((roc.fpr, roc.tpr, roc.thresholds), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert roc.auc == pytest.approx(metrics.roc_auc_score(*data), abs=1e-14)


@given(scored())
def test_precision_and_recall_equal_scikit_learn(data):
    roc = roc_curve(*data)
    precision, recall, _ = metrics.precision_recall_curve(*data)
    np.testing.assert_allclose([roc.precision, roc.tpr], [precision[::-1], recall[::-1]])
    assert roc.average_precision == pytest.approx(metrics.average_precision_score(*data))


@given(scored(), tied)
def test_the_point_at_a_threshold_counts_scores_at_least_that(data, threshold):
    (is_positive, score), roc = data, roc_curve(*data)
    point, called = roc.point_at(threshold), score >= threshold
    assert (roc.tp[point], roc.fp[point]) == ((called & is_positive).sum(), (called & ~is_positive).sum())


@pytest.mark.parametrize("is_positive", [[True, True], [False, False], []])
def test_one_class_has_no_curve(is_positive):
    assert roc_curve(np.array(is_positive, bool), np.arange(len(is_positive), dtype=float)) is None


@given(scored())
def test_delong_equals_the_pairwise_definition(data):
    is_positive, score = data
    assume(min(is_positive.sum(), (~is_positive).sum()) > 1)
    wins = (np.sign(score[is_positive][:, None] - score[~is_positive]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    interval = roc_curve(*data).delong_interval()
    if variance == 0:
        assert interval is None
    else:
        assert interval == pytest.approx(np.clip(norm.interval(0.95, wins.mean(), variance**0.5), 0, 1))


def test_delong_covers_the_true_auc_95_times_in_100():
    rng, is_positive, truth = np.random.default_rng(0), np.arange(300) < 100, norm.cdf(1 / 2**0.5)
    intervals = [roc_curve(is_positive, rng.normal(is_positive)).delong_interval() for _ in range(1500)]
    assert np.mean([low <= truth <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("share", [0.5, 0.001])
def test_landmarks_keep_the_shape_even_beside_a_large_tie(share):
    rng = np.random.default_rng(0)
    is_positive = rng.random(200_000) < share
    score = rng.normal(is_positive)
    score[np.abs(score) < 0.5] = 0
    roc = roc_curve(is_positive, score)
    kept = roc.landmarks(1000)
    assert len(kept) <= 1000
    assert (kept[0], kept[-1]) == (0, len(roc.tp) - 1)
    assert np.trapezoid(roc.tpr[kept], roc.fpr[kept]) == pytest.approx(roc.auc, abs=5e-4)


@given(scored(st.sampled_from([0, 0.1, 0.5, 1.0]) | st.integers(0, 1024).map(lambda n: n / 1024)))
def test_calibration_equals_scikit_learn(data):
    ours = calibration(data[0], data[1].astype(float))
    np.testing.assert_allclose([ours.observed, ours.predicted], calibration_curve(*data, n_bins=10))
    assert ours.brier == pytest.approx(metrics.brier_score_loss(*data))
    assert ours.count.sum() == len(data[0])


def test_the_roc_table_has_the_scored_states_that_occur():
    actual, scores = np.array([0, 2, 2]), np.array([[0.9, 0, 0.1], [0.2, 0, 0.8], [0.2, 0, 0.8]])
    assert roc_table(actual, scores, "abc").to_pydict() == {
        "state": [*"aaaccc"],
        "threshold": [np.inf, 0.9, 0.2, np.inf, 0.8, 0.1],
        "fpr": [0, 0, 1] * 2,
        "tpr": [0, 1, 1] * 2,
    }
    assert roc_table(actual // 2, scores[:, 2:], ["no", "yes"])["state"].to_pylist() == ["yes"] * 3


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_the_confusion_table_equals_scikit_learn(pairs):
    actual, predicted = np.array(pairs).T
    expected = metrics.confusion_matrix(actual, predicted, labels=range(3))
    assert confusion_table(actual, predicted, "abc").to_pylist() == [
        {"actual": "abc"[a], "predicted": "abc"[p], "count": n} for (a, p), n in np.ndenumerate(expected)
    ]
