"""One experiment of the elastic net, done with python-glmnet as cheaply as it allows.

This calls the package's Fortran routines directly. Its estimators add input checks, copies and a dense
features x penalties array for each fit, which a careful user would avoid and the peer is not charged for.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from glmnet import _glmnet


@dataclass(frozen=True)
class PeerPath:
    """`coefficients` is by column in use, output and penalty, on the scale of the raw values."""

    columns: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def outputs(self, X):
        return np.tensordot(X[:, self.columns], self.coefficients, 1) + self.intercepts


@dataclass(frozen=True)
class PeerResult:
    predicted: np.ndarray
    outputs: np.ndarray  # the test rows' linear predictors
    selected: np.ndarray
    alpha: float
    losses: np.ndarray  # the inner cross-validation's, for each penalty


def row_weights(y, task, balanced=True):
    weights = 1 / np.bincount(y)[y] if balanced and task != "regression" else np.ones(len(y))
    return weights / weights.sum()


def glmnet_path(X, y, weights, task, alphas, l1_ratio, tol=1e-7, factors=None, standardise=True):
    """Every one of `alphas`: given its own penalties, glmnet never stops early. X may be overwritten."""
    n, p = X.shape
    bounds = np.empty((2, p), order="F")
    bounds[0], bounds[1] = -np.inf, np.inf
    factors = np.ones(p) if factors is None else np.array(factors, dtype=float)
    # The output has `room` rows for each penalty and class, so ask for more only when it runs out.
    room = min(p, 8 * n + 200)
    while True:
        shared = {"jd": 0, "vp": factors, "cl": bounds, "nx": room, "flmin": 1.0, "ulam": alphas, "thr": tol}
        shared |= {"parm": l1_ratio, "ne": p + 1, "isd": int(standardise), "maxit": 10**7}
        if task == "regression":
            # The covariance method is the quicker one for few features; 500 is R's own threshold.
            solved, a0, ca, ia, nin, *_, error = _glmnet.elnet(
                ka=1 if p < 500 else 2, x=X, y=y.astype(float), w=weights.copy(), **shared
            )
            a0, ca = a0[None], ca[:, None]
        else:
            classes = np.array([1, 0]) if task == "binary" else np.arange(y.max() + 1)
            counts = np.asfortranarray((y[:, None] == classes) * weights[:, None])
            outputs = 1 if task == "binary" else len(classes)
            solved, a0, ca, ia, nin, *_, error = _glmnet.lognet(
                nc=outputs, x=X, y=counts, g=np.zeros_like(counts), **shared
            )
        if solved == len(alphas):
            break
        if room == p:
            raise RuntimeError(f"glmnet stopped after {solved} of {len(alphas)} penalties (code {error})")
        room = min(p, 4 * room)
    used = nin.max()
    return PeerPath(ia[:used] - 1, ca[:used] * (np.arange(used)[:, None, None] < nin), a0)


def peer_experiment(
    X, train, y, folds, test, task="binary", l1_ratio=0.5, n_alphas=30, alpha_min_ratio=0.01, balanced=True
):
    """Tune on rows `train` of X, refit, and predict rows `test`. `y` and `folds` run parallel to `train`."""
    values = X[train]
    gaps = np.flatnonzero(np.isnan(values.sum(axis=0)))
    whole, new = imputed(values.copy() if len(gaps) else values, X[test], gaps)
    weights = row_weights(y, task, balanced)
    alphas = (
        _largest_gradient(whole, y, weights, task) / l1_ratio * np.geomspace(1, alpha_min_ratio, n_alphas)
    )

    losses = np.zeros(n_alphas)
    for fold in range(folds.max() + 1):
        inside = folds != fold
        fitted, held_out = imputed(values[inside], values[~inside], gaps)
        path = glmnet_path(fitted, y[inside], row_weights(y[inside], task, balanced), task, alphas, l1_ratio)
        losses += weights[~inside] @ _losses(path.outputs(held_out), y[~inside], task)

    best = int(losses.argmin())
    path = glmnet_path(whole, y, weights, task, alphas, l1_ratio)
    outputs = path.outputs(new)[..., best]
    if task == "regression":
        predicted = outputs[:, 0]
    else:
        predicted = (outputs[:, 0] >= 0).astype(np.int64) if task == "binary" else outputs.argmax(axis=1)
    selected = np.sort(path.columns[path.coefficients[..., best].any(axis=1)])
    return PeerResult(predicted, outputs, selected, float(alphas[best]), losses)


def imputed(fitted, others, gaps):
    if len(gaps):
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            medians = np.nan_to_num(np.nanmedian(fitted[:, gaps], axis=0))
        for part in (fitted, others):
            part[:, gaps] = np.where(np.isnan(part[:, gaps]), medians, part[:, gaps])
    return fitted, others


def _largest_gradient(X, y, weights, task):
    targets = y[:, None] if task == "regression" else y[:, None] == np.arange(y.max() + 1)
    centred = X - X[0]
    centred -= weights @ centred
    gradients = np.abs((weights * (targets - weights @ targets).T) @ centred).max(axis=0)
    spread = np.sqrt(weights @ np.square(centred, out=centred))
    return (gradients[spread > 0] / spread[spread > 0]).max()


def _losses(outputs, y, task):
    """By row and penalty. As in cv.glmnet, a probability counts as at least 1e-5."""
    if task == "regression":
        return (outputs[:, 0] - y[:, None]) ** 2
    if task == "binary":
        surprise = np.logaddexp(0, outputs[:, 0] * (1 - 2 * y[:, None]))
    else:
        surprise = np.logaddexp.reduce(outputs, axis=1) - outputs[np.arange(len(y)), y]
    return 2 * np.minimum(surprise, -np.log(1e-5))
