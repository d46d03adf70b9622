"""Studies and sessions that are out of the ordinary."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from palladio_ray.session.steps import analyze
from palladio_ray.session.use.compare import compare
from palladio_ray.session.use.query import query
from tests.support.studies import planted, quick_session

FEW = {"experiments": {"regular": 4, "permutation": 0}, "significance": {"relabellings": 0, "decoys": 0}}


def test_noise_has_no_signal_and_a_signature_not_to_be_trusted(tmp_path):
    summary = quick_session(*planted(shift=0), tmp_path).summary
    assert (summary["significant"], summary["confirmed"]) == (False, [])
    assert "not to be trusted" in summary["verdict"]


def test_nothing_is_confirmed_under_a_negative_verdict_and_the_q_values_stay(tmp_path):
    positive = quick_session(*planted(), tmp_path)
    q_values = positive.table("frequencies")["q_value"]
    assert positive.summary["confirmed"]
    negative = quick_session(*planted(), tmp_path, significance={"level": 0.01})
    assert (negative.summary["significant"], negative.summary["confirmed"]) == (False, [])
    assert negative.table("frequencies")["q_value"].equals(q_values)
    assert not query(negative.folder, "FROM frequencies WHERE confirmed")
    assert "x0" not in repr(negative)
    (pair,) = compare([positive, negative])
    assert (pair["without_signal"], pair["shared"], pair["jaccard"]) == ([str(negative.folder)], [], None)


def test_a_session_of_the_first_release_keeps_its_tables_but_is_not_worded_as_a_finding(tmp_path, caplog):
    folder = quick_session(*planted(), tmp_path, significance={"level": 0.01}).folder
    folder.write_json("session.json", folder.read_json("session.json") | {"first_format": 1})
    session = analyze(folder, report=False)
    assert "x0" in session.summary["confirmed"]
    assert "no feature is confirmed" in repr(session)
    query(folder, "FROM frequencies")
    assert "`confirmed` means nothing" in caplog.text


def test_constant_and_empty_features_select_nothing(tmp_path):
    X, y = np.ones((24, 5)), np.arange(24) % 2
    X[:, 0] = np.nan
    session = quick_session(X, y, tmp_path, report=True)
    assert (session.summary["score"], session.summary["p_value"], session.summary["signature"]) == (
        0.5,
        1,
        [],
    )
    assert session.table("frequencies")["q_value"].to_pylist() == [1] * 5
    assert "No experiment selected any feature" in repr(session)


@pytest.mark.parametrize("model", ["elastic_net", "l1l2"])
@pytest.mark.parametrize(("ties", "called"), [({}, "control"), ({"ties": "positive"}, "case")])
def test_a_model_that_selected_nothing_calls_nobody_positive(model, ties, called, tmp_path, caplog):
    X, y = planted(shift=0)
    options = FEW | {"experiments": FEW["experiments"] | ties, "model": {"name": model, "alphas": [100]}}
    session = quick_session(X, y, tmp_path, **options)
    for table in (session.table("predictions"), session.predict(X)):
        assert set(table["predicted"].to_pylist()) == {called}
        assert table["score"].to_numpy() == pytest.approx(0.5 * session.summary["probabilities"], abs=1e-6)
    assert "selected no feature" in caplog.text


def test_what_was_not_computed_is_null(tmp_path):
    session = quick_session(*planted(), tmp_path, **FEW)
    assert [session.summary[key] for key in ("p_value", "significant", "ks_p_value", "confirmed")] == [
        None
    ] * 4
    assert session.table("frequencies")["q_value"].null_count == 60


def test_a_half_finished_session_is_partial_and_has_no_verdict(tmp_path):
    folder = quick_session(*planted(), tmp_path).folder
    min((tmp_path / "results").glob("relabelled-*")).unlink()
    summary = analyze(folder, report=False).summary
    assert (summary["partial"], summary["p_value"], summary["significant"]) == (True, None, None)
    assert summary["done"] < summary["total"]
    assert summary["score"] > 0.8


def test_a_nominal_feature_is_counted_once_under_its_own_name(tmp_path):
    X, y = planted(shift=0, p=10)
    colour = np.where(
        y == "case", np.resize(["red", "red", "pink"], 48), np.resize(["blue", "blue", "teal"], 48)
    )
    session = quick_session(pd.DataFrame(X).assign(colour=pd.Categorical(colour)), y, tmp_path)
    top = session.table("frequencies").to_pylist()[0]
    assert (top["feature"], top["regular_count"], top["confirmed"], top["toward"]) == (
        "colour",
        12,
        True,
        None,
    )
    assert (
        session.table("selections").to_pandas().query("batch == 'regular'").feature.value_counts()["colour"]
        == 12
    )
    assert {"red", "blue"} <= set(session.table("final_model")["level"].to_pylist())


def test_twins_that_split_a_vote_are_shown(tmp_path):
    X, y = planted(p=10, shift=0, n=80)
    rng = np.random.default_rng(0)
    X[:, 0] += 2.0 * (y == "case")
    X[:, 1] = X[:, 0] + 0.01 * rng.normal(size=80)
    X[40:] = X[:40, [1, 0, *range(2, 10)]]  # so that neither twin is the better one overall
    options = {**FEW, "experiments": {"regular": 40, "permutation": 0}}
    session = quick_session(X, y, tmp_path, model={"l1_ratio": 1}, analysis={"threshold": 1}, **options)
    (pair,) = session.table("correlations").to_pylist()
    assert {pair["feature"], pair["partner"]} == {"x0", "x1"}
    assert pair["correlation"] == pytest.approx(np.corrcoef(X[:, 0], X[:, 1])[0, 1])
    assert (pair["either_frequency"], pair["splits_vote"]) == (1, True)


def test_features_that_only_mirror_a_covariate_add_nothing(tmp_path):
    X, y = planted(n=60, shift=0)
    X[:, 0] += 3 * (y == "case")
    X[:, 1:6] += X[:, :1]
    summary = quick_session(X, y, tmp_path, data={"covariates": ["x0"]}).summary
    assert summary["covariates_only_score"] > 0.85
    assert summary["relabelled_score"] > 0.8
    assert (summary["significant"], summary["confirmed"]) == (False, [])


def test_a_model_that_selects_nothing_out_has_scores_and_no_signature(tmp_path):
    session = quick_session(*planted(p=5), tmp_path, estimator=KNeighborsClassifier(), report=True)
    assert (session.summary["selects"], session.summary["signature"], session.summary["confirmed"]) == (
        False,
        [],
        None,
    )
    assert session.summary["significant"]
    assert session.table("experiments")["n_selected"].null_count == 100


def test_unconverged_fits_are_counted_and_reported(tmp_path):
    session = quick_session(*planted(), tmp_path, estimator=LogisticRegression(max_iter=1), **FEW)
    assert session.table("experiments")["warning"].null_count == 0
    assert "5 of 5 fits are in doubt" in session.summary["warnings"][0]


def test_too_few_relabellings_are_not_taken_for_no_signal(tmp_path):
    summary = quick_session(*planted(), tmp_path, significance={"relabellings": 3}).summary
    assert (summary["p_value"], summary["significant"]) == (0.25, False)
    assert "Raise significance.relabellings" in summary["verdict"]


def test_a_feature_that_is_low_in_one_class_points_away_from_it(tmp_path):
    session = quick_session(*planted("multiclass", shift=-3), tmp_path, **FEW)
    rows = session.table("frequencies").to_pandas().set_index("feature").loc[["x0", "x1", "x2"]]
    assert list(rows.away_from) == ["a", "b", "c"]
    assert rows.toward.isna().all()
    assert (rows.mean_weight < -0.3).all()
    assert "lower in b" in repr(session)


def test_python_says_what_was_left_out(tmp_path, caplog):
    caplog.set_level("WARNING", "palladio_ray")
    X, y = planted("regression")
    y[5] = np.nan
    assert quick_session(X, y, tmp_path, **FEW).summary["n_samples"] == 47
    assert "Left out 1 sample" in caplog.text
