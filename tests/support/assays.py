"""Raw measurements as users bring them, without any biology."""

import numpy as np


def counts(rng, n=60, p=400, level=3.0, depth=1.0):
    mean = np.exp(rng.normal(level, 2, p)) * (np.exp(rng.normal(0, 0.25, n)) * depth)[:, None]
    return rng.poisson(rng.gamma(5, mean / 5)).astype(float)


def intensities(rng, n=60, p=400, loading=0.0):
    return np.exp(rng.normal(15, 1.5, p) + 0.6 * rng.normal(size=(n, p)) + loading * rng.normal(size=(n, 1)))


def censored(X, share=0.15):
    return np.where(np.quantile(X, share) > X, np.nan, X)


def lost_at_random(rng, X, share=0.1):
    return np.where(rng.random(X.shape) < share, np.nan, X)


def closed(X, total=1.0):
    return X / X.sum(axis=1, keepdims=True) * total
