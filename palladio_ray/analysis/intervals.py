"""A 95% interval for the score that the final model would have on many new subjects.

It starts from the standard error of Nadeau and Bengio (2003): the spread of the splits' scores, which keep
each subject whole. Around the mean score, that alone covers as little as 60%, because the final model has
more samples to learn from than the experiments had. What it gains is the instability that more samples
remove, and averaging each sample's held-out predictions removes that too. So the interval reaches further up
by a multiple of what this consensus gains. The constants come from simulation: benchmarks/intervals.py.
"""

import math
from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.metric import Metric
from palladio_ray.outcomes import Outcome

WORSE, BETTER = 1.65, 2.35  # standard errors
LIFT = 1.7  # times the consensus's gain
RANKS = 1.3  # the spread between splits shows less of a rank metric's error
LEAST_ERROR = 0.3  # of the binomial one: empty models agree exactly, and are no surer for that
NEAR_CHANCE = 0.02
FEWEST_SPLITS = 4

Interval = tuple[float, float]


class Consensus:
    """Each sample's mean prediction, over the experiments that tested it."""

    def __init__(self, study: Dataset) -> None:
        self._outcome, self._probabilities = study.outcome, False
        self._tested = np.zeros(len(study.y))
        self._sums = np.zeros((len(study.y), study.outcome.n_outputs))

    def add(self, stored: StoredResults) -> None:
        test, sets, n = stored.flat("test"), stored.sets, len(self._tested)
        outputs = sets.scores.T if sets.scores.shape[1] else [sets.predicted]
        self._sums += np.column_stack([np.bincount(test, own, n) for own in outputs])
        self._tested += np.bincount(test, minlength=n)
        self._probabilities = stored.rows["probabilities"][0].as_py()

    def score(self, metric: str) -> float:
        tested = self._tested > 0
        means, outcome = self._sums[tested] / self._tested[tested, None], self._outcome[tested]
        return _score(outcome, means - 0.5 * self._probabilities, metric)


@dataclass(frozen=True)
class Intervals:
    study: Dataset
    n_training: float  # the mean of the regular experiments
    wanted: bool

    def around(self, name: str, score: float, scores: Floats, consensus: float) -> Interval | None:
        """`scores` are those of the splits on which the metric is defined."""
        metric, n = self.study.outcome.metrics[name], self._n_subjects
        if (error := self._error(metric, scores)) is None:
            return None
        # As a shortfall from the perfect score. Its square root has about the same error at any level.
        perfect, sign = (1, 1) if metric.larger_is_better else (0, -1)
        short, lift = max(sign * (perfect - score), 0), max(0, sign * (consensus - score))
        if bounded := metric.basis != "values":
            error = max(error, LEAST_ERROR * math.sqrt(max(short * (1 - short), 0) / n))
        root = math.sqrt(short)
        step = error / (2 * root) if root else 0
        most, least = (root + WORSE * step) ** 2, max(max(root - BETTER * step, 0) ** 2 - LIFT * lift, 0)
        if bounded:  # no error among n subjects still allows a rate of 3 / n
            most = min(max(most, 3 / n), max(short, 1))
        if metric.has_floor:
            outcome = self.study.outcome
            chance = 1 - _score(outcome, np.zeros((len(outcome), outcome.n_outputs)), name)
            # No model is much worse than a constant one, so a score below that is bad luck.
            most = min(most, max(short + NEAR_CHANCE / 2, chance + NEAR_CHANCE))
            least = min(least, chance - NEAR_CHANCE)
        low, high = sorted((perfect - sign * most, perfect - sign * least))
        return min(low, score), max(high, score)

    def of_gain(self, name: str, gains: Floats, lift: float) -> Interval | None:
        """From each split's gain, and how much more the consensus gains than they do."""
        if (error := self._error(self.study.outcome.metrics[name], gains)) is None:
            return None
        gain = float(gains.mean())
        return gain - WORSE * error, gain + BETTER * error + LIFT * max(0, lift)

    @property
    def _n_subjects(self) -> int:
        return len(self.study.y if self.study.groups is None else np.unique(self.study.groups))

    def _error(self, metric: Metric, scores: Floats) -> float | None:
        if not self.wanted or len(scores) < FEWEST_SPLITS:
            return None
        freedom = min(len(scores), self._n_subjects) - 1
        student = 1 + 1.2 / freedom + 1.6 / freedom**2 + 1.6 / freedom**3  # t / z, without importing scipy
        variance = scores.var(ddof=1) * (1 / len(scores) + len(self.study.y) / self.n_training - 1)
        return student * math.sqrt(variance) * (RANKS if metric.basis == "ranks" else 1)


def _score(outcome: Outcome, outputs: Floats, metric: str) -> float:
    prediction = outcome.prediction(outputs, "identity")
    sets = outcome.test_sets(np.array([len(outcome)]), prediction.predicted, prediction.scores)
    return float(outcome.metrics[metric].compute(sets)[0])
