"""A 95% interval for the score that the final model would have on many new subjects.

It starts from the standard error of Nadeau and Bengio (2003): the spread of the splits' scores, which keep
each subject whole. That alone covers as little as 60%, for two reasons. A subject sways the score as a test
case, and again through the models that it trains, the more so the less stable they are. And the final model
has more samples to learn from than the experiments had. The constants that allow for these come from
simulation: benchmarks/intervals.py.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.metric import Metric
from palladio_ray.models.linear import Linear
from palladio_ray.outcomes import Outcome, Prediction

Z = 1.96
AHEAD = 0.3  # standard errors by which the final model is expected to beat the score
NEAR_CHANCE = 0.02
ALIKE = 0.005  # the scores of two fits of the same covariates
FEWEST_SPLITS = 4

Interval = tuple[float, float]


@dataclass(frozen=True)
class _Allowance:
    factor: float = 1  # on the standard error
    least: float = 0  # of the binomial error: repeated samples and models that agree are no surer
    instability: float = 0  # times `Consensus.instability` is added to the variance, as a share of it
    lift: float = 0  # times what the consensus gains is added to the better end


# By a metric's basis. Unstable models cost an error of values directly, and the consensus measures how much.
_ALLOWANCES = {
    "counts": _Allowance(least=0.9, instability=2),
    "ranks": _Allowance(factor=1.2, least=2 / math.sqrt(3), instability=2),  # Mann and Whitney's, at chance
    "pairs": _Allowance(factor=1.2, least=0.3, instability=2),
    "values": _Allowance(lift=1.5),
}


class Consensus:
    """Each sample's mean prediction, over the experiments that tested it."""

    def __init__(self, study: Dataset) -> None:
        self._outcome, self._probabilities = study.outcome, False
        self._tested = np.zeros(len(study.y))
        self._sums, self._squares = np.zeros((2, len(study.y), study.outcome.n_outputs))
        self._origin = np.zeros(1)  # the first prediction, so that large ones' squares keep their digits

    @np.errstate(all="ignore")  # a user's estimator may give an infinite decision value
    def add(self, stored: StoredResults) -> None:
        test, sets, n = stored.flat("test"), stored.sets, len(self._tested)
        outputs = sets.scores if sets.scores.shape[1] else sets.predicted[:, None].astype(np.float64)
        self._origin = self._origin if self._tested.any() else outputs[0]
        outputs = outputs - self._origin
        # One at a time, so that no last bit depends on how many experiments are read together.
        for sums, squares, own in zip(self._sums.T, self._squares.T, outputs.T, strict=True):
            np.add.at(sums, test, own)
            np.add.at(squares, test, np.square(own))
        self._tested += np.bincount(test, minlength=n)
        self._probabilities = stored.rows["probabilities"][0].as_py()

    def score(self, metric: str) -> float:
        tested = self._tested > 0
        means, outcome = self._origin + self._sums[tested] / self._tested[tested, None], self._outcome[tested]
        return _score(outcome, outcome.prediction(means - 0.5 * self._probabilities, "identity"), metric)

    @property
    @np.errstate(all="ignore")
    def instability(self) -> float:
        """The share of the predictions' variance that is between models, and not between samples."""
        tested, count = self._tested > 0, self._tested.sum()
        within = self._squares.sum() - (np.square(self._sums[tested]) / self._tested[tested, None]).sum()
        total = self._squares.sum() - np.square(self._sums.sum(axis=0)).sum() / count
        # One imagined repeat at a half settles it where no sample was tested twice.
        share = within * (count - 1) / total if total > 0 else 0
        return float(np.clip((share + 0.5) / (count - tested.sum() + 1), 0, 1))


@dataclass(frozen=True)
class Intervals:
    study: Dataset
    n_training: float  # the mean of the regular experiments
    wanted: bool
    whole: Consensus  # of those experiments, and `means` are their scores
    means: Mapping[str, float]

    def around(
        self, name: str, score: float, scores: Floats, consensus: Consensus, model: Linear | None
    ) -> Interval | None:
        """`scores` are of the splits on which the metric is defined. `model` is fitted on all samples."""
        if not self.wanted or len(scores) < FEWEST_SPLITS:
            return None
        metric = self.study.outcome.metrics[name]
        error = self._error(metric, scores, consensus, score)
        if model and not len(model.columns):
            ends = self._of_constant(name, model, error)
        else:
            ends = self._of_model(name, score, error, self._lift(name, scores, consensus))
        (low, high), (least, most) = _holding(score, scores, ends), metric.limits
        return max(low, min(least, score)), min(high, max(most, score))

    def of_gain(self, name: str, gains: Floats, lift: float, *, selected: bool) -> Interval | None:
        """From each split's gain, and how much more the consensus gains than they do.

        A final model that `selected` no feature is the covariates' own, and gains nothing.
        """
        if not self.wanted or len(gains) < FEWEST_SPLITS:
            return None
        metric, gain = self.study.outcome.metrics[name], float(gains.mean())
        error, lift = self._error(metric, gains, self.whole), _ALLOWANCES[metric.basis].lift * max(0, lift)
        ends = gain - (Z - AHEAD) * error, gain + (Z + AHEAD) * error + lift
        return _holding(gain, gains, ends if selected else (-ALIKE, ALIKE))

    def _of_model(self, name: str, score: float, error: float, lift: float) -> Interval:
        outcome = self.study.outcome
        # As a shortfall from the perfect score. Its square root has about the same error at any level.
        metric = outcome.metrics[name]
        perfect, sign = (1, 1) if metric.larger_is_better else (0, -1)
        root = math.sqrt(max(sign * (perfect - score), 0))
        step = error / (2 * root) if root else 0
        most, least = (root + (Z - AHEAD) * step) ** 2, max(root - (Z + AHEAD) * step, 0) ** 2 - lift
        if metric.basis != "values":  # no error among n subjects still allows a rate of 3 / n
            most = max(most, 3 / self._n_subjects)
        if metric.has_floor:  # no model is much worse than a constant one, so a score below that is bad luck
            constant = outcome.prediction(np.zeros((len(outcome), outcome.n_outputs)), "identity")
            chance = 1 - _score(outcome, constant, name)
            most, least = min(most, chance + NEAR_CHANCE), min(least, chance - NEAR_CHANCE)
        return perfect - sign * most, perfect - sign * least

    def _of_constant(self, name: str, model: Linear, error: float) -> Interval:
        """A model without a term predicts the same for everyone, so its score hardly needs a test."""
        outcome, n = self.study.outcome, len(self.study.y)
        metric, own = (
            outcome.metrics[name],
            _score(outcome, model.predict(np.empty((n, 0)), np.arange(n)), name),
        )
        if metric.has_floor:
            return own, own
        if metric.basis == "values" and metric.larger_is_better:  # R² loses the squared error of the mean
            own = round(own, 12) + 0.0  # at the mean itself it is 0, and not its last bits
            return own - Z**2 / self._n_subjects, own
        return own - Z * error, own + Z * error

    def _lift(self, name: str, scores: Floats, consensus: Consensus) -> float:
        """At most the whole model's: a consensus of small panels gains by having all their features."""
        metric = self.study.outcome.metrics[name]
        if not (times := _ALLOWANCES[metric.basis].lift):
            return 0
        gains = np.array([consensus.score(name) - scores.mean(), self.whole.score(name) - self.means[name]])
        return times * max(0, float((gains if metric.larger_is_better else -gains).min()))

    @property
    def _n_subjects(self) -> int:
        return len(self.study.y if self.study.groups is None else np.unique(self.study.groups))

    def _error(
        self, metric: Metric, scores: Floats, consensus: Consensus, score: float | None = None
    ) -> float:
        allowance, n = _ALLOWANCES[metric.basis], self._n_subjects
        freedom = min(len(scores), n) - 1
        student = 1 + 1.2 / freedom + 1.6 / freedom**2 + 1.6 / freedom**3  # t / z, without importing scipy
        variance = scores.var(ddof=1) * (1 / len(scores) + len(self.study.y) / self.n_training - 1)
        error = allowance.factor * student * math.sqrt(variance)
        if allowance.least and score is not None:
            low, high = metric.limits
            error = max(error, allowance.least * math.sqrt(max((score - low) * (high - score), 0) / n))
        return error * math.sqrt(1 + allowance.instability * consensus.instability)


def _holding(score: float, scores: Floats, ends: Interval) -> Interval:
    """An interval holds its own score, give or take what other splits would change."""
    luck = Z * float(scores.std(ddof=1)) / math.sqrt(len(scores))
    return min(*ends, score - luck), max(*ends, score + luck)


def _score(outcome: Outcome, prediction: Prediction, metric: str) -> float:
    sets = outcome.test_sets(np.array([len(outcome)]), prediction.predicted, prediction.scores)
    return float(outcome.metrics[metric].compute(sets)[0])
