"""How often each feature is selected, how stable that is, and which features share their votes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from palladio_ray.analysis.rows import Names, Rows
from palladio_ray.arrays import Floats, Ints, Mask, normalised
from palladio_ray.config.settings import AnalysisSettings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults

# Pairs are sought among this many of the most selected features, each with at least this frequency.
MOST_CANDIDATES, LEAST_FREQUENCY, LEAST_CORRELATION = 200, 0.1, 0.7
MOST_SHOWN = 24  # features whose values are kept for the report


class Votes:
    """The selections of one batch."""

    def __init__(self, study: Dataset) -> None:
        self.experiments, self.outcome = 0, study.outcome
        self.nominal = study.features.nominal[
            study.features.first_columns(np.arange(len(study.features.names)))
        ]
        self.counts = np.zeros(len(study.features.names), dtype=np.int64)
        self.weight_sums = np.zeros((len(self.counts), study.outcome.n_outputs))

    def add(self, stored: StoredResults) -> None:
        if stored.selects:
            self.experiments += len(stored)
            np.add.at(self.counts, stored.picks.feature, 1)
            np.add.at(self.weight_sums, stored.picks.feature, stored.picks.weights)

    @property
    def frequencies(self) -> Floats:
        return self.counts / (self.experiments or np.nan)

    @property
    def ranking(self) -> Ints:
        """Features from the most selected, with the larger weight first among equals."""
        return np.lexsort((-np.nan_to_num(np.abs(self.weight_sums).max(axis=1)), -self.counts))

    @property
    def mean_weights(self) -> Floats:
        """Where selected, in the order of `ranking`. A nominal feature has none."""
        counts = np.where(self.nominal | (self.counts == 0), np.nan, self.counts)
        means: Floats = (self.weight_sums / counts[:, None])[self.ranking]
        return means

    @property
    def stability(self) -> float | None:
        """1 for identical selections, 0 for random ones of the same sizes (Nogueira et al. 2018)."""
        share = self.frequencies
        if self.experiments < 2 or not 0 < share.mean() < 1:
            return None
        variance = (share * (1 - share)).mean() * self.experiments / (self.experiments - 1)
        return float(1 - variance / (share.mean() * (1 - share.mean())))


class Discoveries(NamedTuple):
    q: Floats
    confirmed: Mask


def frequency_rows(
    regular: Votes, permutation: Votes, found: Discoveries | None, names: Names, settings: AnalysisSettings
) -> Rows:
    order = regular.ranking
    counts = regular.counts[order]
    return {
        "feature": names.features.take(order),
        "label": names.labels.take(order),
        "block": names.blocks.take(order),
        "regular_count": counts if regular.experiments else None,
        "regular_frequency": regular.frequencies[order],
        "permutation_count": permutation.counts[order] if regular.experiments else None,
        "permutation_frequency": permutation.frequencies[order],
        "in_signature": regular.frequencies[order] >= settings.threshold,
        "q_value": found and found.q[order],
        "confirmed": found and found.confirmed[order],
        **regular.outcome.effect_columns(regular.mean_weights),
    }


def with_first_effects(rows: Rows, votes: Votes) -> Rows:
    """As the first release wrote them: a weight for a class, however small, came before one against."""
    means = votes.mean_weights
    effects = votes.outcome.effect_columns(np.where(means.max(axis=1)[:, None] > 0, means.clip(0), means))
    return rows | {name: effects[name] for name in ("mean_weight", "toward")}


def leading(votes: Votes) -> Ints:
    """The most selected numeric features."""
    features = votes.ranking[: min(MOST_CANDIDATES, np.count_nonzero(votes.counts))]
    return features[~votes.nominal[features]]


def value_rows(features: Ints, values: Floats, study: Dataset, names: Names) -> Rows:
    shown, sample = np.divmod(np.arange(len(features[:MOST_SHOWN]) * len(values)), len(values))
    return {
        "feature": names.features.take(features[shown]),
        "sample": names.samples.take(sample),
        **study.outcome.actual_columns(study.y[sample]),
        "value": values[sample, shown],
    }


def correlation_rows(
    features: Ints,
    values: Floats,
    votes: Votes,
    results: Iterable[StoredResults],
    names: Names,
    threshold: float,
) -> dict[str, Any]:
    often = votes.frequencies[features] >= LEAST_FREQUENCY
    features, unit = features[often], normalised(values[:, often])
    correlation = np.einsum("ij,ik->jk", unit, unit).clip(-1, 1)
    first, second = np.nonzero(np.triu(np.abs(correlation) >= LEAST_CORRELATION, 1))
    position = np.full(len(votes.counts), len(features))
    position[features] = np.arange(len(features))
    either = np.zeros(len(first))
    for stored in results if len(first) else ():
        selected = np.zeros((len(stored), len(features) + 1), dtype=bool)
        selected[stored.picks.experiment, position[stored.picks.feature]] = True
        either += (selected[:, first] | selected[:, second]).sum(axis=0)
    either /= max(votes.experiments, 1)
    return {
        "feature": names.features.take(features[first]),
        "partner": names.features.take(features[second]),
        "correlation": correlation[first, second],
        "either_frequency": either,
        "splits_vote": (either >= threshold) & (votes.frequencies[features[first]] < threshold),
    }
