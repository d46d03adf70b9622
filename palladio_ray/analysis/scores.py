"""Each metric over the experiments of each kind, and the statistics table."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.analysis.intervals import Consensus, Intervals
from palladio_ray.analysis.significance import ks_test, relabelling_p_value
from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults
from palladio_ray.models.linear import Linear
from palladio_ray.splits.methods import DISTANCE_METHODS

POOLED = 200  # experiments, for one ratio


class Scores:
    def __init__(self, study: Dataset, settings: Settings) -> None:
        self._study, self._metrics = study, study.outcome.metrics
        self.main = next(iter(self._metrics))
        # Splits that are matched or shifted on purpose say nothing about new samples.
        self._has_intervals = (
            settings.analysis.interval and settings.experiments.method not in DISTANCE_METHODS
        )
        self._results: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._consensus = {"regular": Consensus(study), "covariates": Consensus(study)}
        self.final: Linear | None = None  # the model that the intervals are for, if it is known
        self.needs_pooling = self._metrics[self.main].needs_pooling
        self._pooled: list[StoredResults] = []

    def add(self, kind: str, stored: StoredResults) -> None:
        self._results[kind].append(stored.metrics | {"number": stored.numbers, "tested": stored.sets.sizes})
        if kind in self._consensus:
            self._consensus[kind].add(stored)
        if kind == "regular" and self.needs_pooling and (first := stored[stored.numbers < POOLED]):
            self._pooled.append(first)

    def as_pooled(self, score: float, runs: list[StoredResults] | None = None) -> float:
        """A mean of the main metric, without the share of its shortfall that small test sets add.

        That share is measured in the `runs` that the score is of, by default the regular experiments.
        """
        if not (self.needs_pooling and (runs := runs or self._pooled)):
            return score
        first = StoredResults(pa.concat_batches([own.rows for own in runs]), self._study)
        together = replace(first.sets, sizes=first.sets.sizes.sum(keepdims=True))
        short = 1 - (_mean(_defined(first.metrics[self.main])) or 0)
        pooled = float(self._metrics[self.main].compute(together)[0])
        return 1 - (1 - score) * (1 - pooled) / short if short > 0 and np.isfinite(pooled) else score

    def of(self, kind: str, metric: str) -> Floats:
        return np.concatenate([np.empty(0), *(stored[metric] for stored in self._results[kind])])

    def of_splits(self, splits: Ints | Floats) -> Floats:
        """The main metric of these regular experiments; NaN for one that is not done."""
        numbers = self.of("regular", "number")
        places = numbers.searchsorted(splits).clip(max=len(numbers) - 1)
        return np.where(numbers[places] == splits, self.of("regular", self.main)[places], np.nan)

    @property
    def intervals(self) -> Intervals:
        n_training = len(self._study.y) - self.of("regular", "tested").mean()
        means = {name: _mean(_defined(self.of("regular", name))) or 0 for name in self._metrics}
        return Intervals(
            self._study, float(n_training), self._has_intervals, self._consensus["regular"], means
        )

    def gain(self) -> tuple[float | None, list[float] | None]:
        """What the features add to the covariates' main metric, and its interval."""
        gains = self.of_splits(self.of("covariates", "number")) - self.of("covariates", self.main)
        if (gain := _mean(gains := _defined(gains))) is None:
            return None, None
        both, alone = (consensus.score(self.main) for consensus in self._consensus.values())
        selected = not (self.final and self._study.columns.is_covariate[self.final.columns].all())
        interval = self.intervals.of_gain(self.main, gains, both - alone - gain, selected=selected)
        most = 1 - np.nanmean(self.of("covariates", self.main))  # that could be gained
        return gain, interval and [interval[0], float(min(interval[1], max(most, gain)))]

    def statistics(self, relabellings: int, *, stopped: bool = False) -> list[dict[str, Any]]:
        """A row for each metric. `relabellings` is 0 where no p-value is due.

        They may have been `stopped` by the main metric's last match.
        """
        return [self._row(metric, relabellings, stopped and metric == self.main) for metric in self._metrics]

    def _row(self, metric: str, relabellings: int, stopped: bool) -> dict[str, Any]:
        regular, permutation = (_defined(self.of(kind, metric)) for kind in ("regular", "permutation"))
        relabelled, observed, p_value = self.of("relabelled", metric), _mean(regular), None
        if relabellings and observed is not None:
            null = np.ma.masked_invalid(relabelled.reshape(relabellings, -1)).mean(axis=1).filled(np.nan)
            p_value = relabelling_p_value(
                observed, null, self._metrics[metric].larger_is_better, stopped=stopped
            )
        ks = ks_test(regular, permutation) if len(regular) and len(permutation) else (None, None)
        interval = None
        if observed is not None and self._has_intervals:
            interval = self.intervals.around(
                metric, observed, regular, self._consensus["regular"], self.final
            )
        return {
            "metric": metric,
            "regular_mean": observed,
            "regular_sd": _sd(regular),
            "low": interval and interval[0],
            "high": interval and interval[1],
            "permutation_mean": _mean(permutation),
            "permutation_sd": _sd(permutation),
            "relabelled_mean": _mean(_defined(relabelled)),
            "ks_statistic": ks[0],
            "ks_p_value": ks[1],
            "p_value": p_value,
            "covariates_only_mean": _mean(_defined(self.of("covariates", metric))),
        }


def _defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None


def _sd(values: Floats) -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None
