import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from palladio_ray.errors import InputError
from palladio_ray.evaluation import evaluate_classes, evaluate_values
from palladio_ray.filesystem import Folder
from palladio_ray.metrics.cases import Cases
from tests.support import cli, cli_json

CASES = Cases(("no", "yes"), np.array([0, 1, 1]), np.array([[0.2], [0.9], [0.4]]))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_command_writes_what_scikit_learn_finds(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.dirichlet([1, 1, 1], 300).round(2), columns=["a", "b", "c"])
    frame["truth"] = rng.choice([*"ABC"], 300)
    frame.to_csv(tmp_path / "t.csv", index=False)
    out, mapping = tmp_path / "out", ("--prob", "A=a", "--prob", "B=b", "--prob", "C=c")
    summary = cli_json("evaluate", tmp_path / "t.csv", "--actual", "truth", *mapping, "--out", out)

    assert summary == json.loads((out / "summary.json").read_text())
    predicted = frame[["a", "b", "c"]].idxmax(axis=1).str.upper()
    assert summary["error_rate"] == pytest.approx(1 - metrics.accuracy_score(frame.truth, predicted))
    assert summary["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(frame.truth, predicted)
    )
    assert list(pd.read_parquet(out / "assignments.parquet").predicted) == list(predicted)
    confusion = pd.read_parquet(out / "confusion.parquet")
    assert list(confusion["count"]) == list(metrics.confusion_matrix(frame.truth, predicted).ravel())
    curves = pd.read_parquet(out / "roc.parquet")
    for state in "ABC":
        data, curve = (frame.truth == state, frame[state.lower()]), curves[curves.state == state]
        expected = metrics.roc_curve(*data, drop_intermediate=False)
        np.testing.assert_array_equal([curve.fpr, curve.tpr, curve.threshold], expected)
        np.testing.assert_allclose(curve.precision, metrics.precision_recall_curve(*data)[0][::-1])
        assert summary["auc"][state] == pytest.approx(metrics.roc_auc_score(*data))
        specificity = metrics.recall_score(frame.truth != state, predicted != state)
        assert summary["by_state"][state]["specificity"] == pytest.approx(specificity)
    figures = ("roc", "confusion", "precision_recall", "calibration")
    assert {"report.html", *(f"figures/{n}.{s}" for n in figures for s in ("png", "pdf"))} <= set(files(out))


def test_the_terminal_shows_the_result_and_bad_input_writes_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("y,p_ill\nill,.9\nwell,.6\nwell,.1\nill,.7\n")
    arguments = ("evaluate", tmp_path / "t.csv", "--out", tmp_path / "out", "--no-report", "--actual")
    assert "no column 'Y'" in cli(*arguments, "Y", status=2).stderr
    assert not (tmp_path / "out").exists()
    done = cli(*arguments, "y")
    assert "75% of 4 cases" in done.stdout
    assert "sensitivity 1.000, specificity 0.500" in done.stdout
    assert "'p_ill' for 'ill'" in done.stderr


@pytest.mark.parametrize("name", ["summary.json", "report.html", "evaluation.json", "figures/roc.png"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    Folder(tmp_path).write(name, b"{}")
    with pytest.raises(InputError, match=f"{name}.*no evaluation wrote"):
        evaluate_classes(CASES).save(Folder(tmp_path))
    assert files(tmp_path) == {name: b"{}"}


def test_an_evaluation_replaces_an_earlier_one_and_leaves_other_files(tmp_path):
    folder = Folder(tmp_path)
    folder.write("figures/mine.png", b"mine")
    evaluate_classes(CASES).save(folder)
    evaluate_classes(CASES, threshold=0.3).save(folder, report=False)
    assert folder.read_json("summary.json")["error_rate"] == 0
    assert [name for name in files(tmp_path) if name.endswith(("png", "pdf", "html"))] == ["figures/mine.png"]


def test_any_store_will_do():
    folder = Folder("memory://evaluation")
    for _ in range(2):
        evaluate_classes(CASES, ["x", "y", "z"]).save(folder, report=False)
    assert list(pd.read_parquet("memory://evaluation/assignments.parquet").case) == ["x", "y", "z"]


def test_a_models_own_choices_are_kept():
    cases = Cases(("a", "b", "c"), np.arange(3), np.eye(3))
    assert evaluate_classes(cases, predicted=np.array([0, 1, 1])).summary["error_rate"] == 1 / 3
    assert evaluate_classes(CASES, predicted=np.array([0, 1, 1])).summary["error_rate"] == 0


def test_regression(tmp_path):
    actual, predicted = np.random.default_rng(0).normal(size=(2, 30))
    evaluation = evaluate_values(actual, predicted, [f"s{n}" for n in range(30)])
    evaluation.save(Folder(tmp_path))
    assert evaluation.summary["r2"] == pytest.approx(metrics.r2_score(actual, predicted))
    assert {"report.html", "assignments.parquet", "figures/residuals.pdf"} <= set(files(tmp_path))


def test_the_advice_for_repeated_ids_averages_them(tmp_path):
    rows = ["patient id,status,p_ill", "a,well,0.1", "a,well,0.6", "b,ill,0.9", "b,ill,0.4"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    command = "evaluate", tmp_path / "t.csv", "--actual", "status", "--out", tmp_path / "e", "--no-report"
    advice = shlex.split(cli_json(*command)["notes"][-1].partition(", add ")[2].rstrip("."))
    summary = cli_json(*command, *advice)
    assert (summary["n_cases"], summary["sensitivity"], summary["specificity"]) == (2, 1, 1)
    assert "lowers specificity" in cli_json(*command, *advice[:2])["notes"][-1]
