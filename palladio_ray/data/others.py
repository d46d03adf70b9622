"""The unused columns about the samples, and how strongly each goes with the outcome."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints, Values, normalised
from palladio_ray.data.inference.names import is_id_name
from palladio_ray.data.joined import Joined
from palladio_ray.data.measured import Block
from palladio_ray.data.tables.samples import Column
from palladio_ray.dataset import Dataset

LEVEL = 0.05  # for all the columns together
_MOST_COLUMNS = 1000
_MOST_IN_DATA = 100  # more columns left out of a data file are measurements, not facts about the samples
_MOST_LEVELS = 100
_FEWEST_SAMPLES = 6
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T].*)?")  # which sort as text


def unused_columns(
    joined: Joined, blocks: Sequence[Block], target: Column, used: Collection[str]
) -> dict[str, Values]:
    """By name: numbers with NaN where missing, or codes of categories with -1."""
    found: dict[str, Values] = {}
    for column in _candidates(joined, blocks):
        taken = column.name in used or column.name == target.name or column.name in found
        ids = column.position == column.samples.id_column or is_id_name(column.name)
        if not (taken or ids) and (values := _values(column)) is not None:
            found[column.name] = values
    return found


def _candidates(joined: Joined, blocks: Sequence[Block]) -> Iterator[Column]:
    for samples in filter(None, [joined.labels, *joined.others]):
        yield from (Column(samples, position) for position in range(min(len(samples.names), _MOST_COLUMNS)))
    for block in blocks:
        if len(block.data.names) - len(block.positions) <= _MOST_IN_DATA:
            samples = joined.blocks.get(block.name, joined.data)
            left = np.delete(np.arange(len(samples.names)), block.positions)
            yield from (Column(samples, position) for position in left.tolist())


def _values(column: Column) -> Values | None:
    """None for ids and free text. A few words among many numbers, such as ">90", count as missing."""
    numbers = column.values()
    if column.declared != "nominal" and 4 * column.n_words < np.isfinite(numbers).sum():
        return np.where(np.isfinite(numbers), numbers, np.nan)
    codes, levels = column.categories([])
    if levels and all(map(_DATE.fullmatch, levels)):
        return np.where(codes < 0, np.nan, codes)
    return codes if len(levels) <= min(np.count_nonzero(codes >= 0) / 2, _MOST_LEVELS) else None


def associations(dataset: Dataset) -> list[dict[str, Any]]:
    """The summary's `other_columns`, without the constant ones: the linked first, and then the strongest."""
    outcome = dataset.outcome.columns
    found = {
        name: own
        for name, values in dataset.others.items()
        if (own := _measured(values, outcome, dataset.groups))
    }
    rows: list[dict[str, Any]] = [
        {"name": name, "n_samples": n, "strength": strength, "p_value": p, "linked": p * len(found) <= LEVEL}
        for name, (n, strength, p) in found.items()
    ]
    return sorted(rows, key=lambda row: (not row["linked"], -row["strength"], row["p_value"]))


def _measured(values: Values, outcome: Floats, groups: Ints | None) -> tuple[int, float, float] | None:
    """The number of samples, the strength and the p-value, from Pillai's trace V.

    V is the sum of the squared canonical correlations of a and b independent columns. By chance, (n - 1) V
    is about chi-squared on a b degrees of freedom. The strength is the root of its share of the way from
    there to its maximum, min(a, b): Cramér's V for two sets of categories, and else a multiple correlation.
    """
    from scipy.special import chdtrc

    nominal = values.dtype.kind == "i"
    known = values >= 0 if nominal else ~np.isnan(values)
    levels, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if known.sum() < _FEWEST_SAMPLES or len(levels) < 2:
        return None
    if nominal or len(levels) == 2:
        column = np.eye(len(levels))[codes]
    else:  # ranks, which no outlier rules, and their squares, which find a U-shape
        rank = (np.cumsum(counts) - counts / 2)[codes] / len(codes) - 0.5
        column = np.column_stack([rank, rank**2])
    sides = [column, outcome[known]]
    ours, theirs = map(_basis, sides if groups is None else _by_subject(sides, groups[known]))
    freedom, most, n = ours.shape[1] * theirs.shape[1], min(ours.shape[1], theirs.shape[1]), len(ours)
    if not freedom or (chance := freedom / (n - 1)) >= most:
        return len(codes), 0.0, 1.0
    trace = float(((ours.T @ theirs) ** 2).sum())
    strength = np.clip((trace - chance) / (most - chance), 0, 1) ** 0.5
    return len(codes), float(strength), float(chdtrc(freedom, (n - 1) * trace))


def _by_subject(sides: list[Floats], groups: Ints) -> list[Floats]:
    """Each subject's means, where either side is the same for all its samples: they are then one case."""
    _, first, owner, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    if not any((side == side[first][owner]).all() for side in sides):
        return sides
    return [
        np.column_stack([np.bincount(owner, column) / sizes for column in side.T]).round(12) for side in sides
    ]


def _basis(columns: Floats) -> Floats:
    """Orthonormal, for the centred columns."""
    vectors, lengths, _ = np.linalg.svd(normalised(columns), full_matrices=False)
    basis: Floats = vectors[:, lengths > 1e-8]
    return basis
