"""A metric gives a score for each of many test sets, NaN where it is undefined."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from palladio_ray.arrays import Floats
from palladio_ray.metrics.sets import TestSets


@dataclass(frozen=True)
class Metric:
    label: str
    compute: Callable[[TestSets], Floats]
    larger_is_better: bool = True  # and then 1 is perfect; else 0 is
    # For its interval: what it is made from, and whether a constant prediction is the worst there can be.
    basis: Literal["values", "counts", "ranks", "pairs"] = "values"
    has_floor: bool = False
    limits: tuple[float, float] = (0, 1)
    # Whether small test sets make it read low, as they do R², which measures from each set's own mean.
    needs_pooling: bool = False
