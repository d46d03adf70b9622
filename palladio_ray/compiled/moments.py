"""Reading the training rows of a shared matrix, a block of columns at a time."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled.kernels import entry_kernel, inner_kernel
from palladio_ray.compiled.lanes import (
    BLOCK,
    block_of,
    filled,
    fma,
    larger,
    load_block,
    magnitude,
    prefetch,
    root,
    store,
)

FILL, CENTRE, SPREAD = range(3)
TINY = 1e-300


def read_only(X: Floats) -> Floats:
    """numba compiles apart for writable and read-only arrays, so kernels are only ever given the latter."""
    view = np.ascontiguousarray(X, dtype=np.float64).view()
    view.flags.writeable = False
    return view


@inner_kernel
def read_tile(X: Floats, rows: Ints, start: int, tile: Floats) -> None:
    """tile = X[rows, start : start + BLOCK], with zeros past the last column."""
    width = X.shape[1] - start
    for i in range(len(rows)):
        if width >= BLOCK:
            store(tile, (i, 0), load_block(X, (rows[i], start)))
            # The CPU follows a few streams by itself, but not one for each row.
            for ahead in range(BLOCK, 2 * BLOCK, 8):
                prefetch(X, (rows[i], start + ahead + 7))
        else:
            for j in range(BLOCK):
                tile[i, j] = X[rows[i], start + j] if j < width else 0.0


@entry_kernel
def weighted_moments(
    X: Floats, rows: Ints, weights: Floats, moments: Floats, impute: bool, tile: Floats
) -> None:
    """For each fit, centre = sum w x and spread = sqrt(sum w (x - centre)^2), with its fill for a missing x.

    Sums are taken about one of the fit's own values and in units of the range, so a constant has a spread of
    exactly 0, and no offset, scale or row without weight costs any precision. Unless `impute`, fills are not
    read, and a missing value makes its column's results NaN.
    """
    for start in range(0, X.shape[1], BLOCK):
        read_tile(X, rows, start, tile)
        for fit in range(len(weights)):
            first = 0
            while first < len(rows) - 1 and weights[fit, first] == 0:
                first += 1
            fill = load_block(moments, (FILL, fit, start)) if impute else block_of(np.nan)
            origin = filled(load_block(tile, (first, 0)), fill)
            mean, reach, squares = block_of(0.0), block_of(TINY), block_of(0.0)
            for i in range(len(rows)):
                if weights[fit, i] != 0:
                    x = load_block(tile, (i, 0))
                    offset = (filled(x, fill) if impute else x) - origin
                    mean = fma(offset, weights[fit, i], mean)
                    reach = larger(reach, magnitude(offset))
            centre, per_reach = origin + mean, block_of(1.0) / reach
            for i in range(len(rows)):
                if weights[fit, i] != 0:
                    x = load_block(tile, (i, 0))
                    offset = ((filled(x, fill) if impute else x) - centre) * per_reach
                    squares = fma(offset * weights[fit, i], offset, squares)
            store(moments, (CENTRE, fit, start), centre)
            store(moments, (SPREAD, fit, start), root(squares) * reach)
