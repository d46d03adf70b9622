"""Train on shuffled labels, and test on the true ones. This describes chance; `relabelled` is the test."""

from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, tested
from palladio_ray.experiments.shuffling import Exchange


class Permutation(Kind):
    extended_by, scored = "experiments.permutation", True
    fills = ("experiments", "predictions", "selections")

    def run(self, bench: Bench, number: int) -> Result:
        dataset, item = bench.dataset, ("permutation", number)
        train, test = bench.split(("permutation", 0), number)
        source = Exchange(dataset, train, dataset.y[train]).draw(bench.shuffler(item))
        fit = bench.fit(item, train, dataset.outcome[train[source]])
        return tested(number, fit, dataset.X, dataset.outcome, test)


KIND = Permutation()
