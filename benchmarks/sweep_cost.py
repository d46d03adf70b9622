"""What a sweep of 200 outcomes costs: python -m benchmarks.sweep_cost [COMMAND OF AN EARLIER RELEASE]

Lone runs are timed on a sample of the outcomes, half before the sweep and half after it.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import palladio_ray
from benchmarks.harness import COMMAND, Row, show

OUTCOMES, REAL, SAMPLED = 200, 20, 10


def real_outcome(X: np.ndarray, rng: np.random.Generator, strength: float = 2.0) -> np.ndarray:
    """Two equal classes, from three features, whose sum is `strength` times as wide as the noise."""
    liability = strength * X[:, rng.choice(X.shape[1], 3, replace=False)].sum(axis=1) / 3**0.5
    liability += rng.normal(size=len(X))
    return (liability > np.median(liability)).astype(int)


def screen(folder: Path, n: int = 100, p: int = 5000, outcomes: int = OUTCOMES, seed: int = 0) -> list[str]:
    """The arguments that name a new screen. Its first tenth of outcomes are real."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"s{row}" for row in range(n)], name="id")
    X = rng.normal(size=(n, p)).round(4)
    Y = {f"drug_{k:04}": real_outcome(X, rng, 2.0 * (k < outcomes // 10)) for k in range(outcomes)}
    folder.mkdir()
    pd.DataFrame(X, ids, [f"g{j}" for j in range(p)]).to_csv(folder / "data.csv")
    pd.DataFrame(Y, ids).to_csv(folder / "labels.csv")
    return ["--data", str(folder / "data.csv"), "--labels", str(folder / "labels.csv")]


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(lone_command: str) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        # Both keep their bytecode, as an installed package does, even in a checkout that is read only.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        inputs, root = [*screen(Path(scratch, "screen")), "--workers", 1], Path(scratch, "sweep")

        def lone(outcome: int, command: str = lone_command) -> float:
            out = Path(scratch, f"{outcome}-{command == COMMAND}")
            return cpu_seconds(command, "run", *inputs, f"--set=data.target=drug_{outcome:04}", "--out", out)

        lone(1), lone(2, COMMAND)  # so that no compilation is timed
        sample = range(0, OUTCOMES, OUTCOMES // SAMPLED)
        each = [lone(outcome) for outcome in sample[::2]]
        ours = cpu_seconds(COMMAND, "run", *inputs, "--set=sweep.targets=drug_*", "--out", root)
        each += [lone(outcome) for outcome in sample[1::2]]
        sweep = palladio_ray.open_sweep(root)
        summary, sessions = sweep.summary, map(sweep.session, sweep.table()["session"].to_pylist())
        counts = np.array(
            [(own.summary["total"], own.summary["experiments"]["relabelled"]) for own in sessions]
        )
    yield Row(
        "CPU", ours, OUTCOMES * float(np.mean(each)), f"200 runs of {min(each):.1f} to {max(each):.1f} s"
    )
    total, relabelled = counts.sum(axis=0)
    fixed, name = OUTCOMES * counts[:, 1].max(), f"{summary['most_relabellings']:,} relabellings for each"
    yield Row("fits on relabelled data", relabelled, fixed, name, unit="")
    yield Row("all fits", total, total - relabelled + fixed, name, unit="")
    true = sum(int(name[-4:]) < REAL for name in summary["significant"])
    yield Row(f"real outcomes found, of {REAL}", true, unit="")
    yield Row("false discoveries", len(summary["significant"]) - true, unit="")


if __name__ == "__main__":
    show(measure(*sys.argv[1:] or [COMMAND]))
