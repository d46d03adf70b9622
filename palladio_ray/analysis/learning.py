"""The learning curve, and what it says about more samples. It is never carried past the sizes tried."""

import math
from typing import Any

import numpy as np

from palladio_ray.analysis.variants import Variant
from palladio_ray.store.summary import Learning

LEAST_RISE = 0.02


def learning_curve(
    smaller: dict[int, Variant], n_training: int, score: float
) -> tuple[list[dict[str, Any]], Learning | None]:
    """The table's rows, which end at the regular experiments; and the trend since about half their size."""
    by_size = {round(np.mean([grid["n_training"] for grid in own.grids])): own for own in smaller.values()}
    sizes = sorted(size for size in by_size if size < n_training)
    if not sizes:
        return [], None
    rows = [{"n_training": size, "score": by_size[size].score} for size in sizes]
    rows.append({"n_training": n_training, "score": score})
    half = min(sizes, key=lambda size: abs(size - n_training / 2))
    changes, rise = by_size[half].changes, score - by_size[half].score
    margin = 2 * changes.std(ddof=1) / math.sqrt(len(changes)) if len(changes) > 1 else math.inf
    goes_on = score - by_size[sizes[-1]].score > LEAST_RISE / 2
    trend = "rising" if goes_on and rise > max(margin, LEAST_RISE) else "unclear"
    if rise < LEAST_RISE and rise + margin < 2 * LEAST_RISE and half <= 0.6 * n_training:
        trend = "level"
    return rows, Learning(from_n=half, to_n=n_training, rise=rise, trend=trend)
