"""Small sweeps, and all that one has stored."""

import numpy as np
import pandas as pd

import palladio_ray

SMALL = {
    "experiments": {"regular": 6, "permutation": 2, "panels": [2], "learning": []},
    "significance": {"relabellings": 19, "level": 0.1, "splits": 2, "decoys": 10},
}
SMALL_FLAGS = [f"--set={name}.{key}={value}" for name, keys in SMALL.items() for key, value in keys.items()]


def screen(n=48, p=40, real=2, null=4, seed=0):
    """Features, and outcomes of which the first follow g0 and one more feature each."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"S{row}" for row in range(n)], name="sample")
    X = pd.DataFrame(rng.normal(size=(n, p)).round(4), ids, [f"g{j}" for j in range(p)])
    outcomes = {f"drug_real{k}": X["g0"] + X[f"g{k + 1}"] + 0.2 * rng.normal(size=n) for k in range(real)}
    outcomes |= {f"drug_null{k}": rng.normal(size=n) for k in range(null)}
    return X, pd.DataFrame(
        {name: np.where(own > 0, "case", "control") for name, own in outcomes.items()}, ids
    )


def write_screen(folder, X, Y):
    X.to_csv(folder / "data.csv")
    Y.to_csv(folder / "labels.csv")
    return ["--data", folder / "data.csv", "--labels", folder / "labels.csv"]


def small_run(X, y, out, **options):
    sections = {name: {**keys, **options.pop(name, {})} for name, keys in SMALL.items()}
    return palladio_ray.run(X, y, out=out, **{"report": False, "workers": 1, **sections, **options})


def all_tables(url):
    sweep = palladio_ray.open_sweep(url)
    tables = {name: sweep.table(name) for name in ("sweep", "recurring")}
    for name in set(sweep.table()["session"].to_pylist()) - set(sweep.summary["failed"]):
        tables |= {f"{name}/{table}": rows for table, rows in sweep.session(name).tables.items()}
    return tables


def assert_same_sweep(url, other):
    ours, theirs = all_tables(url), all_tables(other)
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if not ours[name].equals(theirs[name])] == []
