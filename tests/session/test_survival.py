"""A survival session, from its files to a new cohort."""

import numpy as np
import pandas as pd
import pytest

import palladio_ray
from palladio_ray.errors import InputError
from tests.support import cli, cli_json
from tests.support.studies import QUICK_FLAGS
from tests.support.survival import follow_up

FEW = {"experiments": {"regular": 4, "permutation": 0}, "significance": {"relabellings": 0, "decoys": 0}}


def study(n=120, seed=0, censored=0.3):
    """G0 raises the hazard and G1 lowers it. Site B's is four times site A's."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"S{seed}_{i}" for i in range(n)], name="sample")
    X, site = pd.DataFrame(rng.normal(size=(n, 30)), ids).add_prefix("G").round(4), np.arange(n) % 2
    y = follow_up(X["G0"].to_numpy() - X["G1"].to_numpy() + 1.4 * site, rng, censored, 1 / 32)
    status = np.where(y["event"], "1:DECEASED", "0:LIVING")
    columns = {"OS_MONTHS": 32 * y["time"], "OS_STATUS": status, "site": np.array(["A", "B"])[site]}
    return X, pd.DataFrame(columns, ids)


def written(folder, name, X, labels):
    X.to_csv(folder / f"{name}.csv")
    labels.to_csv(folder / f"{name}_labels.csv")
    return "--data", folder / f"{name}.csv", "--labels", folder / f"{name}_labels.csv"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survival")
    files = written(folder, "study", *study())
    assert cli_json("check", *files)["n_events"] == 84
    cli("init", *files, "--out", folder / "study.toml")
    cli("run", folder / "study.toml", *QUICK_FLAGS, "--workers", 1, "--out", folder / "session")
    return palladio_ray.open_session(folder / "session")


def test_the_results_give_risks_and_their_direction(session):
    summary = session.summary
    assert (summary["task"], summary["metric"], summary["positive"]) == ("survival", "c_index", "1:DECEASED")
    assert (summary["n_events"], summary["n_strata"], summary["significant"]) == (84, 2, True)
    assert summary["score_interval"][0] < summary["score"] < summary["score_interval"][1]
    assert {"G0", "G1"} <= set(summary["confirmed"])
    features = session.table("frequencies").to_pandas().set_index("feature")
    assert features["toward"][["G0", "G1"]].tolist() == ["higher risk", "lower risk"]
    assert features["hazard_ratio"]["G0"] > 1.5 > 1 / 1.5 > features["hazard_ratio"]["G1"]
    assert [len(session.table(name)) > 1 for name in ("panels", "sites", "learning")] == [True] * 3
    medians = session.table("samples").to_pandas().groupby("risk_group")["actual"].median()
    assert medians["high"] < medians["middle"] < medians["low"]
    page = session.folder.read("analysis/report.html").decode()
    assert all(
        text in page for text in ("figure-kaplan_meier", "figure-hazard_ratios", "own baseline hazard")
    )


def test_every_test_set_has_its_share_of_events_and_scikit_survivals_score(session):
    predictions = session.table("predictions").to_pandas().query("batch == 'regular'").groupby("experiment")
    assert set(predictions["event"].sum()) == {21}
    peer = pytest.importorskip("sksurv.metrics").concordance_index_censored
    expected = [peer(own["event"], own["actual"], own["risk"])[0] for _, own in predictions]
    np.testing.assert_allclose(
        session.table("experiments").to_pandas().query("batch == 'regular'")["c_index"], expected
    )


def test_a_new_cohort_gets_chances_that_come_true(session, tmp_path):
    X, labels = study(600, 1)
    labels = labels.assign(OS_STATUS=(labels["OS_STATUS"] == "1:DECEASED") + 1)  # as R codes it
    labels.loc[labels.index[:5], "OS_MONTHS"] = np.nan
    command = "predict", session.folder, *written(tmp_path, "new", X, labels), "--out", tmp_path / "out.csv"
    cli(*command, "--no-report", "--panel", 2)
    told = cli_json(*command, "--times", "12,36")
    assert (told["n_cases"], told["n_unlabelled"], told["c_index"] > 0.7) == (595, 5, True)
    for own in told["times"]:
        assert own["predicted"] == pytest.approx(own["observed"], abs=0.1)
    assert (tmp_path / "out-evaluation/figures/kaplan_meier.pdf").exists()
    table = pd.read_csv(tmp_path / "out.csv", index_col=0)
    assert (table["survival_12"] > table["survival_36"]).all()
    by_site = table["survival_36"].groupby(labels["site"]).mean()
    assert by_site["A"] > by_site["B"] + 0.2
    pd.testing.assert_frame_equal(
        session.predict(X.assign(site=labels["site"]), times=[12, 36]).to_pandas().set_index("sample"), table
    )
    peer = pytest.importorskip("sksurv.metrics")
    y = np.rec.fromarrays([labels["OS_STATUS"][5:] == 2, labels["OS_MONTHS"][5:]])
    brier = peer.brier_score(y, y, table[["survival_12", "survival_36"]][5:], [12, 36])[1]
    np.testing.assert_allclose([own["brier"] for own in told["times"]], brier)


def test_times_past_the_follow_up_are_refused(session):
    with pytest.raises(InputError, match="follow-up is from 0 to"):
        session.predict(study(5, 2)[0], times=1e5)


def test_partition_keeps_both_columns(tmp_path):
    cli(
        "partition",
        *written(tmp_path, "study", *study())[1:],
        "--method",
        "scv",
        "--format",
        "csv",
        "--out",
        tmp_path / "folds",
    )
    parts = [pd.read_csv(path) for path in (tmp_path / "folds").rglob("*tst*.csv")]
    assert sum(part["event"].sum() for part in parts) == 84
    assert all("OS_MONTHS" in part for part in parts)


def test_a_users_estimator_gives_its_own_curves(tmp_path):
    estimator = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha=1.0)
    X, labels = study()
    sections = FEW | {"data": {"covariates": ["G5", "G0"], "curves": {"G5": 2}}}
    session = palladio_ray.run(
        X, labels.iloc[:, :2], out=tmp_path, estimator=estimator, workers=1, report=False, **sections
    )
    table = session.predict(X, estimator=estimator, times=[0, 24]).to_pandas()
    assert table["risk"].corr(table["survival_24"], method="spearman") == pytest.approx(-1)
    assert np.corrcoef(table["risk"], X["G0"])[0, 1] > 0.4  # the covariate that comes after a curved one


@pytest.mark.parametrize(("censored", "repeats"), [(0, 1), (0.02, 1), (0.03, 2), (0.3, 2), (0.85, 1)])
def test_any_censoring_and_repeated_samples_can_be_split(tmp_path, censored, repeats):
    X, labels = study(60, censored=censored)
    rows = np.arange(60).repeat(repeats)
    X, y = X.to_numpy()[rows], labels.iloc[rows, :2].reset_index(drop=True)
    sections = FEW | {"significance": {"relabellings": 2, "decoys": 1}}
    session = palladio_ray.run(
        X, y, groups=rows if repeats > 1 else None, out=tmp_path, workers=1, report=False, **sections
    )
    assert session.summary["score"] >= 0.5
    assert any("little can be found" in warning for warning in session.summary["warnings"]) == (
        censored > 0.8
    )


def test_too_few_events_are_refused(tmp_path):
    X, labels = study(40, censored=0.85)
    with pytest.raises(InputError, match="has 6 events, and these splits need 7"):
        palladio_ray.run(X, labels, out=tmp_path, workers=1)
