"""How time and memory grow with samples, features and experiments, up to a methylation array's size.

    python -m benchmarks.scale [SAMPLES FEATURES [--short]]

With a shape, it runs one default session of that shape; --short runs only a few of its experiments.
Memory is the peak of all the processes' proportional set sizes, in which a shared page counts once.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import COMMAND

SHORT = [
    "experiments.regular=4",
    "experiments.permutation=4",
    "significance.relabellings=2",
    "significance.decoys=1",
    "experiments.panels=false",
    "experiments.learning=false",
]
TENFOLD = [
    "experiments.regular=1000",
    "experiments.permutation=1000",
    "significance.relabellings=990",
    "significance.decoys=200",
]
CASES = [
    (60, 20_000, "default", []),
    (600, 20_000, "default", []),
    (60, 200_000, "default", []),
    (60, 20_000, "10 times the default", TENFOLD),
    (20_000, 3000, "default", []),
    (1000, 500_000, "short", SHORT),
]


def write_study(folder, n, p):
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(folder / "data.npy", "w+", np.float64, (n, p))
    for row in range(n):
        X[row] = rng.normal(size=p) + (np.arange(p) < 20) * 0.8 * (row % 2)
    X.flush()
    (folder / "labels.csv").write_text(
        "status\n" + "".join(("control\n", "case\n")[row % 2] for row in range(n))
    )
    return ["--data", folder / "data.npy", "--labels", folder / "labels.csv", "--set=data.samples_on=rows"]


def seconds_and_peak(command):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(own.memory_full_info().pss for own in family))
        time.sleep(min(0.5, 0.05 + (time.perf_counter() - start) / 50))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("shape", type=int, nargs="*", metavar="SAMPLES FEATURES")
    parser.add_argument("--short", action="store_true")
    given = parser.parse_args()
    session = ("short", SHORT) if given.short else ("default", [])
    print("| samples x features | session | time | matrix | peak memory |\n|---|---|---|---|---|")
    for n, p, name, settings in [(*given.shape, *session)] if given.shape else CASES:
        with tempfile.TemporaryDirectory() as scratch:
            flags = [*write_study(Path(scratch), n, p), *(f"--set={setting}" for setting in settings)]
            seconds, peak = seconds_and_peak([COMMAND, "run", *flags, "--out", Path(scratch, "session")])
        print(
            f"| {n:,} x {p:,} | {name} | {seconds:.1f} s | {n * p * 8e-6:,.0f} MB | {peak / 1e6:,.0f} MB |",
            flush=True,
        )
