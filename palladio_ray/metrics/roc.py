"""The ROC curve of one class against the rest, and all that follows from its counts."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Roc:
    """At each distinct score, falling, the positives (`tp`) and negatives (`fp`) that score at least that.

    The first point is the origin, at an infinite threshold.
    """

    thresholds: Floats
    tp: Ints
    fp: Ints

    @property
    def positives(self) -> int:
        return int(self.tp[-1])

    @property
    def negatives(self) -> int:
        return int(self.fp[-1])

    @property
    def defined(self) -> bool:
        """Whether both classes occur, without which there are counts but no rates."""
        return self.positives > 0 and self.negatives > 0

    @cached_property
    def tpr(self) -> Floats:
        return self.tp / self.positives

    @cached_property
    def fpr(self) -> Floats:
        return self.fp / self.negatives

    @cached_property
    def auc(self) -> float:
        # Trapezoids in integers, so that the only rounding is the division.
        steps = np.diff(self.fp)
        return int(steps @ self.tp[1:] + steps @ self.tp[:-1]) / (2 * self.positives * self.negatives)

    @cached_property
    def precision(self) -> Floats:
        """At each threshold; 1 at the origin, by convention."""
        return np.concatenate([[1.0], self.tp[1:] / (self.tp[1:] + self.fp[1:])])

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.tp) @ self.precision[1:]) / self.positives

    def point_at(self, thresholds: Floats | float) -> Ints:
        """The point that counts the cases which score at least each threshold."""
        below = np.searchsorted(self.thresholds[::-1], thresholds)
        return np.asarray(len(self.thresholds) - 1 - below)

    def landmarks(self, most: int) -> Ints:
        """All points, or about `most` that keep the shape: evenly along it, and densely at its start."""
        n = len(self.thresholds)
        if n <= most:
            return np.arange(n)
        along = self.tpr + self.fpr if self.defined else self.tp + self.fp
        even = np.searchsorted(along, np.linspace(0, along[-1], most * 3 // 4))
        early = np.geomspace(1, n - 1, most // 8).astype(np.int64)
        # The point before a long step is the corner where that step starts.
        corners = even[1:][np.diff(even) == 0] - 1
        return np.unique(np.concatenate([even, early, corners]))

    def delong_interval(self, level: float = 0.95) -> tuple[float, float] | None:
        """DeLong's interval for the AUC of independent cases; None if its variance is zero or unknown."""
        if min(self.positives, self.negatives) < 2 or self.auc in (0, 1) or len(self.thresholds) == 2:
            return None
        # A case's placement is the share of the other class that it outranks, with ties counted half.
        of_positives = 1 - (self.fpr[1:] + self.fpr[:-1]) / 2
        of_negatives = (self.tpr[1:] + self.tpr[:-1]) / 2
        variance = sum(
            float(np.diff(counts) @ (placement - self.auc) ** 2) / (n * (n - 1))
            for counts, placement, n in (
                (self.tp, of_positives, self.positives),
                (self.fp, of_negatives, self.negatives),
            )
        )
        margin = NormalDist().inv_cdf((1 + level) / 2) * variance**0.5
        return max(self.auc - margin, 0.0), min(self.auc + margin, 1.0)


def roc_curve(is_positive: Mask, score: Floats) -> Roc | None:
    """Every distinct threshold. None when only one class occurs."""
    counts = count_at_thresholds(is_positive, score)
    return counts if counts.defined else None


def count_at_thresholds(is_positive: Mask, score: Floats) -> Roc:
    positives = np.count_nonzero(is_positive)
    # Sorting values is several times faster than sorting indices, so each class is sorted alone. The
    # stable argsort then finds two sorted runs, and only merges them.
    runs = np.concatenate([score.compress(is_positive), score.compress(~is_positive)], dtype=np.float64)
    runs[:positives].sort()
    runs[positives:].sort()
    order = runs.argsort(kind="stable")[::-1]
    thresholds = np.concatenate([[np.inf], runs[order]])
    tp = np.zeros(len(thresholds), np.int64)
    np.cumsum(order < positives, out=tp[1:])
    last_of_tie = np.ones(len(thresholds), bool)
    np.not_equal(thresholds[1:-1], thresholds[2:], out=last_of_tie[1:-1])
    called = np.flatnonzero(last_of_tie)
    if len(called) < len(thresholds):
        thresholds, tp = thresholds[called], tp[called]
    return Roc(thresholds, tp, np.subtract(called, tp, out=called))
