"""Units of rows that may trade places with each other, in memory that grows with the rows alone."""

import numpy as np

from palladio_ray.arrays import Floats, Ints


class Pool:
    """`members` holds each unit's rows in turn. A unit takes as many of another's as it needs, cyclically."""

    def __init__(self, members: Ints, sizes: Ints) -> None:
        self.members, self._sizes, self._starts = members, sizes, sizes.cumsum() - sizes
        self._unit = np.arange(len(sizes)).repeat(sizes)
        self._place = np.arange(len(members)) - self._starts[self._unit]

    @classmethod
    def of(cls, rows: Ints, starts: Ints, sizes: Ints) -> "Pool":
        """Of some stretches of `rows`."""
        return cls(rows[np.arange(sizes.sum()) + (starts + sizes - sizes.cumsum()).repeat(sizes)], sizes)

    @property
    def heads(self) -> Ints:
        """By unit, as many of its rows as all have. Sizes differ only where a unit has one outcome."""
        least = self._sizes.min(initial=len(self.members))
        heads: Ints = self.members[self._starts[:, None] + np.arange(least)]
        return heads

    def draw(self, rng: np.random.Generator) -> Ints:
        """The row that each member takes."""
        donor = rng.permutation(len(self._sizes))[self._unit]
        taken: Ints = self.members[self._starts[donor] + self._place % self._sizes[donor]]
        return taken

    def expected(self, columns: Floats) -> Floats:
        """For each member, the mean of what it takes, over all draws."""
        places = np.arange(self._sizes.max(initial=0))
        sums = np.zeros((len(places), columns.shape[1]))
        for size in np.unique(self._sizes):
            rows = self.members[self._starts[self._sizes == size, None] + places[:size]]
            sums += columns[rows].sum(axis=0)[places % size]
        mean: Floats = sums[self._place] / max(len(self._sizes), 1)
        return mean
