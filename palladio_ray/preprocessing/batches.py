"""Each batch's mean and scale, moved to those of the whole training set. The outcome plays no part."""

from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, centred

FEWEST = 5  # training values; the mean of fewer is more noise than batch
PRIOR = 10  # a batch's variance is averaged with the pooled one, which counts as this many samples


@dataclass(frozen=True)
class Batches:
    """x becomes x * gain + shift. Both are by batch and column; a batch that has neither stays as it is."""

    gains: dict[int, Floats]
    shifts: dict[int, Floats]

    @classmethod
    def learn(cls, values: Floats, batches: Ints, corrected: Mask) -> "Batches":
        codes = np.flatnonzero(np.bincount(batches) >= FEWEST).tolist()
        counts, means, squares = np.zeros((3, len(codes), values.shape[1]))
        for place, code in enumerate(codes):
            own = values[batches == code]
            counts[place] = (own == own).sum(axis=0)
            means[place] = np.nansum(own, axis=0) / np.maximum(counts[place], 1)
            squares[place] = (centred(own) ** 2).sum(axis=0)
        freedom = np.maximum(counts - 1, 0)
        mean = (counts * means).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        pooled = squares.sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
        variances = (squares + PRIOR * pooled) / (freedom + PRIOR)
        used = corrected & (counts >= FEWEST)
        gains = np.sqrt(np.divide(pooled, variances, out=np.ones_like(variances), where=used & (pooled > 0)))
        shifts = np.where(used, mean - means * gains, 0.0)
        # A column that varies only between batches must become a constant, and not one with rounding errors.
        flat = used & (pooled == 0)
        gains, shifts = np.where(flat, 0.0, gains), np.where(flat, mean, shifts)
        return cls(dict(zip(codes, gains, strict=True)), dict(zip(codes, shifts, strict=True)))

    def remove(self, values: Floats, batches: Ints) -> None:
        for sample, code in zip(values, batches.tolist(), strict=True):
            if code in self.gains:
                sample *= self.gains[code]
                sample += self.shifts[code]
