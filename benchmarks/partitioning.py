"""Splitting, against pycv-crossvalidation on small data and scikit-learn's neighbours on large."""

import contextlib
import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import arff
import numpy as np
from pycv_crossvalidation.CrossValidation import CrossValidation
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import COMMAND, Row, race, show
from palladio_ray.splits import DBSCV, DOBSCV, MSSCV

FOLDS = 5
PYCV_COMMAND = """
import sys
from pycv_crossvalidation.CrossValidation import CrossValidation
peer = CrossValidation(sys.argv[1])
peer.write_folds(*peer.DOBSCV(foldNum=5)[:2], "data", sys.argv[2] + "/")
"""


def sample(n, p=20):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, p)).round(4), rng.integers(2, size=n)


def write_arff(path, X, y):
    attributes = [*((f"x{j}", "NUMERIC") for j in range(X.shape[1])), ("class", ["0", "1"])]
    rows = [[*row, str(label)] for row, label in zip(X.tolist(), y, strict=True)]
    path.write_text(arff.dumps({"relation": "data", "attributes": attributes, "data": rows}))
    return path


def split(splitter, X, y):
    return list(splitter(FOLDS, random_state=0).split(X, y))


def pycv(path, method):
    with contextlib.redirect_stdout(io.StringIO()):
        return getattr(CrossValidation(str(path)), method)(foldNum=FOLDS)


def neighbours_within_classes(X, y):
    for label in np.unique(y):
        NearestNeighbors(n_neighbors=FOLDS - 1, algorithm="brute").fit(X[y == label]).kneighbors()


def partition(path, folder):
    """Run the whole command, and return its peak memory in MB."""
    out = tempfile.mkdtemp(dir=folder)
    arguments = [COMMAND, "partition", path, "--method", "dobscv", "--folds", str(FOLDS), "--out", out]
    # A child's peak starts from its parent's size, so a small process is put between.
    probe = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
    probe += "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", probe, *arguments])) / 1024


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        X, y = sample(1000)
        path = write_arff(Path(folder) / "small.arff", X, y)
        for splitter in (DBSCV, DOBSCV, MSSCV):
            name = splitter.__name__
            split(splitter, X, y)
            [ours] = race(lambda splitter=splitter: split(splitter, X, y), rounds=21)
            [peer] = race(lambda name=name: pycv(path, name), rounds=1)
            yield Row(f"{name}, 1,000 x 20, distances included", ours, peer, "pycv")

        peer_command = [sys.executable, "-c", PYCV_COMMAND, path, folder]
        ours, peer = race(lambda: partition(path, folder), lambda: subprocess.run(peer_command, check=True))
        yield Row(
            "`partition`, DOB-SCV, 1,000 x 20, from ARFF to ARFF, start-up included", ours, peer, "pycv"
        )

        X, y = sample(100_000)
        ours, peer = race(lambda: split(DOBSCV, X, y), lambda: neighbours_within_classes(X, y))
        yield Row("DOBSCV, 100,000 x 20", ours, peer, "scikit-learn's brute-force neighbours by class")
        yield Row("DBSCV, 100,000 x 20", *race(lambda: split(DBSCV, X, y), rounds=1))

        path, peaks = write_arff(Path(folder) / "large.arff", X, y), []
        work = "`partition`, DOB-SCV, 100,000 x 20, with the shift and 10 files"
        yield Row(work, *race(lambda: peaks.append(partition(path, folder)), rounds=1))
        yield Row(f"{work}: peak memory", peaks[0], unit="MB")


if __name__ == "__main__":
    show(measure())
