"""Metrics of risk scores. `actual` has a column of times and one of events, and a high score is a high risk.

Of a death and a censoring at one time, the death came first. Two deaths at one time have no order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.metrics.metric import Metric
from palladio_ray.metrics.sets import TestSets, ratio


@dataclass(frozen=True)
class FollowedSets(TestSets):
    horizon: float = np.nan  # the time of `time_auc`

    @property
    def times(self) -> Floats:
        return np.asarray(self.actual[:, 0], np.float64)

    @property
    def events(self) -> Mask:
        return np.asarray(self.actual[:, 1] > 0)

    @cached_property
    def turn(self) -> Ints:
        """Each case's place in the order in which its set leaves the study."""
        return self._ranks(self.times, ~self.events)

    @cached_property
    def rank(self) -> Ints:
        """Each case's place in its set, from the lowest risk."""
        return self._ranks(self.predicted)

    @cached_property
    def pairs(self) -> tuple[Floats, Floats]:
        """For each event: the later cases that were given a lower risk, with a tie as half; and all later."""
        lower, later = self._below(-self.turn, self.rank, np.ones_like(self.events))
        return lower * self.events, later * self.events

    @cached_property
    def censoring_weights(self) -> Floats:
        """For an event, 1 over the Kaplan-Meier chance in its set of being followed past its time; else 0."""
        order = np.lexsort((self.turn, self.owner))
        owner, time = self.owner[order], self.times[order]
        ends = self.sizes.cumsum()
        left, lost = ends[owner] - np.arange(len(order)), ~self.events[order]
        logs = np.append(0, np.log1p(-(lost & (left > 1)).astype(float) / left).cumsum())
        tie_ends = np.flatnonzero(np.append((np.diff(time) != 0) | (np.diff(owner) != 0), True))
        last = tie_ends[tie_ends.searchsorted(np.arange(len(order)))]
        nobody_left = lost[last] & (left[last] == 1)
        weights = np.empty(len(order))
        weights[order] = np.exp(logs[(ends - self.sizes)[owner]] - logs[last + 1]) * ~(lost | nobody_left)
        return weights

    @property
    def discordance(self) -> Floats:
        """For each case, the share of its comparable pairs that are in the wrong order; 0 if it has none."""
        higher, earlier = self._below(self.turn, self._ranks(-self.predicted), self.events)
        lower, later = self.pairs
        return 1 - ratio(lower + higher, later + earlier, 1.0)

    @property
    def percentiles(self) -> Floats:
        """Each case's risk among those of its set, between 0 and 1."""
        above = self._ranks(-self.predicted)
        return np.asarray(0.5 + (self.rank - above) / (2 * self.sizes[self.owner]))

    def total(self, values: Any) -> Floats:
        return np.asarray(np.bincount(self.owner, values, len(self.sizes)), np.float64)

    def auc_at(self, time: float) -> Floats:
        """Events up to that time against the cases that outlived it, weighted for censoring."""
        outlived = self.times > time
        weights = self.censoring_weights * ~outlived
        starts = (self.sizes.cumsum() - self.sizes)[self.owner]
        alike = np.bincount(starts + self.rank, outlived, len(starts))
        before = alike.cumsum() - alike
        lower = (before + alike / 2)[starts + self.rank] - before[starts]
        return ratio(self.total(weights * lower), self.total(weights) * self.total(outlived))

    def _ranks(self, *keys: Any) -> Ints:
        """How many cases of the same set come strictly before."""
        order = np.lexsort((*keys[::-1], self.owner))
        new = np.any([key[order] != np.roll(key[order], 1) for key in keys], axis=0)
        starts = np.repeat(self.sizes.cumsum() - self.sizes, self.sizes)
        ranks = np.empty_like(order)
        ranks[order] = np.maximum.accumulate(np.where(new, np.arange(len(order)), starts)) - starts
        return ranks

    def _below(self, key: Ints, rank: Ints, counted: Mask) -> tuple[Floats, Floats]:
        """Of the `counted` cases of a set with a lower key: those of lower rank, ties as half; and all.

        Two ranks first differ at some bit, so a pass for each bit counts all pairs in n log n.
        """
        bits = int(self.sizes.max(initial=1)).bit_length()
        order, code = np.lexsort((key, self.owner)), self.owner << bits | rank
        lower, everyone = np.zeros((2, len(order)))
        for bit in range(bits, -1, -1):
            group, own = code[order] >> bit, key[order]
            first = np.diff(group, prepend=-1) != 0
            start, tie = (
                np.maximum.accumulate(np.arange(len(order)) * new)
                for new in (first, first | (own != np.roll(own, 1)))
            )
            if bit == bits:
                everyone[order] = _between(counted[order], start, tie)
            if bit == 0:
                lower[order] += _between(counted[order], start, tie) / 2
                break
            high = (code[order] >> (bit - 1) & 1).astype(bool)
            lower[order] += _between(counted[order] & ~high, start, tie) * high
            order = order[np.argsort(2 * group + high, kind="stable")]
        return lower, everyone


def _between(flags: Mask, starts: Ints, ends: Ints) -> Ints:
    before = flags.cumsum() - flags
    return np.asarray(before[ends] - before[starts])


def c_index(sets: Any) -> Floats:
    """Harrell's: the share of comparable pairs in which the earlier event has the higher risk."""
    return ratio(*map(sets.total, sets.pairs))


def uno_c(sets: Any) -> Floats:
    """The same with pairs weighted for censoring (Uno et al. 2011)."""
    return ratio(*(sets.total(sets.censoring_weights**2 * own) for own in sets.pairs))


def time_auc(sets: Any) -> Floats:
    return np.asarray(sets.auc_at(sets.horizon))


METRICS = {
    "c_index": Metric("Harrell's C", c_index, basis="pairs", has_floor=True),
    "uno_c": Metric("Uno's C", uno_c, basis="pairs", has_floor=True),
    "time_auc": Metric("AUC at the median event time", time_auc, basis="pairs", has_floor=True),
}
