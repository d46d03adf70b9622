"""The four methods by name, as the splitters and the partition command run them."""

from typing import TYPE_CHECKING

import numpy as np

from palladio_ray.arrays import Ints, Values
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.splits.grouped import Groups
from palladio_ray.splits.stratified import deal, shuffled_by_class

if TYPE_CHECKING:
    from palladio_ray.splits.distance import Space

TITLES = {"scv": "SCV", "dbscv": "DB-SCV", "dobscv": "DOB-SCV", "msscv": "MS-SCV"}
DISTANCE_METHODS = ("dbscv", "dobscv", "msscv")


def labels_of(dataset: Dataset, y: Values) -> Ints:
    """What to stratify by. Regression is split as if it had one class."""
    return np.zeros(len(y), np.int64) if dataset.task == "regression" else np.asarray(y, np.int64)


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
    """Each sample's fold in one repeat, whatever other repeats there are. Only SCV needs no `space`."""
    check_folds(method, len(labels), n_folds, groups)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(repeat,)))
    # Classes are numbered as they appear, so that renaming them changes nothing.
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    labels = first.argsort().argsort()[codes]
    if groups is not None:
        return Groups(groups, labels).folds(n_folds, rng, keep=1)
    if method == "scv":
        return deal(shuffled_by_class(labels, rng), n_folds)
    assert space is not None
    return space.folds(method, labels, n_folds, rng)


def check_folds(method: str, n_samples: int, n_folds: int, groups: Ints | None) -> None:
    if groups is not None and method in DISTANCE_METHODS:
        raise InputError(
            f"{TITLES[method]} cannot be used with groups: it deals single samples, and would put a group on "
            "both sides of a split. Use SCV, which keeps groups whole."
        )
    n, unit = (n_samples, "samples") if groups is None else (len(np.unique(groups)), "groups")
    if n < n_folds:
        raise InputError(f"{n:,} {unit} cannot fill {n_folds:,} folds. Ask for fewer folds.")
