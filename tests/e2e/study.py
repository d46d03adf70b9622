"""A small study that its workers stop in the middle of, so that a fault lands at a known moment."""

import secrets
from contextlib import contextmanager

import pytest
import s3fs

from palladio_ray import open_session
from tests.e2e.manual import until
from tests.support import gated

GATE = "palladio/gate"
MODEL = f"""
import socket
import time
from pathlib import Path

import s3fs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


class Held(LinearDiscriminantAnalysis):
    def fit(self, X, y):
        if "-worker-" in (pod := socket.gethostname()):
            store = s3fs.S3FileSystem(use_listings_cache=False)
            for hold in store.glob("{GATE}/*.closed"):
                with open(f"/tmp/{{Path(hold).name}}", "a") as fits:
                    fits.write(".")
                    while fits.tell() > 6 and store.exists(hold):
                        store.pipe_file(f"{{hold}}.{{pod}}", b"held")
                        time.sleep(4)
        return super().fit(X, y)


def make_estimator():
    return Held()
"""
CONFIG = """
[data]
path = "s3://palladio/data/data.csv"
labels = "s3://palladio/data/labels.csv"
[model]
file = "model.py"
[experiments]
regular = 24
permutation = 8
learning = false
[significance]
relabellings = 19
splits = 1
"""


def leaves(value):
    if isinstance(value, dict | list | tuple):
        return [
            leaf for part in (value.items() if isinstance(value, dict) else value) for leaf in leaves(part)
        ]
    return [value]


def assert_same_results(url, local):
    """The summary and every table, to rounding: the image's kernels are made for a class of CPUs."""
    ours, theirs = (
        {"summary": session.summary} | {name: session.table(name).to_pydict() for name in session.tables}
        for session in map(open_session, (url, local))
    )
    assert ours.keys() == theirs.keys() and not ours["summary"]["partial"]
    for name in ours:
        assert leaves(ours[name]) == pytest.approx(leaves(theirs[name]), abs=1e-9, nan_ok=True), name


class HeldStudy:
    """study.toml and model.py in the user's folder, the data in the store, and a local run's tables."""

    def __init__(self, manual):
        self.manual, self.store = manual, s3fs.S3FileSystem(use_listings_cache=False)
        data = gated.Study(manual.folder / "data").folder
        for name in "data.csv", "labels.csv":
            self.store.put_file(data / name, f"palladio/data/{name}")
        (manual.folder / "study.toml").write_text(CONFIG)
        (manual.folder / "model.py").write_text(MODEL)
        manual.shell("palladio-ray run study.toml --out local --workers 1 --no-report")

    @contextmanager
    def held(self):
        """Each worker then makes a few fits, and waits in the next."""
        self.hold = f"{GATE}/{secrets.token_hex(4)}.closed"
        self.store.pipe_file(self.hold, b"closed")
        try:
            yield
        finally:
            self.store.rm_file(self.hold)

    def waiting_workers(self, url, besides=()):
        """The names of two workers, once they wait in the model and some of the session is stored."""

        def two():
            pods = [pod for pod in self.manual.pods("worker") if pod not in besides]
            pods = [pod for pod in pods if self.store.exists(f"{self.hold}.{pod}")]
            return len(pods) == 2 and self.store.exists(f"{url}/results") and pods

        return until(two)

    def assert_finished(self, url):
        assert_same_results(url, self.manual.folder / "local")
