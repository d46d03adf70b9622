"""Train on the true labels, and test on the rest."""

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, tested


class Regular(Kind):
    extended_by, scored = "experiments.regular", True
    fills = ("experiments", "predictions", "selections", "curves")

    def run(self, bench: Bench, number: int) -> Result:
        X, outcome = bench.dataset.X, bench.dataset.outcome
        train, test = bench.split(("regular", 0), number)
        return tested(number, bench.fit(("regular", number), train, outcome[train]), X, outcome, test)

    def regular_split(self, numbers: Ints, settings: Settings) -> Ints:
        return numbers


KIND = Regular()
