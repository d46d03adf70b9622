"""Experiments with adelie, in its own environment: FOLDER ROWS CASES TASK L1_RATIO.

Its `cv_grpnet` takes no folds and does not standardise, so this is the loop that a user would write.
"""

import sys
import time

import adelie
import numpy as np

folder, rows, cases, task, l1_ratio = sys.argv[1:]
X = np.fromfile(f"{folder}/X").reshape(int(rows), -1)


def weights_of(y):
    weights = 1 / np.bincount(y.astype(int))[y.astype(int)] if task == "binary" else np.ones(len(y))
    return weights / weights.sum()


def outputs(train, y, new, alphas):
    """By penalty and new row."""
    weights, values = weights_of(y), X[train]
    centre = weights @ values
    values -= centre
    spread = np.sqrt(np.einsum("i,ij,ij->j", weights, values, values))
    spread[spread == 0] = 1
    values /= spread
    unit = 1.0 if task == "binary" else y.std()
    family = adelie.glm.binomial if task == "binary" else adelie.glm.gaussian
    state = adelie.grpnet(
        np.asfortranarray(values),
        family(y / unit, weights=weights),
        alpha=float(l1_ratio),
        lmda_path=alphas / unit,
        early_exit=False,
        progress_bar=False,
    )
    return unit * (state.betas @ ((X[new] - centre) / spread).T + state.intercepts[:, None])


def experiment(train, y, folds, test, alphas):
    train, losses = train.astype(int), np.zeros(len(alphas))
    for fold in np.unique(folds):
        out = folds == fold
        z = outputs(train[~out], y[~out], train[out], alphas)
        errors = np.logaddexp(0, z * (1 - 2 * y[out])) if task == "binary" else (z - y[out]) ** 2
        losses[: len(z)] += errors @ weights_of(y)[out]
        losses[len(z) :] = np.inf
    outputs(train, y, test.astype(int), alphas)
    return losses.argmin()


names = ("train", "y", "folds", "test", "alphas")
given = [[np.fromfile(f"{folder}/{name}{number}") for name in names] for number in range(int(cases))]
experiment(*given[0][:4], given[0][4][:2])
start = time.process_time()
chosen = [experiment(*case) for case in given]
print(time.process_time() - start, *chosen)
