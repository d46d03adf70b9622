"""The features beside a shuffled copy of themselves: how strongly a model selects what it should not."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.shuffling import BLOCK, Exchange, normalised, shuffled_features

# Beyond this, only the columns most associated with the outcome are kept, real or decoy alike.
MOST_COLUMNS = 50_000


def with_decoys(dataset: Dataset, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """A matrix of features, decoys and covariates, and what each column before the covariates is.

    Of p feature columns, column j is itself and p + j is its decoy. All decoys share one shuffle of the
    rows, so they are correlated as the features are.
    """
    n, p = len(dataset.y), dataset.features.n_columns
    source = Exchange(dataset, np.arange(n)).draw(rng)
    # A coin decides which of each pair comes first, so that nothing is gained from a column's position.
    swapped = rng.integers(2, size=len(dataset.features.names))[dataset.features.owner]
    identity = np.concatenate([np.arange(p) + p * swapped, np.arange(p) + p * (1 - swapped)])
    if 2 * p > MOST_COLUMNS:
        strength = _association(dataset, source)[identity]
        identity = identity[np.sort(np.argsort(-strength, kind="stable")[:MOST_COLUMNS])]
    X = dataset.X.take(np.concatenate([identity % p, np.arange(p, dataset.X.shape[1])]), axis=1)
    decoys = np.flatnonzero(identity >= p)
    X[:, decoys] = shuffled_features(dataset, X.take(decoys, axis=1), source)
    return X, identity


def _association(dataset: Dataset, source: Ints) -> Floats:
    """For each feature column and then each decoy, its largest absolute correlation with a class or value."""
    outcome, p = normalised(dataset.outcome_columns), dataset.features.n_columns
    strength = np.empty((2, p))
    for start in range(0, p, BLOCK):
        block = slice(start, min(start + BLOCK, p))
        real = dataset.X[:, block]
        for side, values in enumerate((real, shuffled_features(dataset, real, source))):
            strength[side, block] = np.abs(outcome.T @ normalised(values)).max(axis=0)
    return strength.ravel()
