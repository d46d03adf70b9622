"""A sample's level: how much of it was loaded or sequenced, as far as its features agree on that."""

import numpy as np

from palladio_ray.arrays import Floats, centred, normalised

_LEAST = 0.15  # of a typical feature's standard deviation: a smaller spread of levels is let be
_TOLERANCE, _AGREEING = 0.35, 0.8  # how far from 1 a slope on the level may be, and how many must be so near
_FAINT, _MOST_BACKGROUND = 0.2, 200  # the share of features in which a background would show; counts


def levels(logs: Floats) -> Floats:
    """By sample, or NaN where it has nothing. Medians ignore a few true differences."""
    known, found = ~np.isnan(logs), np.full(len(logs), np.nan)
    found[known.any(axis=1)] = np.nanmedian(np.where(known, centred(logs), np.nan)[known.any(axis=1)], axis=1)
    return found


def logs_of(values: Floats) -> Floats:
    """In log2, and NaN for a zero."""
    logs: Floats = np.log2(np.where(values > 0, values, np.nan))
    return logs


def rise_alike(logs: Floats) -> bool:
    """Whether the features rise and fall together and by the same amount, as loading makes them.

    Size or illness moves some features far more than others. Each is compared with the half of the table
    that it is not in, so that neither its own noise nor its neighbours' counts as agreement.
    """
    values = centred(logs[:, np.isnan(logs).mean(axis=0) < 0.2])
    n, p = values.shape
    if p < 3 or n < 8:
        return False
    halves = np.array_split(values, 2, axis=1)
    other = np.repeat([own.mean(axis=1) for own in halves[::-1]], [own.shape[1] for own in halves], axis=0).T
    covariance, variance = (values * other).mean(axis=0), (values**2).mean(axis=0)
    shared, level = np.median(covariance), other[:, [0, -1]]
    if shared <= _LEAST**2 * np.median(variance) or np.prod(normalised(level), axis=1).sum() < 2.5 / n**0.5:
        return False
    error = np.sqrt(np.maximum(variance * (other**2).mean(axis=0) - covariance**2, 0) / n)
    return bool(np.mean(np.abs(covariance - shared) < _TOLERANCE * shared + 2 * error) >= _AGREEING)


def has_background(counts: Floats) -> bool:
    """Whether probes give counts without any sample, as in NanoString: the faintest ignore the depth."""
    counts = counts[:, ~np.isnan(counts).any(axis=0)]
    n, p = counts.shape
    if n < 8 or _FAINT * p < 4 or np.mean(counts == 0) > 0.02 or (counts % 1).any():
        return False
    logs = np.log1p(counts[:, np.argsort(counts.mean(axis=0))])
    faint = logs[:, : int(_FAINT * p)].mean(axis=1)
    depth, again = (logs[:, p // 2 + start :: 2].mean(axis=1) for start in (0, 1))
    # Each half of the bright features checks the other, or their noise would flatten the slope.
    (variance, shared, _), (_, _, rise) = np.cov([depth, again, faint])[:2]
    return bool(faint.mean() < np.log(_MOST_BACKGROUND) and shared > 0.7 * variance and rise < 0.6 * shared)
