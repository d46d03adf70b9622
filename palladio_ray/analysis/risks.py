"""What turns the final model's probabilities, or a panel's, into risks at the study's prevalence."""

from collections.abc import Callable, Iterator

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config import Settings
from palladio_ray.experiments.kinds import panel
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.risks import risk_offsets

ENOUGH = 1000  # items, for a few numbers


def held_out_offsets(
    results: Callable[[str], Iterator[StoredResults]], settings: Settings, size: int | None = None
) -> Floats | None:
    """None if there are no probabilities of classes."""
    runs = []
    for stored in results("panel" if size else "regular"):
        if not stored.study.outcome.classes or stored.numbers[0] >= ENOUGH:
            break
        wanted = (stored.numbers < ENOUGH) & ~stored.failed
        if size:
            wanted &= panel.KIND.amount(stored.numbers, settings) == panel.panel_sizes(settings).index(size)
        runs += [stored[wanted]] if wanted.any() else []
    if not runs or not runs[0].rows["probabilities"][0].as_py():
        return None
    scores = np.concatenate([own.sets.scores for own in runs])
    actual = np.concatenate([own.sets.actual for own in runs]).astype(np.int64)
    return risk_offsets(scores, actual, np.array([*runs[0].study.outcome.class_counts.values()]))
