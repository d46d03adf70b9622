"""Loading a data set, against pandas reading the same file: time, and peak memory beside the matrix's size.

Each load is a fresh process. Its imports are outside the time and the memory.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import OMICS, Row, show

OURS = (
    "from palladio_ray.config.data import DataSettings; from palladio_ray.data import load_dataset",
    "load_dataset(DataSettings(path=path, labels=labels))",
)
_PANDAS = ("import pandas", "pandas.read_csv(path, index_col=0)")
_PROBE = """
import json, sys, time
{}
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
path, labels = sys.argv[1:]
before, start, cpu = peak(), time.perf_counter(), time.process_time()
{}
print(json.dumps([time.perf_counter() - start, peak() - before, time.process_time() - cpu]))
"""


def write_matrix(path: Path, rows: list[str], columns: list[str], spelling: str = "{:.3f}") -> None:
    """Each row is another stretch of one long run of random numbers, which is quick to write."""
    rng = np.random.default_rng(0)
    cells = [spelling.format(value) for value in rng.lognormal(2, 1, len(columns) + 500_000).tolist()]
    text, starts = ",".join(cells), np.cumsum([0, *(len(cell) + 1 for cell in cells)])
    with path.open("w") as file:
        file.write(",".join(["id", *columns]) + "\n")
        for name, first in zip(rows, rng.permutation(500_000), strict=False):
            file.write(f"{name},{text[starts[first] : starts[first + len(columns)] - 1]}\n")


def load(how: tuple[str, str], path: Path, labels: Path) -> list[float]:
    """Seconds, bytes, and seconds of CPU."""
    command = [sys.executable, "-c", _PROBE.format(*how), path, labels]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def race(path: Path, labels: Path, rounds: int) -> tuple[float, float, float]:
    """Median time and memory of ours, and pandas's time. They take turns, as memory just freed is quicker."""
    ours, peer = np.median(
        [[load(how, path, labels) for how in (OURS, _PANDAS)] for _ in range(rounds)], axis=0
    )
    return ours[0], ours[1], peer[0]


def measure() -> Iterator[Row]:
    if (golub := OMICS / "golub").exists():
        seconds, _, peer = race(golub / "gedm.csv", golub / "labels.csv", 3)
        yield Row("Load Golub, joined and checked", seconds, peer, "pandas.read_csv")
    with tempfile.TemporaryDirectory() as folder:
        path, labels = Path(folder, "data.csv"), Path(folder, "labels.csv")
        for n_samples, side, spelling, what, rounds in (
            (1000, "columns", "{:.3f}", "", 3),  # first, since the median hides a round that compiles
            (1000, "rows", "{:.3f}", "", 1),
            (400, "columns", "{!r}", ", 17 digits", 3),
        ):
            samples, features = [f"S{n}" for n in range(n_samples)], [f"G{n}" for n in range(100_000)]
            labels.write_text("id,status\n" + "".join(f"{name},{n % 2}\n" for n, name in enumerate(samples)))
            write_matrix(path, *((samples, features) if side == "rows" else (features, samples)), spelling)
            seconds, memory, peer = race(path, labels, rounds)
            work = f"{n_samples:,} x 100,000 CSV, samples in {side}{what}"
            yield Row(f"Load a {work}", seconds, peer, "pandas.read_csv")
            matrix = n_samples * len(features) * 8 / 1e6
            yield Row(f"Peak memory, {work}", memory / 1e6, matrix, "the matrix alone", unit="MB")


if __name__ == "__main__":
    show(measure())
