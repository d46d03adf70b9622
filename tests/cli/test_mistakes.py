"""A newcomer's plausible mistakes. Those with a cluster or a bucket are in tests/cluster/test_mistakes.py."""

import shlex

import pytest

from tests.support import cli
from tests.support.studies import QUICK_FLAGS, planted, write_study

FILES = "--data data.csv --labels labels.csv"
MISTAKES = {
    "wrong path": ("run --data dat.csv --labels labels.csv", 2, "no file dat.csv"),
    "folder for a file": ("run --data other --labels labels.csv", 2, "is a folder"),
    "no data": ("run", 2, "--data"),
    "no labels": ("run --data data.csv", 2, "--labels"),
    "swapped files": ("run --data labels.csv --labels data.csv", 2, "swapped"),
    "data as the config": ("run data.csv", 2, "goes after --data"),
    "another study's labels": ("run --data data.csv --labels other/labels.csv", 2, "'N0'"),
    "misspelt setting": (f"run {FILES} --set experiments.regualr=5", 2, "'experiments.regular'"),
    "misspelt key in the config": ("run typo.toml", 2, "'cv.folds'"),
    "broken config": ("run broken.toml", 2, "line 2"),
    "percent for a share": (f"run {FILES} --set experiments.test_size=25", 2, "less than 1"),
    "misspelt model": (f"run {FILES} --set model.name=elasticnet", 2, "'elastic_net'"),
    "misspelt class": (f"run {FILES} --set data.positive=cases", 2, "'case'"),
    "no such column": (f"run {FILES} --set data.groups=patient", 2, "'patient'"),
    "too many folds": (f"run {FILES} --set cv.folds=50", 2, "cv.folds"),
    "log of negative values": (f"run {FILES} --set preprocess.transform=log", 2, "negative"),
    "misspelt estimator": (f"run {FILES} --set model.estimator=sklearn.svm.LinearSvc", 2, "'LinearSVC'"),
    "out holds other files": (f"run {FILES} --out other", 2, "other files"),
    "out is a file": (f"run {FILES} --out data.csv", 2, "not a folder"),
    "out is another session": (f"run {FILES} --out session --set seed=1", 2, "seed was 0"),
    "unknown store": (f"run {FILES} --out s4://bucket/x", 2, "s4"),
    "status of no session": ("status other", 2, "no session"),
    "analysis folder for the session": ("analyze session/analysis", 2, "no session"),
    "percent for a threshold": ("analyze session --threshold 75", 2, "analysis.threshold"),
    "misspelt table": ("query session 'FROM frequency'", 2, "frequencies"),
    "one session to compare": ("compare session", 2, "two sessions"),
    "labels as the cohort": ("predict session labels.csv --out p.csv", 2, "None of the model's features"),
    "misspelt column": ("evaluate labels.csv --actual staus --out e", 2, "'status'"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    cli("run", *write_study(folder, *planted()), *QUICK_FLAGS, "--out", folder / "session", "--no-report")
    write_study(folder / "other", *planted(), prefix="N")
    (folder / "typo.toml").write_text('[data]\npath = "data.csv"\n[cv]\nfold = 3\n')
    (folder / "broken.toml").write_text("[data]\npath = data.csv\n")
    return folder


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_ends_in_one_message_and_changes_nothing(name, folder):
    command, status, cause = MISTAKES[name]
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    done = cli(*shlex.split(command), status=status, cwd=folder)
    assert (done.stdout, done.stderr.count("Error: ")) == ("", 1)
    assert cause in done.stderr.partition("Error: ")[2]
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
