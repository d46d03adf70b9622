"""predict --panel and --prevalence."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from palladio_ray import InputError
from tests.support import cli
from tests.support.studies import planted, quick_session
from tests.support.survival import follow_up


def rare(n, seed):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 6, "control", "case")
    X = pd.DataFrame(rng.normal(size=(n, 40)), [f"s{seed}_{row}" for row in range(n)]).add_prefix("g")
    X.iloc[:, :3] += 1.3 * (y == "case")[:, None]
    return X, y


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return quick_session(*rare(120, 0), tmp_path_factory.mktemp("rare"))


def test_risks_average_to_the_prevalence_and_move_by_bayes_rule(session):
    X, _ = rare(3000, 1)
    own, given = (session.predict(X, prevalence=share).to_pandas() for share in (None, 0.02))
    assert own["score"].mean() > 0.25 and own["risk"].mean() == pytest.approx(1 / 6, abs=0.03)
    assert logit(given["risk"]).to_numpy() == pytest.approx(logit(own["risk"]) + logit(0.02) - logit(1 / 6))
    assert given[["predicted", "score"]].equals(own[["predicted", "score"]])
    held_out = session.table("predictions").to_pandas().groupby("batch")["risk"].mean()
    assert held_out["regular"] == pytest.approx(1 / 6, abs=0.002) and np.isnan(held_out["permutation"])


def test_a_panel_needs_only_its_features_and_follows_its_equation(session, tmp_path):
    panel, (X, y) = session.summary["panel"], rare(60, 2)
    X[panel["features"]].assign(outcome=y).to_csv(tmp_path / "assay.csv", index_label="sample")
    command = ["predict", session.folder, tmp_path / "assay.csv", "--out", tmp_path / "p.csv", "--no-report"]
    for _ in range(2):  # it may replace its own output
        cli(*command, "--panel", panel["size"])
    terms = session.table("panel_models").to_pandas().query(f"size == {panel['size']}").set_index("feature")
    output = terms["slope"].iloc[0] + (X[terms.index[1:]] - terms["centre"][1:]) @ terms["slope"][1:]
    risk = pd.read_csv(tmp_path / "p.csv")["risk"].to_numpy()
    assert risk == pytest.approx(expit(output + session.summary["panel_risk_offsets"][1]))
    summary = json.loads((tmp_path / "p-evaluation/summary.json").read_text())
    assert summary["brier"]["case"] == pytest.approx(np.mean((risk - (y == "case")) ** 2))
    assert not any("lacks" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panel": 4}, "Its sizes are 1, 2, 3, 5, 10 and 20"),
        ({"prevalence": 17}, "Give 5% as 0.05"),
        ({"prevalence": 0}, "between 0 and 1"),
        ({"prevalence": float("nan")}, "between 0 and 1"),
        ({"prevalence": {"cases": 0.1}}, "no class 'cases'"),
        ({"prevalence": {"case": 0.3, "control": 0.3}}, "add up to 0.6"),
    ],
)
def test_a_wrong_choice_is_named(session, options, message):
    with pytest.raises(InputError, match=message):
        session.predict(rare(6, 1)[0], **options)


def test_several_classes_take_a_share_each(tmp_path):
    X, y = planted("multiclass")
    X = pd.DataFrame(X).add_prefix("g")
    session = quick_session(X, y, tmp_path / "s")
    with pytest.raises(InputError, match="CLASS=P"):
        session.predict(X, prevalence=0.1)
    X.to_csv(tmp_path / "new.csv", index=False)
    for name, flags in (("own", []), ("given", ["--prevalence", "a=80%"]), ("given", ["--prevalence=a=0.8"])):
        cli("predict", session.folder, tmp_path / "new.csv", "--out", tmp_path / f"{name}.csv", *flags)
    own, given = (pd.read_csv(tmp_path / f"{name}.csv").filter(like="risk_") for name in ("own", "given"))
    weighted = own * [0.8, 0.1, 0.1]
    assert given.to_numpy() == pytest.approx(weighted.div(weighted.sum(axis=1), axis=0).to_numpy())


def test_decision_values_are_no_risks(tmp_path):
    X, y = planted()
    session = quick_session(X, y, tmp_path, model={"name": "l1l2"})
    assert "risk" not in session.predict(X).column_names
    with pytest.raises(InputError, match="gives probabilities"):
        session.predict(X, prevalence=0.1)


def test_a_panel_of_shares_needs_the_whole_sample(tmp_path):
    X, y = rare(120, 0)
    counts = np.exp(X + 4).round()
    session = quick_session(counts, y, tmp_path, preprocess={"transform": "log_cpm"})
    features = session.table("panels").to_pylist()[2]["features"]
    with pytest.raises(InputError, match="normalised over all features"):
        session.predict(counts[features], panel=3)
    assert len(session.predict(counts, panel=3)) == 120


def test_an_undetected_marker_is_low_in_an_assay_of_its_own(tmp_path):
    X, y = rare(90, 0)
    X.loc[y == "control", "g0"] = np.nan
    X["g0"] += 3
    session = quick_session(X, y, tmp_path, preprocess={"impute": "low"})
    assert session.predict(X[["g0"]], panel=1)["predicted"].to_pylist() == y.tolist()


@pytest.fixture(scope="module")
def two_omics(tmp_path_factory):
    """The panel of three has g0 and g1 of the one, and g2 of the other."""
    X, y = rare(120, 0)
    blocks = {"rna": X.drop(columns=X.columns[2:21]), "protein": X.iloc[:, 2:21]}
    return quick_session(blocks, y, tmp_path_factory.mktemp("omics")), blocks


def test_an_assay_of_two_omics_keeps_its_panel_when_a_value_is_missing(two_omics):
    session, blocks = two_omics
    assay = {"rna": blocks["rna"][["g0", "g1"]], "protein": blocks["protein"][["g2"]].copy()}
    whole = session.predict(blocks, panel=3)["risk"].to_numpy()
    assert session.predict(assay, panel=3)["risk"].to_numpy() == pytest.approx(whole)
    assay["protein"].iloc[0] = np.nan
    with_gap = session.predict(assay, panel=3)["risk"].to_numpy()
    assay["protein"].iloc[0] = blocks["protein"]["g2"].median()
    assert with_gap == pytest.approx(session.predict(assay, panel=3)["risk"].to_numpy())


def test_a_panel_without_one_of_its_blocks(two_omics, caplog):
    session, blocks = two_omics
    with pytest.raises(InputError, match="lacks 'g2', which the model needs"):
        session.predict({"rna": blocks["rna"][["g0", "g1"]]}, panel=3)
    assert len(session.predict({"rna": blocks["rna"]}, panel=3)) == 120
    assert "fitted again" in caplog.text


def test_a_survival_panel_follows_its_equation_and_has_no_prevalence(tmp_path):
    X, _ = rare(120, 0)
    session = quick_session(
        X, follow_up(X["g0"].to_numpy() + X["g5"].to_numpy(), np.random.default_rng(0)), tmp_path
    )
    terms = (
        session.table("panel_models")
        .to_pandas()
        .query("size == 2")
        .dropna(subset="feature")
        .set_index("feature")
    )
    assert set(terms.index) == {"g0", "g5"}
    output = (X[terms.index] - terms["centre"]) @ terms["slope"]
    assert session.predict(X[terms.index], panel=2)["predicted"].to_numpy() == pytest.approx(
        output.to_numpy()
    )
    with pytest.raises(InputError, match="gives probabilities"):
        session.predict(X, prevalence=0.1)
