"""Scores of regular experiments that were repeated with one thing changed, set against the experiments."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from palladio_ray.analysis.intervals import Consensus
from palladio_ray.analysis.scores import Scores
from palladio_ray.arrays import Floats
from palladio_ray.config import Settings
from palladio_ray.experiments.kinds.variants import Variants
from palladio_ray.experiments.results import StoredResults


@dataclass(frozen=True)
class Variant:
    """The main metric at one amount. The arrays have an entry for each split."""

    scores: Floats
    changes: Floats  # from the regular experiment on that split
    score: float  # the session's score plus the mean change, so that the luck of these splits cancels
    pooled: float  # that score, on the scale of all test sets together
    consensus: Consensus
    grids: list[dict[str, list[int]]]


def variants(
    kind: Variants, results: Iterable[StoredResults], scores: Scores, settings: Settings
) -> dict[int, Variant]:
    """By the place of the amount. One at which the model ever failed is left out."""
    runs: dict[int, list[StoredResults]] = defaultdict(list)
    for stored in results:
        places = kind.amount(stored.numbers, settings)
        for place in np.unique(places).tolist():
            runs[place].append(stored[places == place])
    regular, found = scores.of("regular", scores.main), {}
    for place, own in sorted(runs.items()):
        if any(stored.failed.any() for stored in own):
            continue
        splits = np.concatenate([kind.regular_split(stored.numbers, settings) for stored in own])
        values = np.concatenate([stored.metrics[scores.main] for stored in own])
        changes = values - scores.of_splits(splits)
        if (known := ~np.isnan(changes)).any():
            consensus = Consensus(own[0].study)
            for stored in own:
                consensus.add(stored)
            # Adding a change can overshoot what any split could score.
            score = min(float(np.nanmean(regular) + changes[known].mean()), 1.0)
            grids = [grid for stored in own for grid in stored.grids]
            pooled = scores.as_pooled(score, own)
            found[place] = Variant(values[known], changes[known], score, pooled, consensus, grids)
    return found
