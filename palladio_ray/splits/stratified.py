"""Random splits that keep the classes' proportions. Labels are codes from 0."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Ints


def shuffled_by_class(labels: Ints, rng: Generator) -> Ints:
    """The rows class by class, in random order within each class."""
    rows = rng.permutation(len(labels))
    return rows[labels[rows].argsort(kind="stable")]


def deal(order: Ints, n_folds: int) -> Ints:
    """Each row's fold, when the rows are dealt in `order`.

    The deal goes on from one class to the next, so sizes differ by at most one in each class and overall.
    """
    folds = np.empty_like(order)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def held_out_counts(counts: Ints, test_size: float) -> Ints:
    """How many of each class to test: shares by largest remainder, but at least one, and leaving two."""
    exact = counts * test_size
    held = exact.astype(np.int64)
    spare = int(exact.sum() + 0.5) - held.sum()
    held[np.argsort(held - exact, kind="stable")[:spare]] += 1
    return np.maximum(np.minimum(held, counts - 2), 1)


def shuffle_round(labels: Ints, test_size: float, n_splits: int, rng: Generator) -> list[Ints]:
    """Test sets that are consecutive windows of one shuffled order, wrapping round where a class runs out."""
    windows = _windows(tuple(np.bincount(labels).tolist()), test_size, n_splits)
    return list(np.sort(shuffled_by_class(labels, rng)[windows]))


@lru_cache(maxsize=4)
def _windows(class_counts: tuple[int, ...], test_size: float, n_splits: int) -> Ints:
    counts = np.array(class_counts)
    classes = zip(counts.cumsum() - counts, counts, held_out_counts(counts, test_size), strict=True)
    return np.hstack([start + np.arange(n_splits * m).reshape(-1, m) % n for start, n, m in classes])
