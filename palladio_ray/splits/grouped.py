"""Splits that keep each group on one side, stratified as far as the groups allow.

Finding the best such split is a packing problem. Groups are placed greedily in a random order, and a
placement that leaves a class out of a fold is tried again.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Ints
from palladio_ray.errors import InputError

_ATTEMPTS_TO_COVER = 40
_ATTEMPTS_TO_TRAIN = 500


class Groups:
    """The groups of some rows, and the classes that each of them holds."""

    def __init__(self, groups: Ints, labels: Ints) -> None:
        self._of_row: Ints = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
        shape = self._of_row.max() + 1, labels.max() + 1
        counts = np.bincount(self._of_row * shape[1] + labels, minlength=shape[0] * shape[1]).reshape(shape)
        counts = counts[:, counts.any(axis=0)]
        self._holds = (counts > 0).astype(np.int64)
        self._shares = np.ascontiguousarray(counts / counts.sum(axis=0))
        self.per_class: Ints = self._holds.sum(axis=0)

    def __len__(self) -> int:
        return len(self._holds)

    def folds(self, n_folds: int, rng: Generator, *, keep: int) -> Ints:
        """Each row's fold, such that `keep` groups of every class that has more are outside any one fold."""
        best, most_covered = None, 0
        coverable = np.minimum(self.per_class, n_folds).sum()
        needed = np.minimum(keep, self.per_class - 1)
        for attempt in range(1, _ATTEMPTS_TO_TRAIN + 1):
            placed = self._place([1.0] * n_folds, rng, cover=attempt > 1)
            inside = (placed == np.arange(n_folds)[:, None]) @ self._holds
            covered = int(np.count_nonzero(inside))
            if covered > most_covered and (self.per_class - inside >= needed).all():
                best, most_covered = placed, covered
            if best is not None and (most_covered == coverable or attempt >= _ATTEMPTS_TO_COVER):
                return best[self._of_row]
        raise InputError(
            f"These groups cannot form {n_folds} folds that leave every class in every training set. "
            "Use more folds (in a session, a smaller experiments.test_size), "
            "or leave out rare classes with data.drop_classes."
        )

    def shuffle_round(self, test_size: float, n_splits: int, rng: Generator) -> list[Ints]:
        """Test sets that share a group only where one of them would otherwise lack a class."""
        unused = 1 - n_splits * test_size
        placed = self._place([test_size] * n_splits + [unused] * (unused > 1e-9), rng)
        tests = []
        for split in rng.permutation(n_splits):
            own = rng.permutation(np.flatnonzero(placed == split))
            tested = self._test_set(own, rng)
            for _ in range(_ATTEMPTS_TO_COVER):
                if self._holds[tested].any(axis=0).all():
                    break
                other = self._test_set(own[:0], rng)
                tested = max(tested, other, key=lambda chosen: self._holds[chosen].any(axis=0).sum())
            tests.append(np.flatnonzero(np.isin(self._of_row, tested, kind="table")))
        return tests

    def _test_set(self, own: Ints, rng: Generator) -> list[int]:
        """`own` groups, then any that bring a missing class, while two of each class stay for training."""
        chosen: list[int]
        left = self.per_class - self._holds[own].sum(axis=0)
        if (left >= 2).all():  # as it nearly always is: none of them has to be passed over
            chosen, waiting = own.tolist(), own[:0]
        else:
            chosen, waiting, left = [], own, self.per_class.copy()

        def take(group: int) -> None:
            if (left[self._holds[group] > 0] > 2).all():
                chosen.append(group)
                left[:] -= self._holds[group]

        for group in waiting.tolist():
            take(group)
        if (missing := left == self.per_class).any():
            order = rng.permutation(len(self))
            for group in order[self._holds[order] @ missing > 0].tolist():
                if self._holds[group] @ missing:
                    take(group)
                    if not (missing := left == self.per_class).any():
                        break
        return chosen

    def _place(self, sizes: Sequence[float], rng: Generator, *, cover: bool = False) -> Ints:
        """Each group's bin: the one that has had least, for its size, of the group's classes.

        Large groups tend to come first, so that small ones can even things out. Strict order of size would
        give the same split every time. With `cover`, sizes matter less than bringing a bin a class it lacks.
        """
        from palladio_ray.splits.placement import place

        weights = self._holds if cover else self._shares
        order = np.argsort(-weights.sum(axis=1) * rng.random(len(self)))
        loads, placed = np.zeros((len(sizes), len(self.per_class) + 1)), np.empty(len(self), np.int64)
        place(self._shares, order, np.array(sizes), cover, loads, placed)
        return placed
