"""The four methods as scikit-learn cross-validators."""

import warnings
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import type_of_target

from palladio_ray.arrays import Ints
from palladio_ray.errors import InputError
from palladio_ray.splits.columns import encode
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import TITLES, assign_folds

Seed = int | np.random.RandomState | np.random.Generator | None


class _Splitter(BaseCrossValidator):  # type: ignore[misc]
    _method: ClassVar[str]

    def __init__(self, n_splits: int = 5, *, random_state: Seed = None, n_repeats: int = 1) -> None:
        for name, value, least in (("n_splits", n_splits, 2), ("n_repeats", n_repeats, 1)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        self.n_splits, self.random_state, self.n_repeats = n_splits, random_state, n_repeats

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """The training and test rows of each fold, repeat by repeat."""
        labels = self._labels(y)
        check_consistent_length(X, labels, groups)
        if groups is not None:
            groups = np.unique(column_or_1d(groups), return_inverse=True)[1]
        space, seed = self._space(X), self._seed()
        for repeat in range(self.n_repeats):
            folds = assign_folds(
                self._method, labels, self.n_splits, seed, repeat, space=space, groups=groups
            )
            for fold in range(self.n_splits):
                yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def _space(self, X: Any) -> Space | None:
        return None

    def _labels(self, y: Any) -> Ints:
        title = TITLES[self._method]
        if y is None:
            raise InputError(f"{title} splits class by class. Pass the classes as y.")
        if (kind := type_of_target(y, input_name="y")) not in ("binary", "multiclass"):
            raise InputError(f"{title} splits class by class, but y is {kind}. Use scikit-learn's KFold.")
        classes, labels, counts = np.unique(column_or_1d(y), return_inverse=True, return_counts=True)
        if counts.min() < self.n_splits <= len(labels):
            warnings.warn(
                f"Class {str(classes[counts.argmin()])!r} has {counts.min()} samples, fewer than "
                f"n_splits={self.n_splits}, so some test sets lack it.",
                stacklevel=3,
            )
        return labels

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        state = check_random_state(self.random_state)
        return int(self.random_state if isinstance(self.random_state, Integral) else state.randint(2**31 - 1))


class _DistanceSplitter(_Splitter):
    def __init__(
        self,
        n_splits: int = 5,
        *,
        random_state: Seed = None,
        n_repeats: int = 1,
        distance: str = "heom",
        nominal: Sequence[int | str] = (),
    ) -> None:
        super().__init__(n_splits, random_state=random_state, n_repeats=n_repeats)
        self.distance, self.nominal = distance, nominal

    def _space(self, X: Any) -> Space:
        declared = [self.nominal] if isinstance(self.nominal, str | Integral) else self.nominal
        return Space(*encode(X, declared), self.distance)


class SCV(_Splitter):
    """Stratified cross-validation: each class is dealt to the folds at random.

    Fold sizes differ by at most one, in each class and overall. With `groups`, whole groups are dealt
    instead, as evenly as they allow. An integer `random_state` gives the same splits at every call.
    """

    _method = "scv"


class DBSCV(_DistanceSplitter):
    """Distribution-balanced SCV (Zeng and Martinez, 2000): a walk to ever the nearest sample deals the folds.

    `distance` is "heom" or "euclidean". Text, categorical and boolean columns are nominal, as are those that
    `nominal` gives by name or position. Other arguments are as for `SCV`.
    """

    _method = "dbscv"


class DOBSCV(_DistanceSplitter):
    """Distribution optimally balanced SCV (Moreno-Torres, Sáez and Herrera, 2012).

    A random sample and its nearest neighbours go one to each fold, and so on. Arguments are as for `DBSCV`.
    """

    _method = "dobscv"


class MSSCV(_DistanceSplitter):
    """Maximally shifted SCV: `DBSCV` with the farthest sample. A deliberately bad baseline."""

    _method = "msscv"
