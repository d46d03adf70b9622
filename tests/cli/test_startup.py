"""What the commands leave unimported, since each of these costs a good part of a small session."""

import subprocess
import sys

import numpy as np
import pytest

SCRIPT = """
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from palladio_ray.cli.app import main
main()
"""
FEW = ["--set=experiments.regular=2", "--set=experiments.permutation=0", "--set=significance.relabellings=0"]
FRAMES = """
import pandas as pd, pyarrow as pa
from sklearn.naive_bayes import GaussianNB

def make_estimator():
    assert pa.array(pd.Series([1.0, float("nan")])).null_count == 1
    return GaussianNB()
"""


@pytest.fixture
def imported(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 4))
    rows = [f"s{n},{','.join(map(str, row))},{'ab'[n % 2]}" for n, row in enumerate(X)]
    (tmp_path / "data.csv").write_text("\n".join(["id,w,x,y,z,status", *rows]))
    (tmp_path / "model.py").write_text(FRAMES)
    return lambda *args: subprocess.check_output(
        [sys.executable, "-c", SCRIPT, *args, "--set=data.target=status"], cwd=tmp_path, text=True
    ).split()


def test_a_session_needs_no_pandas(imported):
    modules = imported("run", "--data=data.csv", *FEW, "--workers=1")
    assert "matplotlib" in modules
    assert "pandas" not in modules


def test_your_own_model_finds_pandas_and_pyarrow_as_they_are(imported):
    own = ["--set=model.file=model.py", "--set=model.function=make_estimator"]
    assert "pandas" in imported("run", "--data=data.csv", *FEW, *own, "--workers=1", "--no-report")
