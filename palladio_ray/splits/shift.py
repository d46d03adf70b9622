"""How far each fold's test part is from its training part. `folds` has a row for each partition."""

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled import kernel
from palladio_ray.splits.distance import MOST_TABULATED, Space

N_DIRECTIONS = 256
_AT_A_TIME = 16


def prior_shift(labels: Ints, folds: Ints) -> Floats:
    """[partition, fold]: the total variation distance between the two parts' class proportions."""
    tested = np.zeros((len(folds), folds.max() + 1, labels.max() + 1))
    np.add.at(tested, (np.arange(len(folds))[:, None], folds, labels), 1)
    test, train = (part / part.sum(axis=2, keepdims=True) for part in (tested, np.bincount(labels) - tested))
    return np.asarray(np.abs(test - train).sum(axis=2) / 2)


def is_estimated(n_samples: int) -> bool:
    return n_samples > MOST_TABULATED


def covariate_shift(space: Space, folds: Ints) -> Floats:
    """[partition, fold]: the energy distance, 2 E d(test, train) - E d(test, test) - E d(train, train)."""
    return (sampled_energy if is_estimated(len(space)) else exact_energy)(space, folds)


def exact_energy(space: Space, folds: Ints) -> Floats:
    distances = np.sqrt(space.squared_distances)
    energies = []
    for partition in folds:
        test = partition == np.arange(folds.max() + 1)[:, None]
        weights = test / test.sum(axis=1, keepdims=True) - ~test / (~test).sum(axis=1, keepdims=True)
        energies.append(-(weights @ distances * weights).sum(axis=1))
    return np.array(energies)


def sampled_energy(space: Space, folds: Ints) -> Floats:
    """The energy distance of all the samples along random directions.

    For a standard normal g, E |g . v| = |v| sqrt(2 / pi), so the mean over directions is unbiased. Sampling
    rows would not do: it parts the neighbours that the methods have paired, and all would look like SCV.
    """
    rng = np.random.default_rng(0)
    points = space.points(np.arange(len(space)))
    missing = np.isnan(points)
    levels = np.nan_to_num(points[:, space.nominal], nan=-1).astype(np.int64)
    points[missing] = 0.5
    points[:, space.nominal] = 0
    gaps, n_missing = missing & ~space.nominal, missing.sum(axis=1)
    energies = np.zeros((len(folds), folds.max() + 1))
    for _ in range(N_DIRECTIONS // _AT_A_TIME):
        lines = _normal(rng, points.shape[1], 1) @ points.T
        for column in levels.T:
            lines += np.where(column < 0, 0, _normal(rng, column.max() + 2, 1 / 2)[:, column])
        if n_missing.any():
            # A missing value gets an axis of its own, and so lies at 1 from other missing values and from
            # levels. No point is at 1 from all of [0, 1]; this one is at 0.96 to 1.08.
            lines += _normal(rng, len(space), 1 / 2) * np.sqrt(n_missing)
            lines += _normal(rng, points.shape[1], 5 / 12) @ gaps.T
        for line in lines:
            _add_energies(energies, line, line.argsort(), folds)
    return np.asarray(energies * np.sqrt(np.pi / 2) / N_DIRECTIONS)


def _normal(rng: Generator, size: int, variance: float) -> Floats:
    return rng.normal(0, np.sqrt(variance), (_AT_A_TIME, size))


@kernel(fastmath=True)
def _add_energies(energies: Floats, line: Floats, order: Ints, folds: Ints) -> None:
    """On a line, the energy distance is twice the integral of (F_test - F_train)^2."""
    n = len(order)
    steps = np.diff(line[order])
    for p in range(len(folds)):
        in_order = folds[p][order]
        for fold, n_test in enumerate(np.bincount(in_order)):
            rise, fall = 1 / n_test + 1 / (n - n_test), 1 / (n - n_test)
            tested, total = 0, 0.0
            for i in range(n - 1):
                tested += in_order[i] == fold
                total += steps[i] * (tested * rise - (i + 1) * fall) ** 2
            energies[p, fold] += 2 * total
