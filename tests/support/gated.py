"""A small study whose model can be held mid-run, so that a fault lands at a known moment and costs no CPU."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest

from palladio_ray.filesystem import Folder
from tests.support import COMMAND, cli

FREE_FITS = 24  # before a held model stops
TOTAL = 16 + 8 + 19 + 8 + 1
MODEL = """
import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

CONTROL = Path({control!r})


class MeanDifference(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        with (CONTROL / "fits").open("a") as fits:
            fits.write(f"{{os.getpid()}}\\n")
        if (CONTROL / "fail").exists():
            raise ZeroDivisionError((CONTROL / "fail").read_text())
        while (CONTROL / "hold").exists() and (CONTROL / "fits").read_text().count("\\n") > {free}:
            (CONTROL / f"held-{{os.getpid()}}").touch()
            time.sleep(0.05)
        self.classes_ = np.unique(y)
        low, high = (X[y == name].mean(axis=0) for name in self.classes_)
        self.coef_ = (high - low)[None]
        self.intercept_ = -self.coef_ @ (low + high) / 2
        return self

    def decision_function(self, X):
        return X @ self.coef_[0] + self.intercept_

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]


def make_estimator():
    return make_pipeline(SelectKBest(k=3), MeanDifference())
"""
CONFIG = """
[data]
path = "data.csv"
labels = "labels.csv"
[experiments]
regular = 16
permutation = 8
learning = false
[significance]
relabellings = 19
splits = 1
decoys = 2
"""


def until(condition, seconds=180, pause=0.1):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition was never met."
        time.sleep(pause)
    return value


class Study:
    """`config` has the gated model, and `builtin` the default one."""

    def __init__(self, folder):
        self.folder, self.control = folder, folder / "control"
        self.control.mkdir(parents=True)
        y = np.arange(32) % 2
        X = np.random.default_rng(0).normal(size=(32, 20)) + 2 * np.outer(y, np.arange(20) < 3)
        rows = [",".join(["id", *(f"g{j}" for j in range(20))])]
        rows += [",".join([f"s{i}", *map(str, row.round(3))]) for i, row in enumerate(X)]
        (folder / "data.csv").write_text("\n".join(rows))
        labels = (f"s{i},{'case' if case else 'control'}" for i, case in enumerate(y))
        (folder / "labels.csv").write_text("\n".join(["id,status", *labels]))
        (folder / "model.py").write_text(MODEL.format(control=str(self.control), free=FREE_FITS))
        self.config, self.builtin = folder / "study.toml", folder / "builtin.toml"
        self.config.write_text(CONFIG + '[model]\nfile = "model.py"\n')
        self.builtin.write_text(CONFIG)

    @property
    def fits(self):
        return len((self.control / "fits").read_text().split())

    def release(self):
        (self.control / "hold").unlink(missing_ok=True)

    @contextmanager
    def held(self, *args, workers=2, **options):
        """A command in the background, and the ids of its workers, which all wait until `release`."""
        (self.control / "hold").touch()

        def stopped():
            assert command.process.poll() in (None, 0), command.error_text
            pids = [int(path.name[5:]) for path in self.control.glob("held-*")]
            return len(pids) >= workers and pids

        try:
            with Background(self.folder, *args, **options) as command:
                yield command, until(stopped)
        finally:
            self.release()


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The gated study, run here in one process."""
    study = Study(tmp_path_factory.mktemp("undisturbed"))
    cli("run", study.config, "--out", study.folder / "session", "--workers", 1, "--no-report")
    return study.folder / "session"


class Background:
    def __init__(self, folder, *args, **options):
        self._out, self._error = (folder / f"{name}-{os.urandom(4).hex()}" for name in ("out", "error"))
        with self._out.open("w") as out, self._error.open("w") as error:
            self.process = subprocess.Popen(
                [*COMMAND, *map(str, args)], stdout=out, stderr=error, start_new_session=True, **options
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def error_text(self):
        return self._error.read_text()

    @property
    def json(self):
        return json.loads(self._out.read_text())

    def ends(self, status=0):
        """Its standard error, once it has ended with this status and no traceback."""
        assert self.process.wait(300) == status, self.error_text
        assert "Traceback" not in self.error_text, self.error_text
        return self.error_text


def assert_same_results(first, second):
    """The summaries are equal, and so is every table, bit for bit."""
    from palladio_ray import open_session

    ours, theirs = open_session(first), open_session(second)
    assert not ours.summary["partial"]
    assert ours.summary == theirs.summary
    for name in ours.tables:
        assert ours.table(name).equals(theirs.table(name)), name


def contents(url):
    """Every file below a folder, by its path from there."""
    folder = Folder(url)
    names = (path.removeprefix(folder.root + "/") for path in folder.filesystem.find(folder.root))
    return {name: folder.read(name) for name in names}
