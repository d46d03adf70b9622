import pytest

from benchmarks.accuracy import REFERENCES, inputs
from benchmarks.preprocessing import spiked_proteins
from tests.support import cli_json, shared


def test_golub_with_default_settings(tmp_path):
    shared("data/omics/golub")
    summary = cli_json("run", *inputs("golub"), "--out", tmp_path)
    assert summary["score"] >= 0.90
    assert summary["permutation_score"] == pytest.approx(0.5, abs=0.04)
    assert (summary["p_value"], summary["positive"]) == (0.01, "AML")
    assert "X95735_at" in summary["signature"]
    assert {"manhattan.pdf", "roc.png"} <= {file.name for file in (tmp_path / "analysis/figures").iterdir()}


@pytest.mark.parametrize("name", [name for name in REFERENCES if name != "golub"])
def test_scores_match_glmnet(name, tmp_path):
    shared(f"data/omics/{name}")
    regular_only = [
        f"--set={key}=0"
        for key in ("experiments.permutation", "significance.relabellings", "significance.decoys")
    ]
    summary = cli_json("run", *inputs(name), *regular_only, "--out", tmp_path, "--no-report")
    assert summary["score"] >= REFERENCES[name] - (0.08 if summary["metric"] == "r2" else 0.03)
    assert not summary["warnings"]


def test_the_maxquant_recipe_confirms_most_spiked_proteins(tmp_path):
    shared("data/formats/proteinGroups.txt.gz")
    confirmed, spiked = spiked_proteins(tmp_path)
    assert len(spiked) == 43
    assert len(confirmed & spiked) >= 30
