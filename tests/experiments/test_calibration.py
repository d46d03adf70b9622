"""The verdict on the benchmark's designs, with nothing set. Few studies, so only a bad fault shows."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.designs import DESIGNS, VERDICT_ONLY, experiments_of, frame, is_significant
from benchmarks.simulation import session_summary
from palladio_ray import InputError
from tests.support.studies import quick_session

QUICK = {"experiments": {"regular": 4}, "significance": {"relabellings": 9, "splits": 4, "level": 0.1}}
ROW = np.arange(60)


def significant(name, signal, seeds):
    studies = (DESIGNS[name](np.random.default_rng(seed), signal)[:3] for seed in seeds)
    return sum(
        is_significant(experiments_of(*study, **QUICK, seed=seed)) for seed, study in enumerate(studies)
    )


def test_noise_is_seldom_significant():
    counts = {name: significant(name, False, range(10)) for name in DESIGNS}
    # At a level of 0.1, chance gives 5 of 10 once in 600 times, and 22 of 110 once in 1,000.
    assert max(counts.values()) < 5, counts
    assert sum(counts.values()) < 22, counts


@pytest.mark.parametrize(
    ("name", "unaware"), [("copies", "groups"), ("batch", "strata"), ("curved", "curves")]
)
def test_that_would_not_be_so_without_the_design(name, unaware):
    studies = [DESIGNS[name](np.random.default_rng(seed), False) for seed in range(10)]
    blind = (experiments_of(X, y, data | {unaware: "none"}, **QUICK) for X, y, data, _ in studies)
    assert sum(map(is_significant, blind)) >= 5


@pytest.mark.parametrize("name", ["subjects", "batch"])
@pytest.mark.parametrize("signal", [0, 2.5])
def test_a_whole_session_gives_the_verdict_that_is_counted_here(name, signal):
    X, y, data, _ = DESIGNS[name](np.random.default_rng(0), signal)
    quick = {
        "experiments": QUICK["experiments"] | VERDICT_ONLY,
        "significance": QUICK["significance"] | {"decoys": 0},
    }
    assert session_summary(X, y, **quick)["significant"] == is_significant(
        experiments_of(X, y, data, **QUICK)
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_a_strong_signal_is_found(name):
    assert significant(name, 2.5, [0]) == 1


def test_an_outcome_that_is_the_batch_cannot_be_told_from_it(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 20)) + (ROW % 2)[:, None]
    summary = quick_session(frame(X, plate=ROW % 4), ROW % 2, tmp_path).summary
    assert "the outcome cannot be told from the plate" in summary["verdict"]
    assert (summary["significant"], summary["powerless"], summary["n_strata"]) == (False, True, 4)
    assert summary["relabelled_score"] > 0.9


def test_an_outcome_that_is_a_patients_share_of_a_batch_cannot_be_told_from_it(tmp_path):
    y = ROW // 4 % 2
    plate = (1 + 2 * y > ROW % 4) * 1
    X = np.random.default_rng(0).normal(size=(60, 20)) + plate[:, None]
    summary = quick_session(frame(X, patient=ROW // 4, plate=plate), y, tmp_path).summary
    assert "the outcome cannot be told from the plate" in summary["verdict"]


def test_batches_too_fine_to_shuffle_in_are_asked_about(tmp_path):
    rng = np.random.default_rng(0)
    table = frame(rng.normal(size=(60, 20)), plate=rng.integers(12, size=60), lane=rng.integers(12, size=60))
    with pytest.raises(InputError, match=r"The batches \(plate \+ lane\).* data\.strata"):
        quick_session(table, ROW % 2, tmp_path)
    assert quick_session(table, ROW % 2, tmp_path, strata="plate").summary["n_strata"] == 12


@pytest.mark.parametrize("estimator", [None, LinearRegression()], ids=["built-in", "own"])
def test_a_curve_is_in_the_model_and_its_predictions_unless_that_is_the_users_own(estimator, tmp_path):
    rng = np.random.default_rng(0)
    age, X = rng.uniform(20, 80, 60), rng.normal(size=(60, 3))
    y = (age - 45) ** 2 / 100 + rng.normal(0, 0.05, 60)
    session = quick_session(frame(X, age=age), y, tmp_path, data={"covariates": "age"}, estimator=estimator)
    assert session.summary["covariates_only_score"] > 0.95
    new = session.predict(frame(0 * X[:3], age=[30.0, 45.0, 70.0]), estimator=estimator, allow_no_signal=True)
    if estimator is None:
        assert new["predicted"].to_pylist() == pytest.approx([2.25, 0, 6.25], abs=0.1)
    else:
        line = LinearRegression().fit(np.column_stack([X, age]), y).predict([[0, 0, 0, 30]])
        assert new["predicted"][0].as_py() == pytest.approx(line[0])
