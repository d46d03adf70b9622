"""The features beside a shuffled copy of themselves: how strongly a model selects what it should not."""

import numpy as np

from palladio_ray.arrays import Floats, Ints, normalised
from palladio_ray.config import Settings
from palladio_ray.dataset import Columns, Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result
from palladio_ray.experiments.shuffling import BLOCK, Exchange, shuffled_features
from palladio_ray.models.base import Selection

# Beyond this, only the columns most associated with the outcome are kept, real or decoy alike.
MOST_COLUMNS = 50_000
FITS_PER_DECOY = 4
_CELLS = 2**22  # shuffled at a time, so that only the matrix itself is large


class Decoy(Kind):
    extended_by, needs_selection = "significance.decoys", True

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        return [range(settings.significance.decoys * FITS_PER_DECOY)]

    def run(self, bench: Bench, number: int) -> Result:
        draw, split = divmod(number, FITS_PER_DECOY)
        dataset, study = bench.dataset, ("decoy", draw)
        X, columns, identity = bench.keep(
            "matrix", study, lambda: with_decoys(dataset, bench.shuffler(study))
        )
        train, test = bench.split(study, split)
        fit = bench.fit(("decoy", number), train, dataset.outcome[train], X, columns)
        if (selection := fit.selection) is not None:
            order = np.argsort(identity[selection.columns])
            selection = Selection(identity[selection.columns][order], selection.weights[order])
        return Result(number, test, dataset.y[test], None, selection, fit.search, fit.warning)


def with_decoys(dataset: Dataset, rng: np.random.Generator) -> tuple[Floats, Columns, Ints]:
    """A matrix of features, decoys and covariates; its columns; and which feature or decoy each is.

    Of p feature columns, column j is itself and p + j is its decoy. All decoys share one shuffle of the
    rows, so they are correlated as the features are.
    """
    n, p = len(dataset.y), dataset.features.n_columns
    source = Exchange(dataset, np.arange(n)).draw(rng)
    # A coin decides which of each pair comes first, so that nothing is gained from a column's position.
    swapped = rng.integers(2, size=len(dataset.features.names))[dataset.features.owner]
    identity = np.concatenate([np.arange(p) + p * swapped, np.arange(p) + p * (1 - swapped)])
    if 2 * p > MOST_COLUMNS:
        strength = _association(dataset, source)[identity]
        rank = _ranks(strength, dataset.columns.block[identity % p])
        identity = identity[np.sort(np.argsort(rank, kind="stable")[:MOST_COLUMNS])]
    taken = np.concatenate([identity % p, np.flatnonzero(dataset.columns.is_covariate)])
    X = dataset.X.take(taken, axis=1)
    decoys = np.flatnonzero(identity >= p)
    for some in np.array_split(decoys, n * len(decoys) // _CELLS + 1):
        X[:, some] = shuffled_features(dataset, X.take(some, axis=1), source)
    return X, dataset.columns[taken], identity


def _ranks(strength: Floats, block: Ints) -> Ints:
    """Each column's place in its own block, from the strongest: a cut by these leaves a small block whole."""
    order = np.lexsort((-strength, block))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(block[order], block[order])
    return rank


def _association(dataset: Dataset, source: Ints) -> Floats:
    """For each feature column and then each decoy, its largest absolute correlation with a class or value."""
    outcome, p = normalised(dataset.outcome.columns), dataset.features.n_columns
    strength = np.empty((2, p))
    for start in range(0, p, BLOCK):
        block = slice(start, min(start + BLOCK, p))
        real = dataset.X[:, block]
        for side, values in enumerate((real, shuffled_features(dataset, real, source))):
            strength[side, block] = np.abs(outcome.T @ normalised(values)).max(axis=0)
    return strength.ravel()


KIND = Decoy()
