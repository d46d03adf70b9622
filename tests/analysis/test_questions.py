"""Intervals, panels, sites and the learning curve, against plain loops and simulation."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import palladio_ray
from benchmarks import intervals
from benchmarks.studies import Population, stored
from palladio_ray.analysis.intervals import AHEAD, Consensus, Intervals, Z
from palladio_ray.config import validate
from palladio_ray.estimators import ElasticNetClassifier, ElasticNetRegressor
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds.learning import part
from palladio_ray.metrics.risks import risk_offsets, risks
from palladio_ray.models.linear import Linear
from tests.support.studies import experiments_of, planted, quick_session

UNTESTED = {"significance": {"relabellings": 0, "decoys": 0}}


def frame(task="binary", **study):
    X, y = planted(task, **study)
    return pd.DataFrame(X).add_prefix("g"), y


def session_of(X, y, out, experiments={}, **options):  # noqa: B006
    return quick_session(X, y, out, experiments={"permutation": 0, **experiments}, **UNTESTED, **options)


@pytest.mark.parametrize("population", [Population(40, 0, features=40), Population(40, 0.7, features=40)])
def test_the_interval_holds_the_true_score(population):
    found = [intervals.study(population, seed, experiments={"regular": 12})["score"] for seed in range(25)]
    _, low, high, truth = np.transpose(found)
    assert ((low <= truth) & (truth <= high)).sum() >= 21
    assert (high - low).mean() < 0.4


@cache
def analysed(task="binary", effect=1):
    """A study, its regular experiments, their consensus, and its intervals."""
    bench = Experiments(Population(40, effect, task, features=20).draw(0), validate({}))
    results, consensus = stored(bench, "regular", 40), Consensus(bench.dataset)
    consensus.add(results)
    means = {name: own.mean() for name, own in results.metrics.items()}
    return results, consensus, Intervals(bench.dataset, 30, True, consensus, means)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(0, 1), min_size=4, max_size=30),
    st.booleans(),
    st.sampled_from(["balanced_accuracy", "auc", "f1", "mcc", "r2", "rmse"]),
)
def test_an_interval_holds_its_score_and_only_possible_ones(scores, constant, metric):
    task, none = "regression" if metric in ("r2", "rmse") else "binary", np.empty(0)
    _, consensus, intervals = analysed(task)
    model = (
        Linear(task, "identity", np.arange(0), none, none, np.empty((0, 1)), np.zeros(1))
        if constant
        else None
    )
    low, high = intervals.around(metric, score := np.mean(scores), np.array(scores), consensus, model)
    assert low <= score <= high and (low < score < high or np.ptp(scores) < 1e-6)
    assert (metric == "rmse" or high <= 1) and (metric in ("r2", "mcc") or low >= 0)


@pytest.mark.parametrize("splits", [4, 10, 30])
def test_few_splits_widen_it_as_students_t_does(splits):
    gains = np.random.default_rng(0).normal(size=splits)
    low, _ = analysed("regression")[2].of_gain("r2", gains, 0, selected=True)
    error = gains.std(ddof=1) * np.sqrt(1 / splits + 1 / 3) * stats.t.ppf(0.975, splits - 1) / 1.96
    assert gains.mean() - low == pytest.approx(max((Z - AHEAD) * error, Z * stats.sem(gains)), rel=0.01)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_instability_is_the_share_of_variance_within_samples(task):
    results, consensus, _ = analysed(task, 0.5)
    outputs = pd.Series(results.flat("scores" if task == "binary" else "predicted"))
    by_sample = outputs.groupby(results.flat("test"))
    within = ((outputs - by_sample.transform("mean")) ** 2).sum() / (len(outputs) - by_sample.ngroups)
    assert consensus.instability == pytest.approx(within / outputs.var(), abs=0.002)


def test_a_final_model_without_features_scores_at_chance_and_gains_nothing(tmp_path):
    X, y = frame(shift=0, seed=1)
    session = session_of(X, y, tmp_path / "a", {"regular": 40})
    (low, high), score = session.summary["score_interval"], session.summary["score"]
    assert session.summary["constant"] and "can only score at chance" in repr(session)
    assert low < score < high and low <= 0.5 <= high and high - low < 0.1
    X["age"] = np.random.default_rng(0).normal(y == "case")
    s = session_of(X, y, tmp_path / "b", {"regular": 40}, data={"covariates": ["age"]}).summary
    assert not s["constant"] and np.ptp(s["score_interval"]) > 0.2
    assert s["gain_interval"][0] < 0 < s["gain_interval"][1] < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_without_features_ends_at_an_r2_of_exactly_zero(tmp_path, seed):
    X, y = np.split(np.random.default_rng(seed).normal(3, size=(40, 11)), [10], axis=1)
    summary = session_of(X, y[:, 0], tmp_path, {"regular": 40}, model={"alphas": [99]}).summary
    assert str(summary["score_interval"][1]) == "0.0"


def test_a_perfect_score_is_not_certain_and_copies_of_a_subject_add_nothing(tmp_path):
    X, y = planted(n=24, p=10, shift=8)
    alone = session_of(X, y, tmp_path / "a").summary
    copied = session_of(X.repeat(3, axis=0), y.repeat(3), tmp_path / "b", groups=np.arange(72) // 3).summary
    assert alone["score_interval"] == copied["score_interval"] == [1 - 3 / 24, 1]


def test_each_addition_can_be_turned_off_and_changes_nothing_else(tmp_path):
    X, y = frame()
    X["site"] = np.repeat(["north", "south"], 24)
    off = {"panels": False, "learning": False, "sites": False}
    whole = session_of(X, y, tmp_path / "on")
    bare = session_of(X, y, tmp_path / "off", off, analysis={"interval": False, "risks": False})
    for name in ("panels", "panel_models", "learning", "sites"):
        assert len(whole.table(name)) and not len(bare.table(name))
    for key in ("score_interval", "auc_interval", "panel", "learning", "sites", "risk_offsets"):
        assert whole.summary[key] and not bare.summary[key]
    assert bare.summary["total"] == 13 and bare.table("experiments").equals(whole.table("experiments"))


def test_matched_splits_have_no_interval(tmp_path):
    assert session_of(*frame(), tmp_path, {"method": "dobscv"}).summary["score_interval"] is None


def test_max_features_refits_the_heaviest_at_half_the_penalty():
    X, y = planted("regression")
    whole, panel = ElasticNetRegressor().fit(X, y), ElasticNetRegressor(max_features=2).fit(X, y)
    heaviest = np.sort(np.argsort(-np.abs(whole.coef_ * X.std(axis=0)))[:2])
    assert whole.support_.sum() > 2 and panel.get_support(indices=True).tolist() == heaviest.tolist()
    # glmnet's penalty is for the standardised outcome.
    plain = ElasticNet(whole.best_params_["alpha"] / 2 / y.std(), tol=1e-12)
    plain = make_pipeline(StandardScaler(), plain).fit(X[:, heaviest], y / y.std())
    assert panel.predict(X) == pytest.approx(plain.predict(X[:, heaviest]) * y.std(), abs=1e-3)


@pytest.mark.parametrize(
    ("task", "model"),
    [("binary", "svm_rfe"), ("multiclass", "elastic_net"), ("regression", "l1l2")],
)
def test_a_panels_row_is_what_max_features_scores(task, model, tmp_path):
    X, y = frame(task)
    X["kind"], X["age"] = np.where(X["g0"] > 1, "high", "low"), np.arange(48) % 5
    options = {"experiments": {"regular": 4, "panels": [2]}, "data": {"covariates": ["age"]}}
    whole = session_of(X, y, tmp_path / "a", model={"name": model}, **options)
    limited = session_of(X, y, tmp_path / "b", model={"name": model, "max_features": 2}, **options)
    (row,) = whole.table("panels").to_pylist()
    expected = limited.summary["score"]
    if task == "regression":
        expected = r2_score(*limited.table("predictions").select(["actual", "predicted"]).columns)
        assert limited.summary["pooled_score"] == pytest.approx(expected)
    assert row["score"] == pytest.approx(expected)
    assert limited.table("experiments").to_pandas()["n_selected"].max() == 2
    assert {*row["features"], "age", None} == set(limited.table("final_model")["feature"].to_pylist())
    assert whole.table("panel_models").drop_columns("size").equals(limited.table("final_model"))


def test_the_test_rows_do_not_choose_the_panel():
    X, y = planted(shift=1)
    bench = experiments_of(X, y)
    _, test = bench.split(("regular", 0), 0)
    X = X.copy()
    X[test[1:], 30] += 50 * (y[test[1:]] == "case")
    for number in range(4):
        before, after = bench.run("panel", number), experiments_of(X, y).run("panel", number)
        assert before.prediction.scores[0] == after.prediction.scores[0]


def test_the_planted_features_are_the_panel_and_noise_has_none(tmp_path):
    signal = quick_session(*frame("regression", n=80), tmp_path / "a").summary
    assert sorted(signal["panel"]["features"]) == ["g0", "g1", "g2"]
    noise = quick_session(*frame(shift=0, seed=1), tmp_path / "b")
    assert not noise.summary["significant"] and noise.summary["panel"] is noise.summary["learning"] is None
    assert not any(noise.table("panels")["recommended"].to_pylist())
    assert "panel" not in repr(noise).partition("Results:")[0]


def test_site_scores_are_those_of_a_plain_loop(tmp_path):
    X, y = frame(n=72, shift=0.8)
    site = np.repeat(["north", "east", "south"], 24)
    subject = np.arange(72)
    subject[30] = 0  # seen in two sites
    model = make_pipeline(StandardScaler(), LogisticRegression())
    session = session_of(X.assign(site=site), y, tmp_path, estimator=model, groups=subject)
    expected = {}
    for name in np.unique(site):
        train = ~np.isin(subject, subject[site == name])
        predicted = model.fit(X[train], y[train]).predict(X[site == name])
        expected[name] = balanced_accuracy_score(y[site == name], predicted)
    assert {row["site"]: row["score"] for row in session.summary["sites"]} == pytest.approx(expected)
    assert not session.summary["panel_sizes"]


def test_a_built_in_models_site_scores_are_too(tmp_path):
    X, y = frame("regression")
    site = np.arange(48) % 3
    session = session_of(X.assign(site=[f"s{own}" for own in site]), y, tmp_path, model={"alphas": 0.3})
    fits = [ElasticNetRegressor(alphas=0.3).fit(X[site != own], y[site != own]) for own in range(3)]
    expected = [r2_score(y[site == own], fit.predict(X[site == own])) for own, fit in enumerate(fits)]
    assert session.table("sites")["score"].to_pylist() == pytest.approx(expected, abs=1e-4)


def test_a_site_that_cannot_be_scored_says_why_and_pairs_are_no_sites(tmp_path):
    X, y = frame()
    site = np.where((y == "case") | (np.arange(48) < 30), "clinic", "blood bank")
    bank, clinic = session_of(X.assign(site=site), y, tmp_path / "a", data={"strata": "site"}).summary[
        "sites"
    ]
    assert bank["score"] > 0.7 and "has no case" in bank["note"]
    assert clinic["score"] is None and "too few samples of 'case'" in clinic["note"]
    pairs = {"groups": "pair", "strata": "pair"}
    assert not session_of(X.assign(pair=np.arange(48) // 2), y, tmp_path / "b", data=pairs).summary["sites"]


def test_strata_are_called_what_their_column_calls_them(tmp_path):
    X, y = frame()
    session = session_of(X.assign(batch=np.repeat(["one", "two"], 24)), y, tmp_path)
    said = repr(session).partition("Results:")[0]
    assert "2 batches score" in said and "batches mixed" in said and "site" not in said


def test_a_repeated_split_counts_once(tmp_path):
    X, y = frame(n=60, shift=1)
    X["age"], sites = np.arange(60) % 7, {"groups": "site", "strata": "site", "covariates": ["age"]}
    session = session_of(X.assign(site=np.arange(60) // 12), y, tmp_path, {"regular": 40}, data=sites)
    tests = session.table("predictions").to_pandas().groupby("experiment")["sample"].agg(frozenset)
    assert tests.is_unique and session.summary["experiments"]["regular"] == len(tests) <= 15
    assert session.table("frequencies")["regular_count"][0].as_py() <= len(tests)
    assert f"Only {len(tests)} of the 40 splits differ" in session.summary["notes"][-1]
    assert session.summary["gain"] == pytest.approx(
        session.summary["score"] - session.summary["covariates_only_score"]
    )


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 3), st.integers(1, 3))
def test_smaller_training_sets_are_nested_and_keep_subjects_and_classes(seed, visits, classes):
    subjects = np.arange(30).repeat(visits)
    labels = np.random.default_rng(seed).permutation(np.minimum(np.arange(30) // 4, classes - 1))[subjects]
    small, large = (part(subjects, labels, share, 5, np.random.default_rng(seed)) for share in (0.1, 0.8))
    assert set(small) <= set(large) and 24 <= len(large) / visits <= 26
    assert (np.unique_counts(subjects[small]).counts == visits).all()
    assert (np.bincount(labels[small], minlength=classes) >= 3 * visits).all()


def test_the_learning_curve_rises_or_levels_off(tmp_path):
    only = {"regular": 40, "panels": False}
    hard = session_of(*frame("regression", n=40, p=200), tmp_path / "a", only)
    curve = hard.table("learning").to_pydict()
    assert curve["n_training"] == [8, 15, 22, 30] and curve["score"][-1] == hard.summary["score"]
    assert hard.summary["learning"]["trend"] == "rising"
    easy = session_of(*frame("regression", n=300, p=10), tmp_path / "b", only)
    assert easy.summary["learning"]["trend"] == "level"


def test_a_size_that_an_estimator_cannot_fit_is_left_out(tmp_path):
    session = session_of(*frame(), tmp_path, estimator=make_pipeline(PCA(20), LogisticRegression()))
    assert session.table("learning")["n_training"].to_pylist() == [27, 36]
    with pytest.raises(palladio_ray.InputError, match="max_features has no effect"):
        session_of(*frame(), tmp_path / "b", estimator=ElasticNetClassifier(), model={"max_features": 2})


@pytest.mark.parametrize("counts", [[900, 100], [600, 300, 100]])
def test_risks_of_a_calibrated_model_follow_bayes_rule(counts):
    k, rng = len(counts), np.random.default_rng(0)
    actual = np.arange(k).repeat(np.multiply(counts, 20))
    odds = np.exp(rng.normal(size=(len(actual), k)) + np.eye(k)[actual])
    balanced = (odds / odds.sum(axis=1, keepdims=True))[:, 1 if k == 2 else 0 :]
    offsets = risk_offsets(balanced, actual, np.array(counts))
    assert offsets == pytest.approx(np.log(np.divide(counts, counts[0])), abs=0.05)
    assert risks(balanced, offsets)[:, -1].mean() == pytest.approx(0.1, abs=0.001)


def test_certain_predictions_stay_certain():
    actual = np.array([0] * 8 + [1] * 2)
    certain = actual[:, None].astype(float)
    assert (risks(certain, risk_offsets(certain, actual, np.array([8, 2]))) == certain).all()
