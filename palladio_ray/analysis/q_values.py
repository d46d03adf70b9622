"""False-discovery rates, from how strongly the model selects features beside their decoys."""

from collections.abc import Iterable

import numpy as np

from palladio_ray.analysis.block import Block
from palladio_ray.dataset import Floats
from palladio_ray.experiments.plan import FITS_PER_DECOY


def q_values(blocks: Iterable[Block], n_features: int, draws: int) -> Floats:
    """Benjamini-Hochberg, with the number of false selections above a strength counted among the decoys.

    A column's strength in a draw is the sum over that draw's fits of its share of the fit's absolute weight.
    A feature's strength is its mean over the draws; each draw's decoys are one sample of the null.
    """
    cells, shares = [], []
    for block in blocks:
        picks = block.picks
        size = np.nan_to_num(np.abs(picks.weights).max(axis=1), nan=1.0)
        total = np.bincount(picks.experiment, size)[picks.experiment]
        cells.append(block.numbers[picks.experiment] // FITS_PER_DECOY * 2 * n_features + picks.feature)
        shares.append(size / np.where(total > 0, total, 1))
    cell, owner = np.unique(np.concatenate(cells), return_inverse=True)
    column, strength = cell % (2 * n_features), np.bincount(owner, np.concatenate(shares), len(cell))
    real = column < n_features
    observed = np.bincount(column[real], strength[real], n_features) / draws
    null = np.sort(strength[~real])

    order = np.argsort(-observed, kind="stable")
    ranked = observed[order]
    false = (1 + len(null) - np.searchsorted(null, ranked * (1 - 1e-12))) / draws
    rate = np.where(ranked > 0, false / np.arange(1, n_features + 1), 1)
    q = np.empty(n_features)
    q[order] = np.minimum(np.minimum.accumulate(rate[::-1])[::-1], 1)
    return q
