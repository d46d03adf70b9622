"""The values behind logarithms. Depth and loading are evened out in those, as in any raw table."""

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.preprocessing.reads import one_read

MOST_LOG = 45  # in log2, beyond any count or intensity
_BASES = (2.0, np.e, 10.0)
_TRIED = 12  # samples


def unlogged(logs: Floats, base: float) -> Floats:
    """One sample's amounts, less what was added so that a zero had a logarithm.

    That is 1, or else its lowest value: edgeR adds another amount, and voom another to each sample.
    """
    values = base**logs
    lowest = np.fmin.reduce(values)
    amounts: Floats = values - (lowest if lowest < 1 or _has_floor(logs) else 1)
    return amounts


def unlogged_ratios(logs: Floats, base: float) -> Floats:
    """One sample's values with their ratios kept, and 0 for those that were too low to detect."""
    lowest = np.fmin.reduce(logs)
    undetected = (logs == lowest) & (lowest == 0 or _has_floor(logs))
    return np.where(undetected, 0.0, base**logs)


def had_zeros(samples: Floats) -> bool:
    return bool(np.mean([_has_floor(sample) for sample in _some(samples)]) >= 0.5)


def _has_floor(logs: Floats) -> bool:
    """Whether more features have the lowest value than rounding explains."""
    return bool(np.count_nonzero(logs == np.fmin.reduce(logs)) > max(2, 0.005 * len(logs)))


def base_of(samples: Floats) -> float:
    """That which gives multiples of one read, or else equal totals. To a ratio, any does as well as 2."""

    def merit(base: float) -> tuple[bool, bool]:
        totals = [np.nansum(unlogged(sample, base)) for sample in _some(samples)]
        return were_reads(samples, base), bool(np.std(totals) < np.mean(totals) / 20)

    return max(_BASES, key=merit)


def were_reads(samples: Floats, base: float) -> bool:
    return bool(np.mean([one_read(unlogged(sample, base)) is not None for sample in _some(samples)]) > 0.8)


def _some(samples: Floats) -> Floats:
    return samples.take(np.linspace(0, len(samples) - 1, min(len(samples), _TRIED)).astype(int), axis=0)
