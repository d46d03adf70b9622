import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import palladio_ray
from palladio_ray.session.use import export
from tests.support import cli, cli_json
from tests.support.studies import planted, quick_session, write_study

FEW = {"experiments": {"regular": 2, "permutation": 0}, "significance": {"relabellings": 0, "decoys": 0}}
NAMES = [f"g{j}" for j in range(60)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    X, y = planted()
    return quick_session(pd.DataFrame(X, columns=NAMES), y, tmp_path_factory.mktemp("trained"), **FEW)


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_predictions_follow_from_the_final_model_table(task, tmp_path):
    session = quick_session(*planted(task), tmp_path, **FEW)
    new, truth = planted(task, seed=1)
    new[0, 0] = np.nan
    outputs = {}
    for term in session.table("final_model").to_pylist():
        value = 1.0
        if term["feature"]:
            value = np.nan_to_num(new[:, int(term["feature"][1:])], nan=term["fill"]) - term["centre"]
        outputs[term.get("state")] = outputs.get(term.get("state"), 0) + term["slope"] * value
    predicted = session.predict(new).to_pandas()
    if task == "regression":
        np.testing.assert_allclose(predicted.predicted, outputs[None])
        assert np.corrcoef(predicted.predicted, truth)[0, 1] > 0.85
    else:
        odds = np.exp(list(outputs.values()))
        expected = odds[0] / (1 + odds[0]) if task == "binary" else odds.max(axis=0) / odds.sum(axis=0)
        np.testing.assert_allclose(predicted.score, expected)
        assert (predicted.predicted == truth).mean() > 0.7


def test_features_are_matched_by_name_and_labels_give_an_external_validation(trained, tmp_path):
    X, y = planted(seed=1, shift=1)
    flags = write_study(tmp_path, X[:, ::-1], y, prefix="N", names=NAMES[::-1])
    summary = cli_json("predict", trained.folder, *flags[1:], "--out", tmp_path / "p.csv", "--no-report")
    written = pd.read_csv(tmp_path / "p.csv")
    assert list(written.columns) == ["sample", "predicted", "score", "risk"]
    np.testing.assert_allclose(written.score, trained.predict(pd.DataFrame(X, columns=NAMES))["score"])
    assert summary["auc"]["case"] == pytest.approx(roc_auc_score(y == "case", written.score))
    assert (tmp_path / "p-evaluation/roc.parquet").exists()


def test_a_missing_feature_is_named_and_refused_only_if_the_model_needs_it(trained):
    cohort = pd.DataFrame(planted(seed=1)[0], columns=NAMES)
    unused = sorted(set(NAMES) - set(trained.table("final_model")["feature"].to_pylist()))
    assert trained.predict(cohort.drop(columns=unused)).equals(trained.predict(cohort))
    with pytest.raises(palladio_ray.InputError, match="lacks 'g1', which the model needs"):
        trained.predict(cohort.drop(columns="g1"))
    assert trained.predict(cohort.drop(columns="g1"), allow_missing=True).equals(
        trained.predict(cohort.assign(g1=np.nan))
    )


def test_predictions_never_replace_another_file(trained, tmp_path):
    data = write_study(tmp_path, *planted(seed=1))[1]
    before = data.read_bytes()
    assert "holds no predictions" in cli("predict", trained.folder, data, "--out", data, status=2).stderr
    assert data.read_bytes() == before
    for _ in range(2):
        cli("predict", trained.folder, data, "--out", tmp_path / "p.parquet")
    assert len(pd.read_parquet(tmp_path / "p.parquet")) == 48


def test_a_custom_model_is_refitted_only_from_the_same_code_supplied_again(tmp_path):
    (X, y), (new, _) = planted(), planted(seed=1)
    session = quick_session(X, y, tmp_path, estimator=LogisticRegression(C=0.1), **FEW)
    scores = session.predict(new, estimator=LogisticRegression(C=0.1))["score"]
    np.testing.assert_allclose(scores, LogisticRegression(C=0.1).fit(X, y == "case").predict_proba(new)[:, 1])
    with pytest.raises(palladio_ray.InputError, match="Supply it again"):
        session.predict(new)
    with pytest.raises(palladio_ray.InputError, match="not the model"):
        session.predict(new, estimator=LogisticRegression(C=1))


def test_reading_a_session_never_runs_its_model_file(tmp_path):
    marker, model = tmp_path / "ran", tmp_path / "model.py"
    model.write_text(
        f"open({str(marker)!r}, 'w').close()\n"
        "from sklearn.linear_model import LogisticRegression as make_estimator\n"
    )
    flags = [*write_study(tmp_path, *planted()), "--set", f"model.file={model}"]
    counts = [f"--set={name}.{key}={value}" for name, keys in FEW.items() for key, value in keys.items()]
    cli("run", *flags, *counts, "--out", tmp_path / "s", "--no-report")
    marker.unlink()
    cli("check", *flags)
    cli("analyze", tmp_path / "s")
    cli("predict", tmp_path / "s", flags[1], "--out", tmp_path / "p.csv", status=2)
    assert not marker.exists()
    cli("predict", tmp_path / "s", flags[1], "--out", tmp_path / "p.csv", *flags[-2:])
    assert marker.exists()


def test_one_wild_value_cannot_give_a_wild_regression_prediction(tmp_path):
    X, y = planted("regression")
    new = np.zeros((3, 60))
    new[:, 0] = -1e6, 0, 1e6
    low, middle, high = quick_session(X, y, tmp_path, **FEW).predict(new)["predicted"].to_pylist()
    assert (low, high) == pytest.approx((y.min() - np.ptp(y), y.max() + np.ptp(y)))
    assert abs(middle) < 1


@pytest.mark.parametrize("outcome", ["", "pending"])
def test_a_cohort_whose_outcome_is_not_filled_in_is_still_predicted(trained, outcome, tmp_path):
    cohort = pd.DataFrame(planted(seed=1)[0], columns=NAMES).assign(**{trained.summary["target"]: outcome})
    cohort.rename("N{}".format).to_csv(tmp_path / "new.csv", index_label="sample")
    done = cli_json("predict", trained.folder, tmp_path / "new.csv", "--out", tmp_path / "p.csv")
    assert "not evaluated" in done["notes"][-1]
    assert len(pd.read_csv(tmp_path / "p.csv")) == 48


def test_another_scale_and_empty_samples_are_pointed_out(trained, tmp_path):
    def notes(X):
        data = write_study(tmp_path, X, np.zeros(len(X)))[1]
        return " ".join(cli_json("predict", trained.folder, data, "--out", tmp_path / "p.csv")["notes"])

    X = planted(seed=1)[0]
    assert not re.search("standard deviations|no value", notes(X))
    assert "standard deviations from the training medians" in notes(2 ** (X + 4))
    X[5, :-1] = np.nan
    assert "no value in 'S5'," in notes(X)


def test_covariates_can_come_from_a_table_of_their_own(tmp_path):
    X, y = planted()
    frame = pd.DataFrame(X, columns=NAMES)
    session = quick_session(frame, y, tmp_path / "s", data={"covariates": ["g59"]}, **FEW)
    command = "predict", session.folder, write_study(tmp_path, X[:, :59], y)[1], "--out", tmp_path / "p.csv"
    assert "data.metadata" in cli(*command, status=2).stderr
    frame[["g59"]].rename("S{}".format)[::-1].to_csv(tmp_path / "more.csv", index_label="sample")
    cli(*command, f"--set=data.metadata={tmp_path / 'more.csv'}")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv").score, session.predict(frame)["score"])


@pytest.mark.parametrize("name", ["p.csv", "p.parquet"])
def test_multiclass_predictions_are_replaced_until_the_user_adds_a_column(name, tmp_path):
    X, y = planted("multiclass")
    table, out = quick_session(X, y, tmp_path / "s", **FEW).predict(X), str(tmp_path / name)
    export.save(table, out)
    export.check_target(out)
    export.save(table.append_column("my remark", table["sample"]), out)
    with pytest.raises(palladio_ray.InputError, match="holds no predictions"):
        export.check_target(out)


def test_what_marked_a_missing_value_in_training_does_so_in_a_cohort(tmp_path):
    X, y = planted()
    frame = pd.DataFrame(X, columns=NAMES)
    session = quick_session(frame, y, tmp_path / "s", data={"missing": [-999]}, **FEW)
    expected, marked = session.predict(frame.assign(g1=np.nan))["score"], frame.assign(g1=-999.0)
    assert session.predict(marked)["score"].equals(expected)
    data = write_study(tmp_path, marked.to_numpy(), y)[1]
    cli("predict", session.folder, data, "--out", tmp_path / "p.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv").score, expected)


def test_a_changed_module_behind_the_model_file_is_refused(tmp_path):
    (tmp_path / "lab.py").write_text("from sklearn.linear_model import LogisticRegression as Model\n")
    (tmp_path / "model.py").write_text("from lab import Model as make_estimator\n")
    flags = [*write_study(tmp_path, *planted()), "--set", "model.file=model.py"]
    counts = [f"--set={name}.{key}={value}" for name, keys in FEW.items() for key, value in keys.items()]
    cli("run", *flags, *counts, "--out", "s", "--no-report", cwd=tmp_path)
    (tmp_path / "lab.py").write_text("from sklearn.svm import LinearSVC as Model\n")
    refused = cli("predict", "s", flags[1], "--out", "p.csv", *flags[-2:], cwd=tmp_path, status=2)
    assert "not the model" in refused.stderr


def test_a_session_without_a_signal_predicts_only_when_told_to(tmp_path, caplog):
    X, y = planted(shift=0)
    session = quick_session(X, y, tmp_path / "s", significance={"decoys": 0})
    with pytest.raises(palladio_ray.InputError, match=r"showed no signal.*allow_no_signal=True"):
        session.predict(X)
    assert len(session.predict(X, allow_no_signal=True)) == 48
    assert "Warning: The session showed no signal" in caplog.text
    data = write_study(tmp_path, X, y, names=[f"x{j}" for j in range(60)])[1]
    command = "predict", session.folder, data, "--out", tmp_path / "p.csv"
    assert "--allow-no-signal" in cli(*command, status=2).stderr
    assert not (tmp_path / "p.csv").exists()
    assert "showed no signal" in cli_json(*command, "--allow-no-signal")["warnings"][0]

    (tmp_path / "s/analysis/summary.json").unlink()
    with pytest.raises(palladio_ray.InputError, match=r"no verdict.*resume"):
        session.predict(X)
    session.folder.write_json("session.json", session.folder.read_json("session.json") | {"first_format": 1})
    assert len(session.predict(X)) == 48


def test_the_features_that_have_shifted_are_listed(trained, caplog):
    X, _ = planted()
    cohort = pd.DataFrame(planted(seed=1)[0], columns=NAMES)
    trained.predict(cohort)
    assert "shifted" not in caplog.text
    assert "not tested against chance" in caplog.text
    trained.predict(cohort.assign(g0=cohort.g0 + 3 * X[:, 0].std(), g2=cohort.g2 - 4 * X[:, 2].std()))
    found = {name: float(shift) for name, shift in re.findall(r"(g\d+) \(([-+][\d.]+)\)", caplog.text)}
    assert found == pytest.approx({"g2": -4, "g0": 3}, abs=0.4)


def test_an_evaluation_goes_with_the_predictions_that_it_describes(trained, tmp_path):
    _, data, *labels = write_study(tmp_path, *planted(seed=1), prefix="N")
    command, folder = ("predict", trained.folder, data, "--no-report", "--out"), tmp_path / "p-evaluation"
    cli(*command, tmp_path / "p.csv", *labels)
    (folder / "mine.txt").write_text("a remark")
    cli(*command, tmp_path / "p.tsv")
    assert (folder / "summary.json").exists()
    assert "is removed" in cli(*command, tmp_path / "p.csv").stderr
    assert [path.name for path in folder.iterdir()] == ["mine.txt"]
