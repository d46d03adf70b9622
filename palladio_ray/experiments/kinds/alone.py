"""A regular experiment's split, with one block and the covariates: what combining the blocks has to beat."""

from functools import partial

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.config.settings import MOST_EXPERIMENTS
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, tested_if_possible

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
        fit = partial(bench.fit, ("regular", split), train, outcome[train], X, columns)
        return tested_if_possible(number, fit, X, outcome, test, custom=bool(bench.custom))

    def regular_split(self, numbers: Ints, settings: Settings) -> Ints:
        return numbers % STRIDE


KIND = Alone()
