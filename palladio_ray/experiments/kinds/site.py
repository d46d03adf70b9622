"""Train without one stratum, and test on it. An item's number is the stratum's code."""

import numpy as np

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.plan import joined
from palladio_ray.experiments.results import Result, tested_if_possible
from palladio_ray.models.base import Fit

LEAST_SAMPLES = 6  # a smaller stratum is a matched set and not a site, and its score would be noise
MOST_SITES = 50  # the largest


class Site(Kind):
    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        if dataset.strata is None or not settings.experiments.sites or not dataset.strata.any():
            return [range(0)]
        sizes = np.bincount(dataset.strata)
        largest = np.argsort(-sizes, kind="stable")[:MOST_SITES]
        codes = largest[sizes[largest] >= LEAST_SAMPLES].tolist()
        return joined(range(code, code + 1) for code in codes) or [range(0)]

    def run(self, bench: Bench, number: int) -> Result:
        dataset, outcome = bench.dataset, bench.dataset.outcome
        inside = dataset.strata == number
        # A subject who was also seen elsewhere would be recognised.
        seen = inside if dataset.groups is None else np.isin(dataset.groups, dataset.groups[inside])
        train = np.flatnonzero(~seen)

        def fit() -> Fit:
            if len(train) < bench.settings.cv.folds:
                raise InputError("Too few other subjects are left to train on.")
            if scarce := outcome[train].shortage:
                raise InputError(f"Without it, there are too few {scarce} to train on.")
            return bench.fit(("site", number), train, outcome[train])

        test = np.flatnonzero(inside)
        return tested_if_possible(number, fit, dataset.X, outcome, test, custom=bool(bench.custom))


KIND = Site()
