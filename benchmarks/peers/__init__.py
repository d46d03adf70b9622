"""Timing the solver's peers on the very experiments that it ran. Each walks the whole path, on one thread.

adelie needs an older numpy, and R is another language, so those two are handed the experiments as files.
They are installed in .tools/ on first need, and time themselves once they have read the files and warmed up.
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

from benchmarks.glmnet_peer import imputed, peer_experiment
from benchmarks.peers.coxnet import coxnet_experiment
from tests.support.programs import TOOLS, program

HERE = Path(__file__).parent
ADELIE, R_GLMNET = "adelie==1.1.52", "r-glmnet==5.0"


def peer_times(X, task, l1_ratio, cases):
    """By peer: CPU seconds for all the cases, and the place of the penalty that it chose in each.

    A case is a training set, its test rows and its penalties.
    """
    start = time.process_time()
    if task == "survival":
        own, chosen = "scikit-survival", [coxnet_experiment(X, *case, l1_ratio) for case in cases]
    else:
        results = [
            peer_experiment(X, training.rows, training.outcome.values, training.folds, test, task, l1_ratio)
            for training, test, _ in cases
        ]
        own, chosen = "python-glmnet", [int(one.losses.argmin()) for one in results]
    times = {own: (time.process_time() - start, chosen)}
    commands = {"R glmnet": [program("Rscript", R_GLMNET), HERE / "glmnet.R"]}
    if task != "multiclass":  # adelie selects a feature for all classes or none, which is another model
        commands["adelie"] = [_adelie_python(), HERE / "grpnet.py"]
    with tempfile.TemporaryDirectory() as folder:
        # Neither imputes, so they are given complete data, and are not charged for it.
        imputed(X.copy(), X[:0].copy(), np.flatnonzero(np.isnan(X).any(axis=0)))[0].tofile(f"{folder}/X")
        for number, (training, test, alphas) in enumerate(cases):
            arrays = {"train": training.rows, "y": training.outcome.values, "folds": training.folds}
            for name, array in (arrays | {"test": test, "alphas": alphas}).items():
                array.astype(float).tofile(f"{folder}/{name}{number}")
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        for name, command in commands.items():
            arguments = map(str, [*command, folder, len(X), len(cases), task, l1_ratio])
            seconds, *chosen = subprocess.check_output(list(arguments), env=environment, text=True).split()
            times[name] = float(seconds), list(map(int, chosen))
    return times


def _adelie_python():
    prefix = TOOLS / ADELIE.replace("==", "-")
    if not (prefix / ".installed").exists():
        venv.create(prefix, with_pip=True, clear=True)
        subprocess.run(
            [prefix / "bin/python", "-m", "pip", "install", "-q", ADELIE], check=True, stdout=sys.stderr
        )
        (prefix / ".installed").touch()
    return prefix / "bin/python"
