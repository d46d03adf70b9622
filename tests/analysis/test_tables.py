"""The tables of whole sessions, recomputed from one another with pandas, scikit-learn and scipy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from palladio_ray.session.steps import analyze
from palladio_ray.store import results
from palladio_ray.store.schemas import analysis_schemas
from tests.support.studies import planted, quick_session


@pytest.fixture(scope="module", params=["binary", "multiclass", "regression"])
def session(request, tmp_path_factory):
    return quick_session(*planted(request.param), tmp_path_factory.mktemp("session"))


def frame(session, name):
    return session.table(name).to_pandas()


def test_every_table_has_its_schema(session):
    for name, schema in analysis_schemas(session.summary["task"]).items():
        assert session.table(name).schema.equals(schema), name


def test_the_planted_features_are_found(session):
    summary = session.summary
    assert (summary["p_value"], summary["significant"], summary["partial"]) == (0.05, True, False)
    assert set(summary["signature"][:3]) == set(summary["confirmed"][:3]) == {"x0", "x1", "x2"}
    assert summary["experiments"] == {"regular": 12, "permutation": 12, "relabelled": 76}


def test_scores_follow_from_the_predictions(session):
    experiments = frame(session, "experiments").set_index(["batch", "experiment"])
    scorer = metrics.r2_score if session.summary["task"] == "regression" else metrics.balanced_accuracy_score
    for key, rows in frame(session, "predictions").groupby(["batch", "experiment"]):
        stored = experiments.loc[key]
        assert stored[session.summary["metric"]] == pytest.approx(scorer(rows.actual, rows.predicted))
        if session.summary["task"] == "binary":
            assert stored.auc == pytest.approx(metrics.roc_auc_score(rows.actual == "case", rows.score))
            assert ((rows.score >= 0.5) == (rows.predicted == "case")).all()


@pytest.mark.filterwarnings("ignore:ks_2samp")
def test_statistics_follow_from_the_scores(session):
    batches = dict(list(frame(session, "experiments").groupby("batch")))
    for row in frame(session, "statistics").itertuples():
        regular, permutation = batches["regular"][row.metric], batches["permutation"][row.metric]
        null = batches["relabelled"].groupby("relabelling")[row.metric].mean()
        sign = -1 if row.metric in ("rmse", "mae") else 1
        ks = stats.ks_2samp(regular.round(12), permutation.round(12))
        assert (row.regular_mean, row.regular_sd) == pytest.approx((regular.mean(), regular.std()))
        assert (row.ks_statistic, row.ks_p_value) == pytest.approx((ks.statistic, ks.pvalue))
        assert row.p_value == (1 + (sign * (null - regular.mean()) >= -1e-12).sum()) / 20


def test_frequencies_and_stability_follow_from_the_selections(session):
    frequencies = frame(session, "frequencies").set_index("feature")
    selections = frame(session, "selections").drop_duplicates(["batch", "experiment", "feature"])
    for batch in ("permutation", "regular"):
        own = selections[selections.batch == batch]
        chosen = (
            pd.crosstab(own.experiment, own.feature).reindex(range(12), columns=frequencies.index).fillna(0)
        )
        assert (chosen.sum() == frequencies[f"{batch}_count"]).all()
    assert frequencies.regular_count.is_monotonic_decreasing
    assert list(frequencies.index[chosen.mean() >= 0.75]) == session.summary["signature"]
    assert list(frame(session, "experiments").n_selected[:12]) == list(chosen.sum(axis=1))
    share = chosen.sum(axis=1).mean() / 60
    assert session.summary["stability"] == pytest.approx(1 - chosen.var().mean() / (share * (1 - share)))


def test_effects_point_the_way_they_were_planted(session):
    rows = frame(session, "frequencies").set_index("feature").loc[["x0", "x1", "x2"]]
    expected = {"binary": ["case"] * 3, "multiclass": ["a", "b", "c"], "regression": [""] * 3}
    assert list(rows.toward.fillna("")) == expected[session.summary["task"]]
    assert (rows.mean_weight > 0).all()


def test_each_experiment_chose_the_best_point_of_its_curve(session):
    params = frame(session, "experiments").params
    for experiment, curve in frame(session, "curves").groupby("experiment"):
        (chosen,) = curve[curve.chosen].itertuples()
        assert (len(curve), chosen.score) == (30, curve.score.min())
        assert json.loads(chosen.params) == json.loads(params[experiment])
        assert json.loads(chosen.params)["alpha"] > 0


def test_pooled_tables_count_the_regular_batch(session):
    regular = frame(session, "predictions").query("batch == 'regular'")
    samples = frame(session, "samples").set_index("sample")
    if session.summary["task"] == "regression":
        error = (regular.actual - regular.predicted).abs()
    else:
        error = regular.actual != regular.predicted
        confusion = frame(session, "confusion").set_index(["actual", "predicted"])["count"]
        assert confusion[confusion > 0].to_dict() == regular.groupby(["actual", "predicted"]).size().to_dict()
    np.testing.assert_allclose(samples.error, error.groupby(regular["sample"]).mean()[samples.index])
    assert (samples.times_tested == 3).all()


def test_tables_do_not_depend_on_the_block_size(session, monkeypatch):
    before = dict(session.tables)
    monkeypatch.setattr(results, "AT_ONCE", 5)
    again = analyze(session.folder, report=False)
    assert again.summary == session.summary
    assert [name for name, table in before.items() if not again.table(name).equals(table)] == []
