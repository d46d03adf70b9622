"""False-discovery proportion and recall of the q-values at fdr = 0.1, beside ipss on the same data.

python -m benchmarks.discoveries [DATA_SETS]
"""

import sys

import numpy as np
from joblib import Memory

from benchmarks.simulation import mean_and_error, session_summary

N, P, BLOCK, SHIFT, FDR = 60, 1000, 10, 1.2, 0.1
# Correlation within sets of 10, and how many sets hold a true feature. All other sets are wholly null.
DESIGNS = {
    "independent features": (0.0, 10),
    "sets at correlation 0.5": (0.5, 10),
    "sets at correlation 0.9": (0.9, 10),
    "pure noise": (0.0, 0),
    "pure noise, in sets at 0.9": (0.9, 0),
}


def simulate(correlation, n_true, seed):
    """Data, labels, the true features, and those that are independent of the outcome."""
    rng = np.random.default_rng([seed, round(correlation * 10), n_true])
    y = np.arange(N) % 2
    shared = np.repeat(rng.normal(size=(N, P // BLOCK)), BLOCK, axis=1)
    X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=(N, P))
    true = np.arange(n_true) * BLOCK
    # A neighbour is shifted only as far as it correlates with its true feature, so it adds nothing to it.
    shift = np.where(np.arange(P) < n_true * BLOCK, SHIFT * correlation, 0.0)
    shift[true] = SHIFT
    return X + shift * y[:, None], y, true, np.flatnonzero(shift == 0)


def skewed(seed):
    """Unlike the designs that the rule was chosen on: log-normal, unbalanced, with chains of correlation."""
    rng = np.random.default_rng(seed)
    y = (np.arange(90) < 30).astype(int)
    X = rng.normal(size=(90, 1500))
    for column in range(101, 1500):
        X[:, column] = 0.8 * X[:, column - 1] + 0.6 * X[:, column]
    X[:, :25] += np.linspace(0.6, 1.4, 25) * y[:, None]
    return np.exp(0.5 * X), y, np.arange(25), np.arange(25, 1500)


def ours(X, y, seed):
    decoys_only = {"experiments": {"regular": 1, "permutation": 0}, "significance": {"relabellings": 0}}
    as_given = {"transform": "none"}  # or the skewed design would be logged, and skewed no more
    summary = session_summary(X, y, seed=seed, analysis={"fdr": FDR}, preprocess=as_given, **decoys_only)
    return [int(name[1:]) for name in summary["confirmed"]]


@Memory(".ipss_cache", verbose=0).cache  # 2 s a data set
def peer(X, y, seed):
    from ipss import ipss

    np.random.seed(seed)  # noqa: NPY002 (ipss draws from the global generator)
    return [feature for feature, q in ipss(X, y, selector="l1")["q_values"].items() if q <= FDR]


def judged(found, true, null):
    """The false-discovery proportion and the recall. A true feature's neighbour counts neither way."""
    hits, false = np.isin(found, true).sum(), np.isin(found, null).sum()
    return false / max(hits + false, 1), hits / max(len(true), 1)


def main(count):
    print("| design | false discoveries | recall | ipss: false discoveries | ipss: recall |")
    print("|---|---|---|---|---|")
    for name, (correlation, n_true) in DESIGNS.items():
        results = []
        for seed in range(count):
            X, y, *truth = simulate(correlation, n_true, seed)
            own = judged(ours(X, y, seed), *truth)
            results.append([*own, *judged(peer(X, y, seed), *truth)] if n_true else own[:1])
        cells = [*map(mean_and_error, np.transpose(results)), "", "", ""][:4]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    results = [judged(ours(X, y, 0), *truth) for X, y, *truth in map(skewed, range(count))]
    print(f"| skewed, 90 x 1,500, as given | {' | '.join(map(mean_and_error, np.transpose(results)))} | | |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
