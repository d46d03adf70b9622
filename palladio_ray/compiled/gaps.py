"""Passes over a matrix that has missing values."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled.kernels import entry_kernel
from palladio_ray.compiled.moments import read_only


def above_minimum(X: Floats, rows: Ints) -> Floats:
    """By column: the minimum, and the sums of (x - minimum) to the powers 0, 1 and 2, where x is known."""
    sums = np.zeros((4, X.shape[1]))
    _above_minimum(read_only(X), np.array(rows, np.int64), sums)
    return sums


def fill(X: Floats, rows: Ints, low: Floats) -> Floats:
    values = np.empty((len(rows), X.shape[1]))
    _fill(read_only(X), np.array(rows, np.int64), low, values)
    return values


@entry_kernel
def _above_minimum(X: Floats, rows: Ints, sums: Floats) -> None:
    lowest, known, first, second = sums[0], sums[1], sums[2], sums[3]
    lowest[:] = np.inf
    for row in rows:
        for j in range(X.shape[1]):
            lowest[j] = X[row, j] if X[row, j] < lowest[j] else lowest[j]
    for row in rows:
        for j in range(X.shape[1]):
            above = X[row, j] - lowest[j]
            known[j] += 1.0 if above >= 0 else 0.0
            above = above if above >= 0 else 0.0
            first[j] += above
            second[j] += above * above


@entry_kernel
def _fill(X: Floats, rows: Ints, low: Floats, values: Floats) -> None:
    for i, row in enumerate(rows):
        for j in range(X.shape[1]):
            x, instead = X[row, j], low[j]
            values[i, j] = instead if np.isnan(x) else x
