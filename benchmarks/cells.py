"""Pooling an .h5ad of 500,000 cells x 20,000 genes at 5% density, which takes 4 GB of temporary space.

python -m benchmarks.cells [CELLS [PYTHON]]

The peers are scanpy and decoupler, where that Python, or else this one, has them. Each load is a fresh
process. Imports are outside the time, and inside the memory.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, show

GENES, PER_CELL, DONORS = 20_000, 1000, 100
_OURS = (
    "import anndata; from palladio_ray.config.data import DataSettings; import palladio_ray.data as ours",
    "sums = ours.load_dataset(DataSettings(path=path, target='disease')).X",
)
_PEERS = {
    "scanpy": "sums = scanpy.get.aggregate(scanpy.read_h5ad(path), 'donor', 'sum').layers['sum']",
    "decoupler": "sums = decoupler.pp.pseudobulk(anndata.read_h5ad(path), 'donor', None).X",
}
_PROBE = """
import hashlib, json, sys, time, numpy
{}
path, cpu = sys.argv[1], time.process_time()
{}
cpu, peak = time.process_time() - cpu, open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
digest = hashlib.sha256(numpy.array(sums, float, order="C")).hexdigest()
print(json.dumps([cpu, int(peak) * 1024 / 1e6, digest]))
"""


def write_cells(path: Path, n_cells: int) -> None:
    """Donors come in no order. The counts of a few thousand cells repeat, which is quick to write."""
    import anndata
    import h5py
    import pandas as pd

    rng, some = np.random.default_rng(0), 5000
    donors, spacing = rng.integers(DONORS, size=n_cells), GENES // PER_CELL
    obs = {
        "donor": pd.Categorical.from_codes(donors, [f"D{number:03}" for number in range(DONORS)]),
        "disease": pd.Categorical.from_codes(donors % 2, ["control", "case"]),
        "cell_type": pd.Categorical.from_codes(rng.integers(8, size=n_cells), list("ABCDEFGH")),
        "percent_mito": rng.random(n_cells),
    }
    cells, genes = [f"cell{n}" for n in range(n_cells)], [f"G{n}" for n in range(GENES)]
    anndata.AnnData(obs=pd.DataFrame(obs, cells), var=pd.DataFrame(index=genes)).write_h5ad(path)
    indices = (np.arange(0, GENES, spacing) + rng.integers(spacing, size=(some, PER_CELL))).ravel()
    counts, total = rng.geometric(0.5, len(indices)), n_cells * PER_CELL
    with h5py.File(path, "a") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0"})
        matrix.attrs["shape"] = n_cells, GENES
        matrix["indptr"] = np.arange(0, total + 1, PER_CELL, np.int32)
        for name, values in (("indices", indices.astype(np.int32)), ("data", counts.astype(np.float32))):
            array = matrix.create_dataset(name, total, values.dtype)
            for start in range(0, total, len(values)):
                array[start : start + len(values)] = values[: total - start]


def pool(python: str, imports: str, statement: str, path: Path) -> tuple[float, float, str]:
    """Seconds of CPU, the peak in MB, and a digest of the sums."""
    command = [python, "-c", _PROBE.format(imports, statement), path]
    return tuple(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))


def measure(n_cells: int, python: str) -> Iterator[Row]:
    work = f"{n_cells:,} cells x {GENES:,} genes"
    with tempfile.TemporaryDirectory() as folder:
        write_cells(path := Path(folder, "cells.h5ad"), 2000)
        pool(sys.executable, *_OURS, path)  # which compiles
        write_cells(path, n_cells)
        seconds, peak, sums = pool(sys.executable, *_OURS, path)
        yield Row(f"Pool {work}: CPU time", seconds)
        yield Row("Peak memory", peak, 2000, "the limit", unit="MB")
        for name, statement in _PEERS.items():
            has_it = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{name}'))"
            if subprocess.run([python, "-c", has_it]).returncode == 0:
                theirs = pool(python, f"import anndata, {name}", statement, path)
                same = "the same sums" if theirs[2] == sums else "OTHER SUMS"
                yield Row(f"CPU time, to {same}", seconds, theirs[0], name)
                yield Row("Peak memory", peak, theirs[1], name, unit="MB")


if __name__ == "__main__":
    show(measure(int(sys.argv[1]) if sys.argv[1:] else 500_000, (sys.argv[2:] or [sys.executable])[0]))
