"""The four methods by name: for sessions, estimators, splitters and the partition command alike."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from palladio_ray.arrays import Ints
from palladio_ray.errors import InputError
from palladio_ray.outcomes import Outcome
from palladio_ray.splits.grouped import Groups
from palladio_ray.splits.stratified import deal, shuffled_by_class

if TYPE_CHECKING:
    from palladio_ray.splits.distance import Space

TITLES = {"scv": "SCV", "dbscv": "DB-SCV", "dobscv": "DOB-SCV", "msscv": "MS-SCV"}
DISTANCE_METHODS = ("dbscv", "dobscv", "msscv")


def draw_folds(
    method: str,
    labels: Ints,
    n_folds: int,
    rng: Generator,
    *,
    groups: Ints | None = None,
    keep: int = 1,
    space: "Space | None" = None,
    rows: Ints | None = None,
) -> Ints:
    """Each sample's fold. `keep` groups of each class stay outside any one fold.

    The methods that go by distance need the `space`, and the samples' `rows` in it unless they are all of it.
    """
    if groups is not None:
        return Groups(groups, labels).folds(n_folds, rng, keep=keep)
    if method not in DISTANCE_METHODS:
        return deal(shuffled_by_class(labels, rng), n_folds)
    assert space is not None
    return space.folds(method, labels, n_folds, rng, rows)


def assign_folds(
    method: str,
    labels: Ints,
    n_folds: int,
    seed: int,
    repeat: int,
    *,
    space: "Space | None" = None,
    groups: Ints | None = None,
) -> Ints:
    """Each sample's fold in one repeat, whatever other repeats there are."""
    check_folds(method, len(labels), n_folds, groups)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(repeat,)))
    # Classes are numbered as they appear, so that renaming them changes nothing.
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return draw_folds(method, first.argsort().argsort()[codes], n_folds, rng, groups=groups, space=space)


def can_split(method: str, outcome: Outcome) -> bool:
    """The methods that go by distance work class by class."""
    return method not in DISTANCE_METHODS or bool(outcome.classes)


def check_folds(method: str, n_samples: int, n_folds: int, groups: Ints | None) -> None:
    if groups is not None and method in DISTANCE_METHODS:
        raise InputError(
            f"{TITLES[method]} cannot be used with groups: it deals single samples, and would put a group on "
            "both sides of a split. Use SCV, which keeps groups whole."
        )
    n, unit = (n_samples, "samples") if groups is None else (len(np.unique(groups)), "groups")
    if n < n_folds:
        raise InputError(f"{n:,} {unit} cannot fill {n_folds:,} folds. Ask for fewer folds.")
