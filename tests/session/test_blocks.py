"""A session of several omics, from its files to a cohort that lacks one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import palladio_ray
from palladio_ray.experiments.kinds import decoy
from palladio_ray.experiments.shuffling import Exchange
from tests.support import cli, cli_json
from tests.support.studies import QUICK_FLAGS, experiments_of, quick_session

FEW = {"experiments": {"regular": 12, "permutation": 0}, "significance": {"relabellings": 0, "decoys": 0}}


def study(n=60, wide=80, seed=0, shift=2.0):
    """TP53 is in both blocks, and carries the signal in the protein block, as CRP does; so does G1."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"S{seed}_{i}" for i in range(n)], name="sample")
    y = pd.Series(np.array(["control", "case"])[np.arange(n) % 2], ids, name="status")
    rna = pd.DataFrame(rng.normal(size=(n, wide)), ids, ["TP53", *(f"G{j}" for j in range(1, wide))])
    protein = pd.DataFrame(rng.normal(size=(n, 6)), ids, ["TP53", "CRP", "P2", "P3", "P4", "P5"])
    rna.loc[y == "case", "G1"] += shift
    protein.loc[y == "case", ["TP53", "CRP"]] += shift
    return {"rna": rna.round(4), "protein": protein.round(4)}, y


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder, (X, y) = tmp_path_factory.mktemp("blocks"), study()
    X["rna"].T.to_csv(folder / "rna.tsv", sep="\t")
    X["protein"][::-1].to_csv(folder / "p.csv")
    y.to_csv(folder / "labels.csv")
    files = (
        "--data",
        folder / "rna.tsv",
        "--data",
        f"protein={folder}/p.csv",
        "--labels",
        folder / "labels.csv",
    )
    assert cli_json("check", *files)["blocks"]["protein"] == {"n_features": 6, "n_samples": 60}
    cli("run", *files, *QUICK_FLAGS, "--workers", 1, "--out", folder / "session")
    return palladio_ray.open_session(folder / "session")


def test_the_results_name_each_features_block(session):
    assert {"protein:TP53", "CRP", "G1"} <= set(session.summary["confirmed"])
    assert "rna:TP53" not in session.summary["confirmed"]
    frequencies = session.table("frequencies").to_pandas().set_index("feature")
    assert frequencies["block"][["rna:TP53", "protein:TP53", "CRP"]].tolist() == ["rna", "protein", "protein"]
    blocks = session.table("blocks")
    assert blocks.to_pylist() == session.summary["blocks"]
    expected = frequencies.groupby("block")["confirmed"].sum()[["rna", "protein"]]
    assert blocks["n_confirmed"].to_pylist() == expected.tolist()
    assert "CRP (protein)" in repr(session)
    page = session.folder.read("analysis/report.html").decode()
    assert all(text in page for text in ("protein alone", "in 2 blocks", "The others add"))


def test_a_block_alone_scores_as_a_session_of_that_block_and_is_extended(session, tmp_path):
    X, y = study()
    quick_session(X, y, tmp_path / "both", **FEW | {"experiments": {"regular": 5, "permutation": 0}})
    both = quick_session(X, y, tmp_path / "both", **FEW).summary["blocks"]
    for row, whole in zip(both, session.summary["blocks"], strict=True):
        alone = quick_session(X[row["block"]], y, tmp_path / row["block"], **FEW)
        assert row["score_alone"] == pytest.approx(alone.summary["score"]) == whole["score_alone"]
        assert alone.summary["blocks"] == alone.table("blocks").to_pylist() == []


@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"model": {"name": "l1l2"}},
        {"model": {"name": "svm_rfe"}},
        {"preprocess": {"filter": "univariate", "keep": 100}},
    ],
    ids=str,
)
def test_a_large_block_does_not_drown_a_small_one(sections):
    rng, y = np.random.default_rng(1), np.arange(60) % 2
    small, large = rng.normal(size=(60, 20)), rng.normal(size=(60, 2000))
    small[:, :6] += 0.8 * y[:, None]

    def true_selected(X):
        experiments = experiments_of(X, y, **sections)
        return np.mean(
            [(experiments.run("regular", number).selection.columns < 6).sum() for number in range(4)]
        )

    together = true_selected({"small": small, "large": large})
    assert together > true_selected(small) - 1.5
    assert together > true_selected(np.hstack([small, large])) + 1


def test_a_signal_in_the_large_block_keeps_even_penalties():
    rng, y = np.random.default_rng(1), np.arange(60) % 2
    small, large = rng.normal(size=(60, 20)), rng.normal(size=(60, 2000))
    large[:, :10] += 1.3 * y[:, None]
    blocks, one = (
        experiments_of(X, y).run("regular", 0) for X in ({"s": small, "l": large}, np.hstack([small, large]))
    )
    assert not any(blocks.search.grid["penalty_by_size"])
    np.testing.assert_array_equal(blocks.prediction.scores, one.prediction.scores)


def test_test_rows_change_no_bit_of_the_model():
    X, y = study()
    X["protein"] = X["protein"][5:]
    before = experiments_of(X, y).run("regular", 0)
    for block in X.values():
        block.loc[block.index.intersection(y.index[before.test])] *= -3
    after = experiments_of(X, y).run("regular", 0)
    assert before.selection.weights.tobytes() == after.selection.weights.tobytes()


def test_the_cut_of_many_decoys_leaves_a_small_block_whole(monkeypatch):
    monkeypatch.setattr(decoy, "MOST_COLUMNS", 40)
    _, columns, _ = decoy.with_decoys(experiments_of(*study()).dataset, np.random.default_rng(0))
    assert np.bincount(columns.block).tolist() == [28, 12]


def test_samples_that_lack_the_large_block_are_not_replicates_by_the_few_columns_left():
    for seed in range(10):
        X, y = study(wide=600, seed=seed)
        assert experiments_of(X | {"rna": X["rna"][8:]}, y).dataset.groups is None


def test_lacking_a_block_is_no_signal(tmp_path):
    X, y = study(shift=0)
    X["rna"] = np.exp(X["rna"])[(y == "control") ^ (np.arange(60) < 10)]
    dataset = experiments_of(X, y).dataset
    source = Exchange(dataset, np.arange(60), dataset.y).draw(np.random.default_rng(0))
    assert (dataset.patterns[source] == dataset.patterns).all()
    summary = quick_session(X, y, tmp_path, significance={"decoys": 0}).summary
    assert summary["score"] > 0.6
    assert not summary["significant"]
    assert any("'rna' goes with the outcome" in warning for warning in summary["warnings"])


def test_each_new_sample_gets_the_model_of_the_blocks_that_it_has(session, tmp_path):
    (X, y), (new, _) = study(), study(n=10, seed=1)
    whole = session.predict(new).to_pandas()
    of_rna = quick_session(X["rna"], y, tmp_path, **FEW).predict(new["rna"]).to_pandas()
    assert not np.allclose(whole["score"], of_rna["score"])
    mixed = session.predict({"protein": new["protein"][:4], "rna": new["rna"]}).to_pandas()
    np.testing.assert_allclose(mixed["score"], [*whole["score"][:4], *of_rna["score"][4:]], rtol=1e-6)
    assert mixed["blocks"].tolist() == ["rna, protein"] * 4 + ["rna"] * 6
    np.testing.assert_allclose(session.predict(new["rna"])["score"], of_rna["score"], rtol=1e-6)
    together = pd.concat(new.values(), axis=1)
    with pytest.raises(palladio_ray.InputError, match="not clear which block"):
        session.predict(together)
    together.columns = experiments_of(X, y).dataset.features.names
    assert session.predict(together).to_pandas().equals(whole)


@pytest.mark.parametrize("panel", [None, 2])
def test_a_sample_that_lacks_a_block_gets_the_risks_of_its_own_model(panel, tmp_path):
    (X, y), (new, _) = study(n=100, shift=1.5), study(n=10, seed=1)
    kept = (y == "control") | (np.arange(100) < 30)
    X, y = {name: block[kept] for name, block in X.items()}, y[kept]
    options = FEW | {"experiments": {"regular": 4, "permutation": 0}}
    both, rna = (quick_session(own, y, tmp_path / f"{len(own)}", **options) for own in (X, X["rna"]))
    assert abs(both.summary["risk_offsets"][1] - rna.summary["risk_offsets"][1]) > 0.1
    whole, alone = both.predict(new, panel=panel)["risk"], rna.predict(new["rna"], panel=panel)["risk"]
    mixed = both.predict({"protein": new["protein"][:4], "rna": new["rna"]}, panel=panel)["risk"]
    np.testing.assert_allclose(mixed, [*whole.to_numpy()[:4], *alone.to_numpy()[4:]], atol=0.005)


def test_predict_takes_the_files_in_any_order_and_says_what_is_missing(session, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new, y = study(n=20, seed=1)
    new["rna"].T.to_csv("test_rna.csv")
    new["protein"].to_csv("panel.csv")
    new["protein"].drop(columns="CRP").to_csv("short.csv")
    y.to_csv("labels.csv")
    command = "predict", session.folder.url, "--labels", "labels.csv", "--out", "p.csv", "--no-report"
    both = cli_json(*command, "--data", "panel.csv", "--data", "test_rna.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv")["score"], session.predict(new)["score"])
    assert (both["n_samples"], both["missing"]) == (20, [])
    notes = " ".join(cli_json(*command, "test_rna.csv")["notes"])
    assert "'protein' is missing for the whole cohort" in notes
    assert "with rna only" in notes
    with pytest.raises(palladio_ray.InputError, match="lacks 'CRP'"):
        session.predict({"protein": pd.read_csv("short.csv", index_col=0)})


def test_a_blocks_own_marker_of_a_missing_value_holds_for_a_cohort(tmp_path):
    session = quick_session(*study(), tmp_path / "s", data={"blocks": {"protein": {"missing": -999}}}, **FEW)
    protein = study(n=10, seed=1)[0]["protein"]
    expected = session.predict({"protein": protein.assign(CRP=np.nan)})["score"]
    np.testing.assert_array_equal(session.predict(protein.assign(CRP=-999))["score"], expected)
    protein.assign(CRP=-999).to_csv(tmp_path / "new.csv")
    cli("predict", tmp_path / "s", tmp_path / "new.csv", "--out", tmp_path / "p.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")["score"], expected)


def test_an_estimator_that_needs_the_whole_width_loses_only_a_score_alone(tmp_path):
    X, y = study()
    estimator = make_pipeline(PCA(10), LogisticRegression())
    session = quick_session(X, y, tmp_path, estimator=estimator, **FEW)
    assert [row["score_alone"] is None for row in session.summary["blocks"]] == [False, True]
    assert "'protein' has no score alone" in session.summary["warnings"][-1]
    assert len(session.predict({"rna": X["rna"]}, estimator=estimator)) == 60
