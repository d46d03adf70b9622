"""Whether a probability of 0.8 comes true eight times in ten."""

from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask

BINS = 10


@dataclass(frozen=True)
class Calibration:
    """For each bin of probability that has cases: their number, mean probability and share of positives."""

    count: Ints
    predicted: Floats
    observed: Floats
    brier: float


def calibration(is_positive: Mask, probability: Floats) -> Calibration:
    """Bins of equal width, each closed on the right."""
    bins = np.zeros(len(probability), np.int8)
    for edge in np.arange(1, BINS) / BINS:
        bins += probability > edge
    codes = bins.astype(np.int64)
    count = np.bincount(codes)
    used = count > 0
    predicted, observed = (np.bincount(codes, v)[used] / count[used] for v in (probability, is_positive))
    return Calibration(count[used], predicted, observed, float(np.mean((probability - is_positive) ** 2)))
