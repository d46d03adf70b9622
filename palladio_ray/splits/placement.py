"""The greedy placement of groups in folds, compiled: a study may have as many groups as samples."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled import kernel


@kernel()
def place(shares: Floats, order: Ints, sizes: Floats, cover: bool, loads: Floats, placed: Ints) -> None:
    """Give each group, in `order`, the bin that has had least of its classes, for the bin's size.

    `shares` is by group and class. `loads` starts at zero, by bin and class, with a last column for totals.
    """
    for group in order:
        best, least = 0, np.inf
        for bin_ in range(len(sizes)):
            # Half the growth of sum(load^2 / size), which is least when loads are in proportion to sizes.
            growth = 0.0
            for label in range(shares.shape[1]):
                share, load = shares[group, label], loads[bin_, label]
                if share:
                    growth += share * (load + share / 2) - (cover and load == 0)
            growth /= sizes[bin_]
            if growth < least or (growth == least and loads[bin_, -1] < loads[best, -1]):
                best, least = bin_, growth
        placed[group] = best
        for label in range(shares.shape[1]):
            loads[best, label] += shares[group, label]
            loads[best, -1] += shares[group, label]
