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
    unit = y.std() if task == "regression" else 1.0
    if task == "survival":
        times, events = np.ascontiguousarray(y.T)
        family = adelie.glm.cox(np.full(len(y), -1.0), times, events, weights=weights, tie_method="breslow")
    else:
        family = (adelie.glm.binomial if task == "binary" else adelie.glm.gaussian)(y / unit, weights=weights)
    state = adelie.grpnet(
        np.asfortranarray(values),
        family,
        intercept=task != "survival",
        alpha=float(l1_ratio),
        lmda_path=alphas / unit,
        early_exit=False,
        progress_bar=False,
    )
    return unit * (state.betas @ ((X[new] - centre) / spread).T + state.intercepts[:, None])


def errors(z, y):
    if task == "survival":
        order = np.argsort(-y[:, 0])
        ends = np.searchsorted(-y[order, 0], -y[:, 0], side="right") - 1
        return y[:, 1] * (np.log(np.exp(z[:, order]).cumsum(axis=1))[:, ends] - z)
    return np.logaddexp(0, z * (1 - 2 * y)) if task == "binary" else (z - y) ** 2


def experiment(train, y, folds, test, alphas):
    train, held_out = train.astype(int), np.full((len(alphas), len(train)), np.nan)
    y = y.reshape(-1, 2) if task == "survival" else y
    for fold in np.unique(folds):
        out = folds == fold
        z = outputs(train[~out], y[~out], train[out], alphas)
        held_out[: len(z), out] = z
    outputs(train, y, test.astype(int), alphas)
    return np.nanargmin(errors(held_out, y) @ weights_of(y))


names = ("train", "y", "folds", "test", "alphas")
given = [[np.fromfile(f"{folder}/{name}{number}") for name in names] for number in range(int(cases))]
experiment(*given[0][:4], given[0][4][:2])
start = time.process_time()
chosen = [experiment(*case) for case in given]
print(time.process_time() - start, *chosen)
