"""Shuffles that break the link between features and outcome, and keep everything else about the study."""

import math
from collections import Counter, defaultdict

import numpy as np

from palladio_ray.dataset import Dataset, Floats, Ints, Outcome


class Exchange:
    """Which of some rows may trade places when there is no signal.

    Rows move in units: a group as a whole, or a row alone where there are no groups or each stratum lies
    within one. Units trade only with units of the same size and strata. When only `labels` are to move, and
    each group has one, sizes need not match.
    """

    def __init__(self, dataset: Dataset, rows: Ints, labels: Outcome | None = None) -> None:
        self._identity = np.arange(len(rows))
        self._representative = self._identity
        self._pools = [self._identity[:, None]]  # each is units x rows, by position in `rows`
        if dataset.groups is None and dataset.strata is None:
            return
        strata = np.zeros_like(rows) if dataset.strata is None else dataset.strata[rows]
        unit = self._identity if dataset.groups is None else dataset.groups[rows]
        if dataset.strata is not None and _determines(strata, unit):
            unit = self._identity
        order = np.lexsort((strata, unit))
        units = np.split(order, np.flatnonzero(np.diff(unit[order])) + 1)
        by_label = labels is not None and _determines(unit, labels)
        pools = defaultdict(list)
        self._representative = self._identity.copy()
        for members in units:
            if by_label:
                self._representative[members] = members[0]
                pools[np.unique(strata[members]).tobytes()].append(members[:1])
            else:
                pools[strata[members].tobytes()].append(members)
        self._pools = [np.array(pool) for pool in pools.values()]

    def draw(self, rng: np.random.Generator) -> Ints:
        """For each row, the position of the row whose value it takes."""
        source = self._identity.copy()
        for pool in self._pools:
            source[pool] = pool[rng.permutation(len(pool))]
        return source[self._representative]

    def log_arrangements(self, values: Outcome) -> float:
        """The logarithm of the number of distinct ways in which `values` can be drawn."""
        total = 0.0
        for pool in self._pools:
            alike = Counter(unit.tobytes() for unit in values[pool])
            total += math.lgamma(len(pool) + 1) - sum(math.lgamma(count + 1) for count in alike.values())
        return total


def _determines(key: Ints, value: Outcome) -> bool:
    """Whether rows with the same key all have the same value."""
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return bool((value == value[first][inverse]).all())


def shuffled_features(dataset: Dataset, features: Floats, source: Ints) -> Floats:
    """Feature columns with their rows drawn from `source`, but for the part that the covariates explain."""
    if not dataset.covariates.names:
        return features[source]
    covariates = normalised(dataset.X[:, dataset.features.n_columns :])
    slopes = np.linalg.pinv(covariates, rcond=1e-10) @ _centred(features)
    shuffled: Floats = features[source] + (covariates - covariates[source]) @ slopes
    return shuffled


def normalised(values: Floats) -> Floats:
    """Centred columns of unit length, whose products are correlations."""
    values = _centred(values)
    unit: Floats = values / np.maximum(np.linalg.norm(values, axis=0), np.finfo(float).tiny)
    return unit


def _centred(values: Floats) -> Floats:
    """Each column less its mean, with zero where a value is missing. A constant column is exactly zero."""
    known = ~np.isnan(values)
    shifted = np.where(known, values - values[known.argmax(axis=0), np.arange(values.shape[1])], 0.0)
    return np.where(known, shifted - shifted.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)
