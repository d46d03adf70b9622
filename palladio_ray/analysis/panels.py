"""The score of each panel size, and the smallest panel that is nearly as good as the whole model."""

from collections.abc import Iterable

import numpy as np

from palladio_ray.analysis.scores import Scores
from palladio_ray.analysis.variants import Variant
from palladio_ray.experiments.results import StoredResults
from palladio_ray.store.summary import Panel

NEARLY = 0.02  # of the main metric


def panels(
    tested: dict[int, Variant],
    finals: Iterable[StoredResults],
    sizes: tuple[int, ...],
    scores: Scores,
) -> list[Panel]:
    rows, intervals = [], scores.intervals
    for stored in finals:
        picks, names = stored.picks, stored.study.features.names
        order = np.argsort(-np.linalg.norm(picks.weights, axis=1), kind="stable")
        for at, place in enumerate(stored.numbers.tolist()):
            if own := tested.get(place):
                model = stored[stored.numbers == place].linear
                interval = intervals.around(scores.main, own.score, own.scores, own.consensus, model)
                score = own.pooled
                low, high = (min(interval[0], score), max(interval[1], score)) if interval else (None, None)
                features = [names[f] for f in picks.feature[order][picks.experiment[order] == at]]
                rows.append(Panel(size=sizes[place], score=score, low=low, high=high, features=features))
    return rows


def recommended(rows: list[Panel], score: float) -> Panel | None:
    return next((row for row in rows if row["features"] and row["score"] >= score - NEARLY), None)
