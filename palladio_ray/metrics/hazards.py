"""Risk sets, and the curves that are estimated from them. Tied events share one risk set (Breslow 1974)."""

from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values

LOWEST_SCORE = -600.0  # below the highest: its exponential is not yet zero


class RiskSets:
    """Samples by stratum and then from the latest time, so that a risk set runs from its stratum's start.

    `order` gives the samples' rows, and the other arrays follow it. A sample's risk set is `first` to `last`.
    """

    def __init__(self, times: Values, strata: Ints | None = None) -> None:
        strata = np.zeros(len(times), np.int64) if strata is None else strata
        self.order = np.lexsort((-times, strata))
        begins = np.diff(strata[self.order], prepend=-1) != 0
        ends = np.flatnonzero(np.append(begins[1:] | (np.diff(times[self.order]) != 0), True))
        places = np.arange(len(times))
        self.first, self.last = np.maximum.accumulate(places * begins), ends[ends.searchsorted(places)]
        self._strata = list(map(slice, starts := places[begins].tolist(), [*starts[1:], None]))

    def log_totals(self, scores: Floats) -> Floats:
        """log sum exp(score) over each sample's risk set. Samples are the last axis, in their own order."""
        sums = scores[..., self.order]
        for stratum in self._strata:
            top = sums[..., stratum].max(axis=-1, keepdims=True)
            hazards = np.exp(np.maximum(sums[..., stratum] - top, LOWEST_SCORE))
            sums[..., stratum] = np.log(hazards.cumsum(axis=-1)) + top
        totals = np.empty_like(sums)
        totals[..., self.order] = sums[..., self.last]
        return totals

    def residuals(self, events: Values, inside: Mask) -> Floats:
        """For each row of `inside`: a sample's event, less what is expected of any sample by its time.

        These are the martingale residuals without a model, and a covariance with them is Cox's score test.
        """
        counted, happened = inside[:, self.order], (events * inside)[:, self.order].astype(np.float64)
        for stratum in self._strata:
            last = self.last[stratum] - stratum.start
            steps = happened[:, stratum] / np.maximum(counted[:, stratum].cumsum(axis=1)[:, last], 1)
            happened[:, stratum] -= steps[:, ::-1].cumsum(axis=1)[:, ::-1][:, last.searchsorted(last)]
        residuals = np.empty_like(happened)
        residuals[:, self.order] = happened * counted
        return residuals


@dataclass(frozen=True)
class KaplanMeier:
    """At each distinct time: how many were at risk, had the event or were censored, and the share left."""

    times: Floats
    at_risk: Ints
    events: Ints
    censored: Ints
    survival: Floats

    @classmethod
    def of(cls, times: Values, events: Values | Mask) -> "KaplanMeier":
        distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
        happened, at_risk = np.bincount(place, events).astype(np.int64), leaving[::-1].cumsum()[::-1]
        survival = np.cumprod(1 - happened / at_risk)
        return cls(distinct.astype(np.float64), at_risk, happened, leaving - happened, survival)

    def at(self, times: Floats) -> Floats:
        return np.append(1.0, self.survival)[self.times.searchsorted(times, side="right")]

    def at_risk_at(self, times: Floats) -> Ints:
        return np.append(self.at_risk, 0)[self.times.searchsorted(times)]


def survival_chances(outcomes: Values, fitted: Floats, scores: Floats, times: Floats) -> Floats:
    """By new sample and time, from Breslow's baseline of the samples that a Cox model was fitted to.

    `fitted` and `scores` are log hazards, of those samples and the new ones. Past the last follow-up: NaN.
    """
    followed, events = outcomes.T
    centre = fitted.mean()
    steps = events * np.exp(centre - RiskSets(followed).log_totals(fitted))
    baseline = np.where(times <= followed.max(), steps @ (followed[:, None] <= times), np.nan)
    chances: Floats = np.exp(-np.exp(np.minimum(scores - centre, -LOWEST_SCORE))[:, None] * baseline)
    return chances
