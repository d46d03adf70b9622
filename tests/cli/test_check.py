import io
import tomllib

import numpy as np
import pytest

from palladio_ray.cli.output import say, say_table
from palladio_ray.config import load_settings
from palladio_ray.data import load_dataset
from tests.data.forms import lines, write
from tests.support import cli, cli_json

ODD = 'say "yes" \\ \x7f'


@pytest.fixture
def folder(tmp_path):
    X = np.random.default_rng(0).normal(size=(5, 30)).round(3).astype(str)
    X[:, 1], X[0, 5] = X[:, 0], "NA"
    samples = [f"s{n}" for n in range(30)]
    write(tmp_path / "data.csv", lines([["gene", *samples], *([f"g{n}", *row] for n, row in enumerate(X))]))
    classes = [ODD, "control", "control"] * 10
    write(tmp_path / "labels.tsv", lines([("id", "status"), *zip(samples, classes, strict=True)], "\t"))
    return tmp_path


def test_check_prints_what_was_understood(folder):
    files = ["--data", "data.csv", "--labels", "labels.tsv"]
    found = cli_json("check", *files, cwd=folder)
    assert [found[key] for key in ("n_samples", "n_features", "n_missing", "task")] == [30, 5, 1, "binary"]
    assert (found["classes"], found["positive"]) == ({"control": 20, ODD: 10}, ODD)
    assert any("s0 = s1" in note for note in found["notes"])
    assert found["samples_on"] == "columns"
    assert (found["preprocess"]["transform"], found["preprocess"]["impute"]) == ("none", "median")
    text = cli("check", *files, cwd=folder).stdout
    assert "Values       used as given" in text
    for fact in ("control 20", "Positive", "Orientation  samples in columns", "experiments on", "GB"):
        assert fact in text


@pytest.mark.parametrize(
    ("encoding", "shown"), [("ascii", "\\xe9\\u03b2"), ("cp1252", "é\\u03b2"), ("utf-8", "é\u03b2")]
)
def test_names_that_a_terminal_cannot_show_are_escaped(encoding, shown, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    say("é\u03b2\x1b\udcff")
    say_table(["name"], [["é\u03b2"]])
    assert terminal.buffer.getvalue().decode(encoding).count(shown) == 2


def test_check_names_a_class_too_small_to_split(folder):
    write(folder / "labels.tsv", (folder / "labels.tsv").read_text().replace("control", "lone", 1))
    assert "lone" in cli("check", "--data", "data.csv", "--labels", "labels.tsv", cwd=folder, status=2).stderr


def test_init_writes_a_config_that_means_the_same_from_anywhere(folder):
    counts = ["experiments.regular=3", "experiments.permutation=0", "significance.relabellings=0"]
    arguments = ["init", "--data", "data.csv", "--labels", "labels.tsv", "--out", "configs/study.toml"]
    cli(*arguments, *(f"--set={count}" for count in [*counts, "model.l1_ratio=[0.2, 1]"]), cwd=folder)
    config = folder / "configs/study.toml"
    written = config.read_text()
    assert tomllib.loads(written)["data"]["path"] == "../data.csv"
    settings = load_settings(str(config))
    assert (settings.model.l1_ratio, load_dataset(settings.data).outcome.positive) == ((0.2, 1), ODD)
    assert cli_json("run", config, "--no-report", "--workers=1")["positive"] == ODD
    assert "exists already" in cli(*arguments, cwd=folder, status=2).stderr
    assert config.read_text() == written


def test_init_writes_nothing_for_files_that_cannot_be_used(folder):
    assert "--labels" in cli("init", "--data", "data.csv", cwd=folder, status=2).stderr
    assert not (folder / "palladio.toml").exists()
