"""The whole study again, with the link between features and outcome broken: the permutation test."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.plan import joined
from palladio_ray.experiments.results import Result, tested
from palladio_ray.experiments.shuffling import Exchange, shuffled_features
from palladio_ray.outcomes import Outcome


class Relabelled(Kind):
    extended_by, scored, fills = "significance.relabellings", True, ("experiments",)

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        splits, used = settings.significance.splits, null_splits(settings)
        return joined(range(r * splits, r * splits + used) for r in range(settings.significance.relabellings))

    def place(self, numbers: Ints, settings: Settings) -> tuple[Ints, Ints]:
        return np.divmod(numbers, settings.significance.splits)

    def run(self, bench: Bench, number: int) -> Result:
        relabelling, split = divmod(number, bench.settings.significance.splits)
        study = ("relabelled", relabelling)
        X, outcome = bench.keep("matrix", study, lambda: _relabel(bench.dataset, bench.shuffler(study)))
        train, test = bench.split(study, split, outcome, X)
        fit = bench.fit(("relabelled", number), train, outcome[train], X, split_on=X)
        return tested(number, fit, X, outcome, test)


def null_splits(settings: Settings) -> int:
    """Splits for each relabelling. More than the regular batch has would make the test too eager."""
    return min(settings.experiments.regular, settings.significance.splits)


def _relabel(dataset: Dataset, rng: np.random.Generator) -> tuple[Floats, Outcome]:
    X, columns, rows = dataset.X, dataset.columns, np.arange(len(dataset.y))
    if not columns.n_covariates:
        return X, dataset.outcome[Exchange(dataset, rows, dataset.y).draw(rng)]
    # The outcome stays with the covariates: the question is whether the features add to them.
    features = shuffled_features(dataset, X[:, columns.features], Exchange(dataset, rows).draw(rng))
    return np.hstack([features, X[:, columns.covariates]]), dataset.outcome


KIND = Relabelled()
