"""What stands in for a missing value. The kernels load when needed, so that a report does without numba."""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values, normalised

CELLS_AT_ONCE = 2**17  # this much of the matrix is copied at a time
STEP = 8
_FEW = 10


def medians(X: Floats, rows: Ints, inside: Mask, columns: Ints) -> Floats:
    """By fit and column: the median of the `rows` inside that fit, or 0 where they hold no value."""
    found = np.zeros((len(inside), len(columns)))
    step = CELLS_AT_ONCE // len(rows) + 1
    for start in range(0, len(columns), step):
        values = X[rows, columns[start : start + step, None]]
        each = np.arange(len(values))
        for median, used in zip(found, inside, strict=True):
            if used.any():
                ordered = values.compress(used, axis=1)
                ordered.sort()  # NaN goes last
                count = (ordered == ordered).sum(axis=1)
                middle = ordered[each, (count - 1) // 2] / 2 + ordered[each, count // 2] / 2
                median[start : start + step] = np.where(count > 0, middle, 0.0)
    return found


def low_values(X: Floats, rows: Ints, columns: Mask) -> Floats:
    """For one block's `columns`: a value below all that each has, or NaN where the median serves better.

    The more often a feature is missing, the further below the limit of detection it typically lies. So the
    value is its minimum, less `STEP` x the share missing x its standard deviation.
    """
    from palladio_ray.compiled.gaps import above_minimum

    lowest, known, first, second = above_minimum(X, rows)[:, columns]
    missing, count = len(rows) - known, np.maximum(known, 1)
    spread = np.sqrt(np.maximum(second / count - (first / count) ** 2, 0))
    low: Floats = lowest - STEP * missing / max(len(rows), 1) * np.where(spread > 0, spread, 1.0)
    low[known == 0] = np.nan
    if background := _background(missing):
        low[missing <= _by_chance(background, 4)] = np.nan
    return low


def filled(X: Floats, rows: Ints, low: Floats) -> Floats:
    """A copy of the rows, with its column's `low` for a missing value."""
    from palladio_ray.compiled.gaps import fill

    return fill(X, rows, low)


def missing_when_low(values: Floats) -> bool:
    """Whether the missing values of one block lie in its faint features."""
    known = (values == values).sum(axis=0)
    seen = np.flatnonzero(known)
    level = np.nansum(values, axis=0)[seen] / known[seen]
    missing, ranks = len(values) - known[seen], (level.argsort().argsort() + 0.5) / max(len(seen), 1)
    if not missing.any():
        return False
    unit = normalised(np.column_stack([missing, ranks]))
    # Beyond chance, and not merely a slight tendency in a great many features.
    return bool(unit[:, 0] @ unit[:, 1] * np.sqrt(len(seen)) < -3 and missing @ ranks / missing.sum() < 0.43)


def absent_in_a_few(values: Floats) -> bool:
    """Whether a few features, too few to show a tendency, are missing far more often than the rest."""
    missing = np.isnan(values).sum(axis=0)
    missing = missing[missing < len(values)]
    often = missing > max(_by_chance(_background(missing) + 1, 6), len(values) / 10)
    return bool(0 < often.sum() <= _FEW)


def _background(missing: Values) -> float:
    """How many values even the better-measured features miss: those are lost at random."""
    return float(np.quantile(missing, 0.25)) if len(missing) >= 2 * _FEW else 0.0


def _by_chance(expected: float, deviations: float) -> float:
    return float(expected + deviations * np.sqrt(expected))
