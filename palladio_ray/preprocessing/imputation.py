"""What stands in for a missing value."""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask

CELLS_AT_ONCE = 2**17  # this much of the matrix is copied at a time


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
