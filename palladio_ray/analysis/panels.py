"""The score of each panel size, and the smallest panel that is nearly as good as the whole model."""

from collections.abc import Iterable

import numpy as np

from palladio_ray.analysis.intervals import Intervals
from palladio_ray.analysis.variants import Variant
from palladio_ray.experiments.results import StoredResults
from palladio_ray.store.summary import Panel

NEARLY = 0.02  # of the main metric


def panels(
    tested: dict[int, Variant],
    finals: Iterable[StoredResults],
    sizes: tuple[int, ...],
    intervals: Intervals,
    metric: str,
) -> list[Panel]:
    rows = []
    for stored in finals:
        picks, names = stored.picks, stored.study.features.names
        order = np.argsort(-np.linalg.norm(picks.weights, axis=1), kind="stable")
        for at, place in enumerate(stored.numbers.tolist()):
            if own := tested.get(place):
                low, high = intervals.around(metric, own.score, own.scores, own.consensus) or (None, None)
                features = [names[f] for f in picks.feature[order][picks.experiment[order] == at]]
                rows.append(Panel(size=sizes[place], score=own.score, low=low, high=high, features=features))
    return rows


def recommended(rows: list[Panel], score: float) -> Panel | None:
    return next((row for row in rows if row["features"] and row["score"] >= score - NEARLY), None)
