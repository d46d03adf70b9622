"""Sessions that released versions stored. They are never made again: every later version must open them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import palladio_ray
from tests.support import cli, cli_json

STORED = sorted((Path(__file__).parent / "sessions").iterdir())


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def stored(request):
    return request.param


@pytest.fixture
def copy(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "session")


def assert_holds_all_of(stored, session):
    for path in (stored / "analysis").glob("*.parquet"):
        old = pd.read_parquet(path)
        pd.testing.assert_frame_equal(session.table(path.stem).to_pandas()[old.columns], old)
    summary = json.loads((stored / "analysis/summary.json").read_text())
    for key in ("task", "score", "p_value", "significant", "signature", "confirmed", "positive"):
        assert session.summary[key] == pytest.approx(summary[key]), key


def test_it_opens_whole(stored):
    assert_holds_all_of(stored, palladio_ray.open_session(stored))
    assert cli_json("status", stored)["state"] == "finished"
    assert cli_json("query", stored, "SELECT feature FROM frequencies LIMIT 1") == [{"feature": "g0"}]


def test_its_parts_give_the_same_analysis_again(stored, copy):
    shutil.rmtree(copy / "analysis")
    cli("analyze", copy)
    assert_holds_all_of(stored, palladio_ray.open_session(copy))


def test_its_final_model_predicts(stored, tmp_path):
    inputs = stored / "input/data.csv", "--labels", stored / "input/labels.csv"
    summary = cli_json("predict", stored, *inputs, "--out", tmp_path / "p.csv", "--no-report")
    assert summary["auc"]["case"] > 0.95


def test_it_is_extended_without_losing_a_part(copy):
    before = set((copy / "results").iterdir())
    summary = cli_json("resume", copy, "--set", "experiments.regular=6", "--mix-code", "--no-report")
    assert summary["experiments"]["regular"] == 6
    assert len(set((copy / "results").iterdir()) - before) <= 2
    assert before <= set((copy / "results").iterdir())
