"""A long table of 50 million rows, against pandas reading and pivoting it.

An argument gives another number of samples, each with 20,000 rows.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, show
from benchmarks.loading import OURS, load

N_FEATURES = 20_000
_PANDAS = ("import pandas", "pandas.read_csv(path).pivot(index='sample', columns='gene', values='value')")


def write_long(path: Path, samples: list[str]) -> None:
    rng = np.random.default_rng(0)
    genes = [f"G{n}," for n in range(N_FEATURES)]
    cells = [f"{value:.3f}\n" for value in rng.lognormal(2, 1, N_FEATURES + len(samples)).tolist()]
    with path.open("w") as file:
        file.write("sample,gene,value\n")
        for start, sample in enumerate(samples):
            file.write(f"{sample},".join(["", *map(str.__add__, genes, cells[start:])]))


def measure(n_samples: int = 2500) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, labels = Path(folder, "data.csv"), Path(folder, "labels.csv")
        samples = [f"S{n}" for n in range(n_samples)]
        labels.write_text("id,status\n" + "".join(f"{name},{n % 2}\n" for n, name in enumerate(samples)))
        write_long(path, samples)
        ours, peer = load(OURS, path, labels), load(_PANDAS, path, labels)
    work, name = f"long CSV of {n_samples * N_FEATURES:,} rows", "pandas' read_csv and pivot"
    yield Row(f"Load a {work}", ours[0], peer[0], name)
    yield Row(f"CPU time, {work}", ours[2], peer[2], name)
    yield Row(f"Peak memory, {work}", ours[1] / 1e6, peer[1] / 1e6, name, unit="MB")


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
