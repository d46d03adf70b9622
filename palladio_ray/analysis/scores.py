"""Each metric over the experiments of each kind, and the statistics table."""

from collections import defaultdict
from typing import Any

import numpy as np

from palladio_ray.analysis.significance import ks_test, relabelling_p_value
from palladio_ray.arrays import Floats
from palladio_ray.experiments.results import StoredResults
from palladio_ray.outcomes import Outcome


class Scores:
    def __init__(self, outcome: Outcome) -> None:
        self._metrics = outcome.metrics
        self._results: dict[str, list[dict[str, Floats]]] = defaultdict(list)

    def add(self, kind: str, stored: StoredResults) -> None:
        self._results[kind].append(stored.metrics)

    def of(self, kind: str, metric: str) -> Floats:
        return np.concatenate([np.empty(0), *(stored[metric] for stored in self._results[kind])])

    def statistics(self, relabellings: int) -> list[dict[str, Any]]:
        """A row for each metric. `relabellings` is 0 where no p-value is due."""
        return [self._row(metric, relabellings) for metric in self._metrics]

    def _row(self, metric: str, relabellings: int) -> dict[str, Any]:
        regular, permutation = (_defined(self.of(kind, metric)) for kind in ("regular", "permutation"))
        relabelled, observed, p_value = self.of("relabelled", metric), _mean(regular), None
        if relabellings and observed is not None:
            null = np.ma.masked_invalid(relabelled.reshape(relabellings, -1)).mean(axis=1).filled(np.nan)
            p_value = relabelling_p_value(observed, null, self._metrics[metric].larger_is_better)
        ks = ks_test(regular, permutation) if len(regular) and len(permutation) else (None, None)
        return {
            "metric": metric,
            "regular_mean": observed,
            "regular_sd": _sd(regular),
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
