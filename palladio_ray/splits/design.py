"""A session's outer and inner splits."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.splits.grouped import Groups
from palladio_ray.splits.methods import DISTANCE_METHODS, can_split, draw_folds
from palladio_ray.splits.stratified import held_out_counts, shuffle_round

if TYPE_CHECKING:
    from palladio_ray.splits.distance import Space

_CHOOSE_CLASSES = "Leave such classes out with data.drop_classes, or name those to keep in data.classes"
_NO_SUBJECTS = 'If these groups are not subjects, set data.groups to the column that is, or to "none"'


class Design:
    """Draws the splits that the settings ask for, having checked that the data set can bear them.

    Every class is in every training set, outer and inner. `labels` and `X` are arguments because the null
    experiments permute one or the other.
    """

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._dataset = dataset
        self._outer, self._inner = settings.experiments, settings.cv
        per_round = 1 / self._outer.test_size
        self._shuffles = self._outer.method == "shuffle"
        self.round_size = math.floor(per_round + 1e-9) if self._shuffles else max(2, round(per_round))
        self._own_space: Space | None = None
        self._check_methods()
        self._subjects = np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups
        least = max(self.round_size, math.ceil(self._inner.folds / (1 - self._outer.test_size) - 1e-9))
        barely = dataset.outcome.check_enough(self._subjects, least)
        labels = self._usable(dataset.outcome.labels)
        self.warnings = self._check_sizes(np.bincount(labels, minlength=len(dataset.outcome.classes)))
        if dataset.groups is not None:
            self.warnings = self._check_groups(dataset.groups, labels)
        self.warnings += barely

    def outer(self, labels: Ints, rng: Generator, X: Floats | None = None) -> list[Ints]:
        """One round of splits: each one's test rows, ascending."""
        groups, method, n_splits = self._dataset.groups, self._outer.method, self.round_size
        labels = self._usable(labels)
        if self._shuffles and groups is not None:
            return Groups(groups, labels).shuffle_round(self._outer.test_size, n_splits, rng)
        if self._shuffles:
            return shuffle_round(labels, self._outer.test_size, n_splits, rng)
        folds = draw_folds(method, labels, n_splits, rng, groups=groups, keep=2, space=self._space(method, X))
        # The first folds are the larger ones, and a round that is cut short must not favour them.
        return [(folds == fold).nonzero()[0] for fold in rng.permutation(n_splits).tolist()]

    def inner(self, rows: Ints, labels: Ints, rng: Generator, X: Floats | None = None) -> Ints:
        """The inner fold of each of `rows`, which have these `labels`. No other row has any influence.

        No fold is empty: where there are fewer groups than `cv.folds`, there are fewer folds. There are
        more in the rare case that the groups could not otherwise leave every class in training.
        """
        groups, method, n_folds = self._dataset.groups, self._inner.method, self._inner.folds
        labels = self._usable(labels, rows)
        if groups is None:
            return draw_folds(method, labels, n_folds, rng, space=self._space(method, X), rows=rows)
        n_groups = np.count_nonzero(np.bincount(groups[rows]))
        for number in range(n_folds, n_groups):
            with suppress(InputError):
                return draw_folds(method, labels, number, rng, groups=groups[rows])
        return draw_folds(method, labels, int(n_groups), rng, groups=groups[rows])

    def _usable(self, labels: Ints, rows: Ints | slice = slice(None)) -> Ints:
        return self._dataset.outcome.kept_apart(labels, self._subjects[rows])

    def _space(self, method: str, X: Floats | None = None) -> "Space | None":
        if method not in DISTANCE_METHODS:
            return None
        from palladio_ray.splits.distance import Space

        if X is not None and X is not self._dataset.X:
            return Space.of(self._dataset, self._outer.distance, X)
        if self._own_space is None:
            self._own_space = Space.of(self._dataset, self._outer.distance)
        return self._own_space

    def _check_methods(self) -> None:
        for key, method in (("experiments.method", self._outer.method), ("cv.method", self._inner.method)):
            if method not in DISTANCE_METHODS:
                continue
            if self._dataset.groups is not None:
                raise InputError(
                    f"{key} = {method!r} cannot be used with data.groups: it deals single samples, and would "
                    f"put a group on both sides of a split. Set {key} to 'scv', or if the samples are "
                    'independent, data.groups to "none".'
                )
            if not can_split(method, outcome := self._dataset.outcome):
                raise InputError(
                    f"{key} = {method!r} works class by class, and {self._dataset.target!r} is a "
                    f"{outcome.task} outcome. Set {key} to 'scv'."
                )
            self._space(method)  # refuses values that the distance cannot measure

    def _check_sizes(self, counts: Ints) -> tuple[str, ...]:
        """Refuse too few samples, and return the warnings about barely enough."""
        n, n_folds = int(counts.sum()), self._inner.folds
        if self._shuffles:
            held = held_out_counts(counts, self._outer.test_size)
            fewest_tested, most_tested, least = int(held.sum()), int(held.sum()), 3
        else:
            held = -(-counts // self.round_size)
            fewest_tested, most_tested = n // self.round_size, -(-n // self.round_size)
            least = 4 if self.round_size == 2 else self.round_size
        outcome = self._dataset.outcome
        if fewest_tested < outcome.least_tested:
            raise InputError(
                f"experiments.test_size = {self._outer.test_size:g} tests fewer than {outcome.least_tested} "
                f"of the {n} samples at a time, and a {outcome.task} cannot be scored on that. Raise it."
            )
        counts, held = counts[: len(outcome.classes)], held[: len(outcome.classes)]
        if (counts < least).any():
            other = "" if self._shuffles else ", or make fewer folds by raising experiments.test_size"
            raise InputError(
                f"Each class needs at least {least} samples, to be in every test set and every inner "
                f"training set, but {self._named(counts, counts < least)}. {_CHOOSE_CLASSES}{other}."
            )
        if self._dataset.groups is None and n - most_tested < n_folds:
            raise InputError(
                f"A training set has {n - most_tested} of the {n} samples, too few for {n_folds} inner "
                "folds. Lower cv.folds or experiments.test_size."
            )
        if (scarce := counts - held < n_folds).any():
            return (
                f"In a training set {self._named(counts - held, scarce)} samples, fewer than the {n_folds} "
                "inner folds, so some of those folds validate without the class. Consider a lower cv.folds.",
            )
        return ()

    def _check_groups(self, codes: Ints, labels: Ints) -> tuple[str, ...]:
        """Refuse too few groups, and return the warnings that a trial round gives cause for."""
        groups = Groups(codes, labels)
        least = 4 if self.round_size == 2 and not self._shuffles else 3
        if len(groups) < least:
            raise InputError(
                f"data.groups gives {len(groups)} groups, and these splits need {least}: some to test, and "
                f"two to choose the model's parameters with. {_NO_SUBJECTS}."
            )
        if (rare := groups.per_class < least).any():
            raise InputError(
                f"Each class must occur in at least {least} groups, to be tested and to be in every inner "
                f"training set, but {self._named(groups.per_class, rare)}. {_CHOOSE_CLASSES}. "
                f"{_NO_SUBJECTS}."
            )
        if len(groups) < self.round_size and not self._shuffles:
            raise InputError(
                f"{len(groups)} groups cannot fill {self.round_size} folds. Raise experiments.test_size, "
                "or set experiments.method to 'shuffle'."
            )
        rng = np.random.default_rng(0)
        tests = self.outer(labels, rng)
        trains = [np.delete(np.arange(len(labels)), test) for test in tests]
        n_folds = min(self.inner(train, labels[train], rng).max() + 1 for train in trains)
        warnings = []
        if n_folds < self._inner.folds:
            warnings.append(
                f"A training set can have as few as {n_folds} groups, and then has that many inner folds, "
                f"not cv.folds = {self._inner.folds}."
            )
        if any(len(np.unique(labels[test])) < len(groups.per_class) for test in tests):
            warnings.append("Some test sets lack a class, because the groups cannot be divided more evenly.")
        return tuple(warnings)

    def _named(self, counts: Ints, chosen: Mask) -> str:
        named = [f"{self._dataset.outcome.classes[c]!r} has {counts[c]}" for c in np.flatnonzero(chosen)]
        return ", ".join(named[:10]) + (f" (and {len(named) - 10:,} more classes)" if named[10:] else "")
