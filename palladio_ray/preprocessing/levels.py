"""A sample's level: how much of it was loaded or sequenced, as far as its features agree on that."""

import numpy as np

from palladio_ray.arrays import Floats, centred, normalised

_LEAST = 0.15  # of a typical feature's standard deviation: a smaller spread of levels is let be
_TOLERANCE = 0.35  # how far from 1 a slope on the level may be
_FAINT = 0.2  # the share of features in which a background would show


def levels(logs: Floats) -> Floats:
    """By sample, or NaN where it has nothing. Medians ignore a few true differences."""
    known, found = ~np.isnan(logs), np.full(len(logs), np.nan)
    found[known.any(axis=1)] = np.nanmedian(np.where(known, centred(logs), np.nan)[known.any(axis=1)], axis=1)
    return found


def logs_of(values: Floats) -> Floats:
    """In log2, and NaN for a zero."""
    logs: Floats = np.log2(np.where(values > 0, values, np.nan))
    return logs


def rise_alike(logs: Floats, agreeing: float = 0.8) -> bool:
    """Whether so many of the features rise and fall together and by the same amount, as loading makes them.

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
    return bool(np.mean(np.abs(covariance - shared) < _TOLERANCE * shared + 2 * error) >= agreeing)


def has_background(values: Floats) -> bool:
    """Whether probes give counts without any sample, as in NanoString: the faintest heap up at a floor."""
    if np.mean(values > 0) < 0.98 or np.nanmin(values) < 0:  # a limit of detection makes a floor too
        return False
    lowest, low, high, highest = np.quantile(np.log(np.nanmean(values, axis=0)), [0.02, 0.2, 0.8, 0.98])
    return bool(low - lowest < 0.45 * (highest - high)) and rise_alike(faintest(values))


def faintest(values: Floats) -> Floats:
    """The logarithms of the faintest features, less the level of the bright ones.

    On a background these all fall as the depth rises, however the samples were scaled afterwards.
    """
    values = values[:, (values > 0).any(axis=0)]
    logs, p = logs_of(values)[:, np.argsort(np.nanmean(values, axis=0))], values.shape[1]
    faint, bright = logs[:, : int(_FAINT * p)], logs[:, p // 2 :]
    # Each half has bright features of its own, or their noise would pass for agreement.
    halves = enumerate(np.array_split(faint, 2, axis=1))
    return np.hstack([half - levels(bright[:, start::2])[:, None] for start, half in halves])
