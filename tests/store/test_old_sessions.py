"""Sessions that released versions stored. They are never made again: every later version must open them.

`beside/` has what a user would keep outside a session: the custom model's code, and the analysis that the
unfinished session got when its own release finished it.
"""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

import palladio_ray
from tests.support import cli, cli_json

SESSIONS, BESIDE = Path(__file__).parent / "sessions", Path(__file__).parent / "beside"
FINISHED = ["format-1", "format-1-multiclass", "format-1-regression", "format-1-custom"]


@pytest.fixture(params=FINISHED)
def stored(request):
    return SESSIONS / request.param


@pytest.fixture
def copy(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "session")


def own_code(stored):
    return ["--set", f"model.file={BESIDE / 'model.py'}"] * stored.name.endswith("custom")


def assert_holds_all_of(analysis, session):
    for path in analysis.glob("*.parquet"):
        old = pd.read_parquet(path)
        pd.testing.assert_frame_equal(session.table(path.stem).to_pandas()[old.columns], old)
    summary = json.loads((analysis / "summary.json").read_text())
    for key in ("task", "score", "p_value", "significant", "signature", "confirmed", "positive"):
        assert session.summary[key] == pytest.approx(summary[key]), key


def test_it_opens_whole(stored):
    session = palladio_ray.open_session(stored)
    assert_holds_all_of(stored / "analysis", session)
    assert session.summary["verdict"] in repr(session)
    assert cli_json("status", stored)["state"] == "finished"
    first = pd.read_parquet(stored / "analysis/frequencies.parquet")["feature"][0]
    assert cli_json("query", stored, "SELECT feature FROM frequencies LIMIT 1") == [{"feature": first}]


def test_its_parts_give_the_same_analysis_again(stored, copy):
    shutil.rmtree(copy / "analysis")
    cli("analyze", copy)
    assert_holds_all_of(stored / "analysis", palladio_ray.open_session(copy))


def test_its_final_model_predicts(stored, tmp_path):
    inputs = stored / "input/data.csv", "--labels", stored / "input/labels.csv"
    cli("predict", stored, *inputs, *own_code(stored), "--out", tmp_path / "p.csv", "--no-report")
    predicted = pd.read_csv(tmp_path / "p.csv")["predicted"]
    actual = pd.read_parquet(stored / "analysis/samples.parquet")["actual"]
    agreement = predicted.corr(actual) if actual.dtype == float else (predicted == actual).mean()
    assert agreement > 0.9


def test_it_is_extended_without_losing_a_part(stored, copy):
    before = set((copy / "results").iterdir())
    more = "--set", "experiments.regular=6", "--no-report"
    assert cli_json("resume", copy, *more, *own_code(stored))["experiments"]["regular"] == 6
    assert before < set((copy / "results").iterdir())


def test_an_unfinished_one_is_resumed_to_the_tables_that_its_release_gave(tmp_path):
    copy = shutil.copytree(SESSIONS / "format-1-unfinished", tmp_path / "session")
    cli("resume", copy, "--no-report")
    assert_holds_all_of(BESIDE / "format-1-unfinished-analysis", palladio_ray.open_session(copy))


def test_one_of_an_estimator_object_predicts():
    session = palladio_ray.open_session(SESSIONS / "format-1-object")
    X = pd.read_csv(SESSIONS / "format-1-custom/input/data.csv", index_col=0)
    predicted = session.predict(X, estimator=runpy.run_path(BESIDE / "model.py")["make_estimator"]())
    assert (predicted["predicted"].to_numpy() == session.table("samples")["actual"].to_numpy()).mean() > 0.9


@pytest.mark.parametrize("saved_again", [False, True])
def test_its_command_goes_on_with_the_classes_that_it_began_with(saved_again, tmp_path):
    folder = shutil.copytree(SESSIONS / "format-1-coded", tmp_path / "session")
    files = shutil.copytree(folder / "input", tmp_path / "files")
    if saved_again:
        (files / "data.csv").write_text((files / "data.csv").read_text().replace(",", ";"))
    counts = ["--set=experiments.regular=3", "--set=experiments.permutation=2"]
    typed = [
        "--data",
        files / "data.csv",
        "--labels",
        files / "labels.csv",
        "--no-report",
        "--workers=1",
        *counts,
    ]
    typed.append("--set=significance.relabellings=0")
    assert cli_json("run", *typed, "--out", folder)["positive"] == "1"
    assert cli_json("check", *typed[:4])["positive"] == "2"


def test_it_goes_on_with_files_that_would_now_be_read_otherwise(tmp_path):
    folder = shutil.copytree(SESSIONS / "format-1-placeholder", tmp_path / "session")
    files = ["--data", folder / "input/data.csv", "--labels", folder / "input/labels.csv"]
    counts = ["experiments.regular=3", "experiments.permutation=2", "significance.relabellings=0"]
    typed = [*files, "--no-report", "--workers=1", *(f"--set={count}" for count in counts)]
    assert cli_json("run", *typed, "--out", folder)["task"] == "multiclass"
    assert cli_json("check", *files)["task"] == "binary"
