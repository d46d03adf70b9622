"""The fits of a default session on Golub, as a researcher would script them with joblib and python-glmnet.

It stores nothing and draws nothing.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, train_test_split

from benchmarks.glmnet_peer import peer_experiment
from benchmarks.harness import OMICS

FITS = {"regular": 100, "permutation": 100, "relabelled": 396, "decoy": 80, "final": 1}


def fit(X, y, kind, number):
    rng = np.random.default_rng(number // 4)
    if kind == "relabelled":
        y = rng.permutation(y)
    if kind == "decoy":
        X = np.hstack([X, rng.permutation(X)])
    train = test = np.arange(len(y))
    if kind != "final":
        train, test = train_test_split(train, test_size=0.25, stratify=y, random_state=number)
    labels = np.random.default_rng(number).permutation(y[train]) if kind == "permutation" else y[train]
    folds = np.empty(len(train), dtype=int)
    for fold, (_, held) in enumerate(StratifiedKFold(5).split(train, labels)):
        folds[held] = fold
    return (peer_experiment(X, train, labels, folds, test).predicted == y[test]).mean()


if __name__ == "__main__":
    data = pd.read_csv(OMICS / "golub/gedm.csv", index_col=0).T
    status = pd.read_csv(OMICS / "golub/labels.csv", dtype=str).set_index("sample")["status"][data.index]
    X, y = np.ascontiguousarray(data, dtype=float), (status == "AML").to_numpy(dtype=int)
    jobs = (delayed(fit)(X, y, kind, number) for kind, count in FITS.items() for number in range(count))
    print(np.mean(Parallel(n_jobs=-1)(jobs)[:100]))
