"""Many test sets at once, as every metric takes them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palladio_ray.arrays import Floats, Ints, Values


@dataclass(frozen=True)
class TestSets:
    """Cases of several test sets, end to end; `sizes` says how many each set has.

    Classes are codes, and 1 is the positive one of two. `scores` has a row for each case, and a column for
    each class, or the positive class's alone.
    """

    __test__ = False

    sizes: Ints
    actual: Values
    predicted: Values
    scores: Floats
    n_classes: int

    @cached_property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def confusion(self) -> Floats:
        """Counts by set, actual class and predicted class."""
        k = self.n_classes
        cells = ((self.owner * k + self.actual) * k + self.predicted).astype(np.int64)
        return np.bincount(cells, minlength=len(self.sizes) * k * k).reshape(-1, k, k).astype(np.float64)

    @property
    def hits(self) -> Floats:
        return self.confusion.diagonal(axis1=1, axis2=2)

    def mean(self, values: Values) -> Floats:
        return ratio(np.bincount(self.owner, values, len(self.sizes)), self.sizes)


def ratio(top: Values, bottom: Values, otherwise: float = np.nan) -> Floats:
    result: Floats = np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)
    return result
