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
        counts = np.zeros((self._of_row.max() + 1, labels.max() + 1))
        np.add.at(counts, (self._of_row, labels), 1)
        counts = counts[:, counts.any(axis=0)]
        self._holds = (counts > 0).astype(np.int64)
        self._shares = counts / counts.sum(axis=0)
        self._contents = [[(c, s) for c, s in enumerate(row) if s] for row in self._shares.tolist()]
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
        chosen: list[int] = []
        left = self.per_class.tolist()
        missing = set(range(len(left)))

        def take(group: int) -> None:
            if all(left[label] > 2 for label, _ in self._contents[group]):
                chosen.append(group)
                for label, _ in self._contents[group]:
                    left[label] -= 1
                    missing.discard(label)

        for group in own.tolist():
            take(group)
        for group in rng.permutation(len(self)).tolist() if missing else ():
            if any(label in missing for label, _ in self._contents[group]):
                take(group)
        return chosen

    def _place(self, sizes: Sequence[float], rng: Generator, *, cover: bool = False) -> Ints:
        """Each group's bin: the one that has had least, for its size, of the group's classes.

        Large groups tend to come first, so that small ones can even things out. Strict order of size would
        give the same split every time. With `cover`, sizes matter less than bringing a bin a class it lacks.
        """
        weights = self._holds if cover else self._shares
        order = np.argsort(-weights.sum(axis=1) * rng.random(len(self)))
        loads = [[0.0] * len(self.per_class) for _ in sizes]
        totals = [0.0] * len(sizes)
        placed = np.empty(len(self), np.int64)
        for group in order.tolist():
            contents = self._contents[group]
            costs = []
            for place, load in enumerate(loads):
                # Half the growth of sum(load^2 / size), which is least when loads are in proportion to sizes.
                growth = 0.0
                for label, share in contents:
                    growth += share * (load[label] + share / 2) - (cover and not load[label])
                costs.append((growth / sizes[place], totals[place], place))
            placed[group] = place = min(costs)[2]
            for label, share in contents:
                loads[place][label] += share
                totals[place] += share
        return placed
