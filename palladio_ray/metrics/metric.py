"""A metric gives a score for each of many test sets, NaN where it is undefined."""

from collections.abc import Callable
from dataclasses import dataclass

from palladio_ray.arrays import Floats
from palladio_ray.metrics.sets import TestSets


@dataclass(frozen=True)
class Metric:
    label: str
    compute: Callable[[TestSets], Floats]
    larger_is_better: bool = True
