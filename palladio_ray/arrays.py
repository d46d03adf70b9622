"""Names for the arrays that travel between the packages, and the arithmetic that several of them share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Values = Ints | Floats  # outcomes or predictions: codes of classes, or numbers


def normalised(values: Floats) -> Floats:
    """Centred columns of unit length, whose products are correlations."""
    values = centred(values)
    unit: Floats = values / np.maximum(np.linalg.norm(values, axis=0), np.finfo(float).tiny)
    return unit


def centred(values: Floats) -> Floats:
    """Each column less its mean, with zero where a value is missing. A constant column is exactly zero."""
    known = ~np.isnan(values)
    shifted = np.where(known, values - values[known.argmax(axis=0), np.arange(values.shape[1])], 0.0)
    return np.where(known, shifted - shifted.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0.0)


def standardised(y: Values, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row of weights: (y - mean) / deviation, or 0 without weight; the mean; the deviation or 1."""
    origin = y[weights.argmax(axis=1)]
    mean = origin + (weights * (y - origin[:, None])).sum(axis=1)
    offsets = np.where(weights > 0, y - mean[:, None], 0.0)
    deviation = np.hypot.reduce(np.sqrt(weights) * offsets, axis=1, initial=0.0)
    deviation[deviation == 0] = 1.0
    return offsets / deviation[:, None], mean, deviation


def codes_of(*keys: Values) -> Ints:
    """A code from 0 for each combination of values, in their order."""
    return np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()


def determines(key: Ints, value: Values) -> bool:
    """Whether rows with the same key all have the same value."""
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return bool((value == value[first][inverse]).all())


def shares(amounts: Floats | Mask) -> Floats:
    """Each row scaled to a sum of 1, unless it is all zeros."""
    totals = amounts.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(amounts / np.where(totals > 0, totals, 1))
