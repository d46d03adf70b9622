"""A regular experiment's split, with one block and the covariates: what combining the blocks has to beat."""

import numpy as np

from palladio_ray.config import Settings
from palladio_ray.config.settings import MOST_EXPERIMENTS
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, tested
from palladio_ray.models.base import Search

# An item's number is block * STRIDE + split, so that more splits only add items.
STRIDE = MOST_EXPERIMENTS + 1


class Alone(Kind):
    extended_by = "experiments.regular"

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        starts = range(0, STRIDE * len(dataset.features.blocks), STRIDE)
        return [range(start, start + settings.experiments.regular) for start in starts] or [range(0)]

    def run(self, bench: Bench, number: int) -> Result:
        block, split = divmod(number, STRIDE)
        X, columns, _ = bench.keep("matrix", ("alone", block), lambda: bench.only([block]))
        outcome, (train, test) = bench.dataset.outcome, bench.split(("regular", 0), split)
        try:
            fit = bench.fit(("regular", split), train, outcome[train], X, columns)
            result = tested(number, fit, X, outcome, test)
        except Exception as error:
            if not bench.custom:
                raise
            # A user's estimator may need the whole width, for 50 components, say. That costs only this score.
            cause, search = f"{type(error).__name__}: {error}", Search({}, np.empty(0), 0, "")
            return Result(number, test, outcome.values[test], None, None, search, cause)
        return Result(number, test, result.actual, result.prediction, None, result.search, result.warning)


KIND = Alone()
