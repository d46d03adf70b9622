"""What is worth knowing about a data set before hours are spent on it.

Each check first rules out most features or samples on a small part of the matrix.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values
from palladio_ray.data.inference.names import OUTCOME_WORDS
from palladio_ray.data.tables.table import has_fraction
from palladio_ray.dataset import Dataset
from palladio_ray.errors import examples

_PROBE = 12
_BLOCK_CELLS = 2**20


def count_missing(dataset: Dataset) -> int:
    """The features' missing values. A nominal one counts once, however many columns encode it."""
    first = np.flatnonzero(np.diff(dataset.features.owner, prepend=-1))
    blocks = np.array_split(dataset.X, dataset.X.size // _BLOCK_CELLS + 1)
    return sum(int(np.isnan(block).sum(axis=0)[first].sum()) for block in blocks if np.isnan(block).any())


def remarks(dataset: Dataset) -> Iterator[str]:
    X, names = dataset.X[:, dataset.columns.features], dataset.features.names
    low, high = _ranges(X, np.arange(min(len(X), _PROBE)), np.arange(X.shape[1]))
    flat = np.flatnonzero(~(low < high))
    low, high = _ranges(X, np.arange(len(X)), flat)
    for columns, what in ((flat[np.isnan(low)], "no value at all"), (flat[low == high], "one value only")):
        if found := sorted(set(dataset.features.owner[columns].tolist())):
            yield f"{len(found):,} feature(s) have {what}: {examples(names[index] for index in found)}."
    if empty := [dataset.samples[row] for row in np.flatnonzero(np.isnan(X[:, 0])) if np.isnan(X[row]).all()]:
        yield f"{len(empty):,} sample(s) have no value at all: {examples(empty)}."
    if suspects := _named_like_outcome(names, dataset.target):
        yield (
            f"{len(suspects):,} feature(s) are named like an outcome: {examples(suspects)}. "
            "If they are further outcomes, leave them out with data.ignore."
        )
    if nominal := dataset.features.levels:
        yield f"{len(nominal):,} feature(s) are nominal: {examples(nominal, 8)}."
    if dataset.outcome.classes and (telling := list(_nested_in_classes(dataset))):
        yield (
            f"Each value of {examples(telling)} occurs in one class only, or nearly. "
            "If it was derived from the outcome, leave it out with data.ignore."
        )


def copies_of_outcome(dataset: Dataset, *, ranked: bool) -> Ints:
    """The variables that are the outcome in another coding, counting features and then covariates."""
    quantities, everything = dataset.outcome.quantities, np.arange(dataset.X.shape[1])
    finders = [partial(_constant_within, dataset.outcome.labels)] * bool(dataset.outcome.labels.any())
    finders += [partial(_linear_in, own) for own in quantities]
    copies = [_ranked_like_outcome(dataset.X, own) for own in quantities if ranked]
    for find in finders:
        columns = everything[find(dataset.X, everything, _PROBE)]
        copies.append(columns[find(dataset.X, columns, len(dataset.X))])
    columns = np.unique(np.concatenate(copies))
    owner = dataset.columns.variable
    # All of a nominal variable's columns must follow the outcome, or it only marks out one class.
    found, counts = np.unique(owner[columns], return_counts=True)
    return found.compress(counts >= np.bincount(owner, dataset.variables.nominal)[found])


def could_be_chance(dataset: Dataset) -> bool:
    """Whether so few samples would let one of so many features match their outcome once in 100 studies."""
    counts = np.unique(dataset.y, axis=0, return_counts=True)[1]
    log_arrangements = math.lgamma(len(dataset.y) + 1) - sum(math.lgamma(count + 1) for count in counts)
    return log_arrangements < math.log(200 * dataset.X.shape[1])


def mostly_markers(dataset: Dataset) -> bool:
    """Whether most numeric features have few values, as mutations and genotypes do."""
    columns = np.flatnonzero(~dataset.features.nominal)
    some = dataset.X[:, columns[:: len(columns) // 100 + 1]].T
    few = sum(len(set(own[~np.isnan(own)].tolist())) <= 3 for own in some)
    return few >= 10 and 2 * few > len(some)


def unnamed_ids(dataset: Dataset) -> Iterator[str]:
    """For a file without ids: a first feature that may be just that."""
    first, second = dataset.X[:, 0], dataset.X[:, min(1, dataset.X.shape[1] - 1)]
    distinct = [len(set(own.tolist())) == len(own) and not has_fraction(own) for own in (first, second)]
    if distinct == [True, False] and len(first) > 5:
        yield (
            f"The feature {dataset.features.names[0]!r} has another whole number for each sample. "
            "If these are ids, name it in data.id_column."
        )


def _named_like_outcome(names: Sequence[str], target: str) -> list[str]:
    """Such as os_status and label2. Most sets of names are cleared by one search through them all."""
    text = "\n".join(names).lower()
    words = [word for word in (*OUTCOME_WORDS, target.lower()) if len(word) > 1 and word in text]
    like = re.compile(rf"(?<![a-z0-9])({'|'.join(map(re.escape, words))})s?\d*(?![a-z0-9])")
    return [name for name in names if like.search(name.lower())] if words else []


def _ranges(X: Floats, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
    low, high = np.full((2, len(columns)), np.nan)
    for part in np.array_split(rows, min(len(rows), len(rows) * len(columns) // _BLOCK_CELLS + 1)):
        block = X[part] if len(columns) == X.shape[1] else X[np.ix_(part, columns)]
        low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
    return low, high


def _constant_within(labels: Ints, X: Floats, columns: Ints, most: int) -> Mask:
    members = (np.flatnonzero(labels == code)[:most] for code in range(labels.max() + 1))
    constant, (least, greatest) = np.ones(len(columns), bool), np.full((2, len(columns)), np.nan)
    for rows in members:
        low, high = _ranges(X, rows, columns)
        constant &= low == high
        least, greatest = np.fmin(least, low), np.fmax(greatest, low)
    return _mostly_present(X, columns, constant & (least < greatest))


def _linear_in(quantity: Floats, X: Floats, columns: Ints, most: int) -> Mask:
    rows = np.argsort(quantity)[np.unique(np.linspace(0, len(quantity) - 1, most).astype(int))]
    some = X[np.ix_(rows, columns)]
    present = ~np.isnan(some)
    with np.errstate(all="ignore"):
        pair = [np.where(present, values, 0) for values in (some, quantity[rows, None])]
        x, y = (np.where(present, values - values.sum(axis=0) / present.sum(axis=0), 0) for values in pair)
        r_squared = (x * y).sum(axis=0) ** 2 / (x * x).sum(axis=0) / (y * y).sum(axis=0)
    return _mostly_present(X, columns, r_squared > 1 - 1e-6)


def _ranked_like_outcome(X: Floats, y: Values) -> Ints:
    """The columns that rise, or fall, whenever the outcome rises, as its logarithm does."""
    rows = np.unique(y, return_index=True)[1]
    columns = np.arange(X.shape[1] if len(rows) >= _PROBE else 0)
    for some in (rows[:_PROBE], rows):
        values = X[np.ix_(some, columns)]
        columns = columns[(values[1:] > values[:-1]).all(axis=0) | (values[1:] < values[:-1]).all(axis=0)]
    return columns


def _mostly_present(X: Floats, columns: Ints, found: Mask) -> Mask:
    """A feature measured in a few samples follows any outcome."""
    found[found] = np.isnan(X[:, columns[found]]).mean(axis=0) < 0.25
    return found


def _nested_in_classes(dataset: Dataset) -> Iterator[str]:
    """The nominal features that leave at most a tenth of the errors made by guessing the commonest class."""
    features = dataset.features
    columns = np.flatnonzero(features.nominal)
    classes = range(len(dataset.outcome.classes))
    counts = np.array([(dataset.X[np.ix_(dataset.y == code, columns)] == 1).sum(axis=0) for code in classes])
    errors = np.bincount(
        features.owner[columns], counts.sum(axis=0) - counts.max(axis=0), len(features.names)
    )
    allowed = (len(dataset.y) - max(dataset.outcome.class_counts.values())) / 10
    for index, name in enumerate(features.names if features.levels else ()):
        if errors[index] <= allowed and 1 < len(features.levels.get(name, ())) <= len(dataset.y) / 5:
            yield name
