"""A regular experiment's split, trained on only part of its training set: the learning curve."""

from dataclasses import replace
from functools import partial

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.variants import Variants
from palladio_ray.experiments.results import Result, tested_if_possible
from palladio_ray.models.base import Search

LEAST_OF_A_CLASS = 3  # subjects: each inner fit then keeps two


class Learning(Variants):
    def amounts(self, settings: Settings) -> tuple[float, ...]:
        return settings.experiments.learning

    def run(self, bench: Bench, number: int) -> Result:
        dataset, shares = bench.dataset, self.amounts(bench.settings)
        split, place = divmod(number, len(shares))
        train, test = bench.split(("regular", 0), split)
        subjects = train if dataset.groups is None else dataset.groups[train]
        rng = bench.shuffler(("learning", split))  # one order for all shares, so that they are nested
        rows = train[
            part(subjects, dataset.outcome.labels[train], shares[place], bench.settings.cv.folds, rng)
        ]
        fit = partial(bench.fit, ("learning", number), rows, dataset.outcome[rows])
        result = tested_if_possible(number, fit, dataset.X, dataset.outcome, test, custom=bool(bench.custom))
        return replace(result, search=Search({"n_training": [len(rows)]}, np.empty(0), 0, ""))


def part(subjects: Ints, labels: Ints, share: float, folds: int, rng: np.random.Generator) -> Ints:
    """The places of a share of the subjects, stratified, and of any more that an inner search needs."""
    _, first, owner = np.unique(subjects, return_index=True, return_inverse=True)
    position = np.empty(len(first))
    for label in np.unique(labels[first]):
        own = np.flatnonzero(labels[first] == label)
        position[own] = (rng.permutation(len(own)) + rng.random()) / len(own)
    rank = position.argsort().argsort()[owner]
    taken = rank < max(round(share * len(first)), folds)
    for label in np.unique(labels):
        taken |= np.isin(rank, np.unique(rank[labels == label])[:LEAST_OF_A_CLASS])
    return np.flatnonzero(taken)


KIND = Learning()
