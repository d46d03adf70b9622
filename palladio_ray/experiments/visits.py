"""Shuffles within a subject whose samples differ in outcome: a tumour and its normal, or several visits."""

import math
from collections import Counter

import numpy as np

from palladio_ray.arrays import Floats, Ints, Values, codes_of

# Swapping nine controls for one case would make a study more balanced than the real one, and easier to beat.
MOST_UNEVEN = 2


class Visits:
    """A visit is a subject's samples that have one outcome and stratum. It moves as a whole.

    Two measurements of one tumour are alike for reasons of their own, and a shuffle that parted them would
    understate chance. Only where a subject's visits differ much in size is each sample its own visit.
    """

    def __init__(self, subject: Ints, strata: Ints, y: Values) -> None:
        visit = codes_of(subject, strata, y)
        sizes, (least, most) = np.bincount(visit)[visit], np.full((2, len(y)), [[len(y)], [0]])
        cell = codes_of(subject, strata)
        np.minimum.at(least, cell, sizes)
        np.maximum.at(most, cell, sizes)
        alone = (most > MOST_UNEVEN * least)[cell]
        self._of_row = codes_of(visit, np.arange(len(y)) * alone)
        self.sizes = np.bincount(self._of_row)
        self._starts, order = self.sizes.cumsum() - self.sizes, np.argsort(self._of_row, kind="stable")
        self.first_rows = order[self._starts]
        self._place = np.argsort(order) - self._starts[self._of_row]
        self._cell = cell[self.first_rows]  # ascending: the visits that may trade within a subject

    def draw(self, donors: Ints, rng: np.random.Generator) -> Ints:
        """Each row's source, where each visit takes any one of its donor's subject."""
        donor = np.lexsort((rng.random(len(self._cell)), self._cell))[donors][self._of_row]
        rows = np.lexsort((rng.random(len(self._of_row)), self._of_row))
        source: Ints = rows[self._starts[donor] + self._place % self.sizes[donor]]
        return source

    def in_order(self, values: Values) -> Values:
        """Each visit's value, sorted within the subjects, so that it does not depend on a draw."""
        own = values[self.first_rows]
        ordered: Values = own[np.lexsort((codes_of(own), self._cell))]
        return ordered

    def log_arrangements(self, values: Values) -> float:
        alike = Counter(codes_of(self._cell, values[self.first_rows]).tolist()).values()
        return sum(map(math.lgamma, np.bincount(self._cell) + 1)) - sum(math.lgamma(n + 1) for n in alike)

    def expected(self, columns: Floats) -> Floats:
        """For each visit, the mean over those that it may trade with in its subject."""
        sums = np.zeros((self._cell.max() + 1, columns.shape[1]))
        np.add.at(sums, self._cell, columns[self.first_rows])
        mean: Floats = (sums / np.bincount(self._cell)[:, None])[self._cell]
        return mean

    def by_row(self, values: Floats) -> Floats:
        return values[self._of_row]
