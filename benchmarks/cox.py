"""The Cox elastic net against scikit-survival, adelie and R's glmnet, on the same rows and folds.

python -m benchmarks.cox [ROW...]     CPU time for an experiment, in the rows whose names hold any ROW
python -m benchmarks.cox agreement    the largest gap between the coefficients, along the whole path
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import solver
from benchmarks.omics import omics
from benchmarks.peers import HERE, R_GLMNET
from palladio_ray.config import validate
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training
from tests.support.programs import program
from tests.support.solver import whole_path
from tests.support.survival import follow_up, survival


def simulated(n, p):
    """Ten features set a log hazard with a standard deviation of 1, and 30% of the samples are censored."""
    study = solver.simulated(n, p, 0)
    records = follow_up(study.y / study.y.std(), np.random.default_rng(1))
    return replace(study, outcome=survival(records))


CASES = [
    ("rosenwald_dlbcl, 240 x 7,399", partial(omics, "rosenwald_dlbcl"), 0.5, 1),
    ("500 x 20,000", partial(simulated, 500, 20_000), 0.5, 1),
    ("5,000 x 500", partial(simulated, 5000, 500), 0.5, 1),
]


def _glmnet_path(X, outcome, strata, alphas, l1_ratio):
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"X": X, "y": np.column_stack([outcome.values, strata]), "alphas": alphas}.items():
            array.tofile(f"{folder}/{name}")
        command = [program("Rscript", R_GLMNET), HERE / "cox_path.R", folder, len(X), l1_ratio]
        subprocess.run(list(map(str, command)), check=True)
        return np.fromfile(f"{folder}/beta").reshape(-1, X.shape[1]).T


def agreement():
    print("| study | tied events | R glmnet |\n|---|---|---|")
    studies = {name: omics(name) for name in ("nki70_breast", "desmedt_breast", "ovarian_4studies")}
    studies["ovarian_4studies, in 4 strata"] = omics("ovarian_4studies", strata="group")
    for name, study in studies.items():
        if not study:
            continue
        settings, rows = validate({}), np.arange(len(study.y))
        strata = 0 * rows if study.strata is None else study.strata
        scaling = Scaling(
            Training(study.X, study.columns, rows, study.outcome.within(strata), rows % 5), settings
        )
        path = whole_path(scaling, settings.model)
        X = scaling.matrix(scaling.refit, rows, np.arange(study.X.shape[1]))
        ours = np.zeros((X.shape[1], len(path.alphas)))
        for step in range(len(path.alphas)):
            used, ours[used, step : step + 1], _ = path.solution(scaling.refit, step)
        gap = np.abs(ours - _glmnet_path(X, study.outcome, strata, path.alphas, path.l1_ratio)).max()
        counts = np.unique_counts(study.outcome.times[study.outcome.events]).counts
        print(f"| {name} | {counts[counts > 1].sum()} | {gap:.0e} |", flush=True)


if __name__ == "__main__":
    peers = "scikit-survival", "adelie", "R glmnet"
    agreement() if sys.argv[1:] == ["agreement"] else solver.measure(sys.argv[1:], CASES, peers)
