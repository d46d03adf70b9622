"""Small simulated studies, and quick sessions on them."""

import csv

import numpy as np

import palladio_ray
from palladio_ray.config import validate
from palladio_ray.data import from_arrays
from palladio_ray.experiments.experiment import Experiments

QUICK = {
    "experiments": {"regular": 12, "permutation": 12},
    "significance": {"relabellings": 19, "decoys": 10},
}
QUICK_FLAGS = [f"--set={name}.{key}={value}" for name, keys in QUICK.items() for key, value in keys.items()]


def planted(task="binary", n=48, p=60, shift=2.0, seed=0):
    """The first three features carry the signal."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    if task == "regression":
        return X, shift * X[:, :3].sum(axis=1) + rng.normal(size=n)
    classes = np.array(["control", "case"] if task == "binary" else ["a", "b", "c"])
    codes = np.arange(n) % len(classes)
    X[:, :3] += shift * (codes[:, None] if task == "binary" else np.eye(3)[codes])
    return X, classes[codes]


def quick_session(X, y, out, **options):
    sections = {name: {**keys, **options.pop(name, {})} for name, keys in QUICK.items()}
    return palladio_ray.run(X, y, out=out, **{"report": False, "workers": 1, **sections, **options})


def experiments_of(X, y, groups=None, **sections):
    settings = validate(sections)
    return Experiments(from_arrays(X, y, groups=groups, settings=settings.data), settings)


def write_study(folder, X, y, prefix="S", names=None):
    """data.csv and labels.csv in a folder, as the flags that name them."""
    folder.mkdir(parents=True, exist_ok=True)
    ids = [f"{prefix}{row}" for row in range(len(X))]
    tables = {
        "data": [
            ["sample", *(names or (f"g{j}" for j in range(X.shape[1])))],
            *([i, *x] for i, x in zip(ids, X.tolist(), strict=True)),
        ],
        "labels": [["sample", "status"], *zip(ids, y.tolist(), strict=True)],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return ["--data", folder / "data.csv", "--labels", folder / "labels.csv"]
