"""False-discovery rates, from how strongly the model selects features beside their decoys."""

from collections.abc import Callable, Iterable

import numpy as np

from palladio_ray.arrays import Floats, Ints, normalised
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.kinds.decoy import FITS_PER_DECOY
from palladio_ray.experiments.results import StoredResults

RIVAL_CORRELATION = 0.5
_ROWS = 512  # of the correlation matrix, at a time


def q_values(
    results: Iterable[StoredResults], draws: int, study: Dataset, values_of: Callable[[Ints], Floats]
) -> Floats:
    """Benjamini and Hochberg's rule, with the false discoveries above a strength counted among the decoys."""
    n_features = len(study.features.names)
    features, strength, null = _strengths(results, draws, n_features)
    q = np.ones(n_features)
    if len(features):
        # The 1 is the feature itself, as in a permutation p-value. Ties count as false.
        false = (1 + len(null) - np.searchsorted(null, strength * (1 - 1e-12))) / draws
        found = np.cumsum(_credit(strength, values_of(features), study))
        rate = false / found[np.searchsorted(-strength, -strength, "right") - 1]
        q[features] = np.minimum(np.minimum.accumulate(rate[::-1])[::-1], 1)
    return q


def _strengths(results: Iterable[StoredResults], draws: int, n_features: int) -> tuple[Ints, Floats, Floats]:
    """The features of some strength and their strengths, descending; and the decoys' strengths, ascending.

    In one draw, a strength is the share of a fit's absolute weight, summed over the draw's fits. A feature's
    is its median over the draws. A mean would credit it with its luckiest draw, while a decoy has only one.
    """
    cells, shares = [], []
    for stored in results:
        picks = stored.picks
        size = np.nan_to_num(np.abs(picks.weights).max(axis=1), nan=1.0)
        total = np.bincount(picks.experiment, size)[picks.experiment]
        cells.append(picks.feature * draws + stored.numbers[picks.experiment] // FITS_PER_DECOY)
        shares.append(size / np.where(total > 0, total, 1))
    cell, owner = np.unique(np.concatenate(cells), return_inverse=True)
    strength = np.bincount(owner, np.concatenate(shares), len(cell))
    real = cell < n_features * draws
    features, row = np.unique(cell[real] // draws, return_inverse=True)
    by_draw = np.zeros((len(features), draws))
    by_draw[row, cell[real] % draws] = strength[real]
    median = np.sort(by_draw)[:, (draws - 1) // 2]
    order = np.argsort(-median, kind="stable")[: np.count_nonzero(median)]
    return features[order], median[order], np.sort(strength[~real])


def _credit(strength: Floats, values: Floats, study: Dataset) -> Floats:
    """What each feature counts for as a discovery: rivals for one signal share a single count, by strength.

    Otherwise a true feature's neighbours would swell the count, and buy room for false ones. Rivals are
    features that correlate once the outcome is allowed for.
    """
    unit, outcome = normalised(values), normalised(study.outcome.columns)
    unit = normalised(unit - outcome @ (np.linalg.pinv(outcome, rcond=1e-10) @ unit))
    rivals = np.concatenate(
        [
            np.where(np.abs(unit[:, start : start + _ROWS].T @ unit) > RIVAL_CORRELATION, strength, 0).sum(
                axis=1
            )
            for start in range(0, len(strength), _ROWS)
        ]
    )
    credit: Floats = strength / np.maximum(rivals, strength)
    return credit
