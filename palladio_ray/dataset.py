"""A study in memory: what every reader produces, and every experiment reads."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values
from palladio_ray.outcomes import Outcome

T = TypeVar("T")


@dataclass(frozen=True)
class Variables:
    """The user's named variables, and the matrix columns that encode them, in order.

    A numeric variable is one column. A nominal one is a column of 0 and 1 for each of its levels, all NaN
    where the value is missing. A numeric one with `knots` is a quadratic spline: its value, and then a
    squared distance for each stretch between two knots. Beyond the outer knots it goes on in a straight line.
    """

    names: tuple[str, ...] = ()
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # nominal variables only
    blocks: dict[str, int] = field(default_factory=dict)  # how many of `names` each has, if there are several
    labels: dict[str, str] = field(default_factory=dict)  # what a reader calls a name, where that differs
    knots: dict[str, tuple[float, ...]] = field(default_factory=dict)  # covariates only

    @cached_property
    def owner(self) -> Ints:
        """For each column, the position in `names` of the variable that it encodes."""
        positions = np.arange(len(self.names))
        if not (self.levels or self.knots):
            return positions
        widths = self.levels | self.knots
        return np.repeat(positions, [len(widths.get(name, ("",))) for name in self.names])

    @cached_property
    def nominal(self) -> Mask:
        """For each column, whether it is the indicator of a level."""
        return np.array([name in self.levels for name in self.names], dtype=bool)[self.owner]

    @cached_property
    def block(self) -> Ints:
        """For each of `names`, the position of its block."""
        return np.repeat(np.arange(len(self.blocks) or 1), list(self.blocks.values()) or len(self.names))

    @cached_property
    def block_columns(self) -> dict[str, slice]:
        """Each block's columns, if there are several blocks."""
        edges = self.first_columns(np.cumsum([0, *self.blocks.values()])).tolist()
        return {name: slice(*edges[place : place + 2]) for place, name in enumerate(self.blocks)}

    def first_columns(self, variables: Ints) -> Ints:
        return np.searchsorted(self.owner, variables)

    def term(self, column: int) -> tuple[str, str | None]:
        """A column's variable, and the level that it indicates or the part of its curve that it is."""
        name, first = self.names[self.owner[column]], int(self.first_columns(self.owner[column]))
        if name in self.knots and column > first:
            knot, end = _stretches(self.knots[name])[column - first - 1]
            return name, f"distance {'below' if end < knot else 'above'} {knot:.6g}, squared"
        return name, self.levels[name][column - first] if name in self.levels else None

    @property
    def curved(self) -> Mask:
        """For each column, whether it is one that a curve adds to the plain value."""
        return np.asarray((np.diff(self.owner, prepend=-1) == 0) & ~self.nominal)

    def repeated(self, variables: Sequence[T]) -> list[T]:
        """One thing for each variable, repeated for each column of a curve, for `bend` to work on."""
        pairs = zip(self.names, variables, strict=True)
        return [own for name, own in pairs for _ in self.knots.get(name, (0,))]

    def with_knots_of(self, X: Floats) -> "Variables":
        """As many knots, at even quantiles of the distinct values that these rows have."""
        knots = {}
        for name, own in self.knots.items():
            values = X[:, np.searchsorted(self.owner, self.names.index(name))]
            known = np.unique(values[~np.isnan(values)])
            knots[name] = tuple(np.quantile(known if len(known) else 0, np.linspace(0, 1, len(own))).tolist())
        return replace(self, knots=knots)

    def bend(self, X: Floats) -> None:
        """Turn the repeats into curves. Each column is monotone, so a median fills all of them alike."""
        for name, knots in self.knots.items():
            first = int(np.searchsorted(self.owner, self.names.index(name)))
            for column, (knot, end) in enumerate(_stretches(knots), first + 1):
                X[:, column] = (X[:, first].clip(min(knot, end), max(knot, end)) - knot) ** 2

    @property
    def n_columns(self) -> int:
        return len(self.owner)


def _stretches(knots: tuple[float, ...]) -> list[tuple[float, float]]:
    """From each knot outward to the nearer end, which keeps the columns far from collinear."""
    middle = (len(knots) - 1) // 2
    return [(knot, knots[0]) for knot in knots[1 : middle + 1]] + [
        (own, knots[-1]) for own in knots[middle:-1]
    ]


@dataclass(frozen=True)
class Columns:
    """What each column of a matrix is.

    The covariates come last, so that either part is a view and not a copy. Take them by `features` and
    `covariates`; only compiled kernels and users' own estimators need to know the order.
    """

    variable: Ints  # a position among the features' names, followed by the covariates'
    block: Ints  # a position in the features' `blocks`; -1 for a covariate
    is_covariate: Mask

    @classmethod
    def plain(cls, n_features: int, n_covariates: int = 0) -> "Columns":
        """Numeric variables of one block."""
        positions = np.arange(n_features + n_covariates)
        return cls(positions, np.where(positions < n_features, 0, -1), positions >= n_features)

    def __getitem__(self, columns: Ints | slice) -> "Columns":
        return Columns(self.variable[columns], self.block[columns], self.is_covariate[columns])

    @cached_property
    def n_covariates(self) -> int:
        return int(np.count_nonzero(self.is_covariate))

    @property
    def n_features(self) -> int:
        return len(self.variable) - self.n_covariates

    @property
    def features(self) -> slice:
        return slice(0, self.n_features)

    @property
    def covariates(self) -> slice:
        return slice(self.n_features, None)


@dataclass(frozen=True)
class Dataset:
    """Samples in rows, with their outcome.

    `X` is C-ordered float64 with NaN for a missing value, and `columns` says what its columns are. `groups`
    and `strata` are codes from 0. `notes` says what was inferred or left out on the way in, and
    `decided` what an "auto" became there, by SECTION.KEY.
    """

    X: Floats
    outcome: Outcome
    samples: tuple[str, ...]
    features: Variables
    covariates: Variables = field(default_factory=Variables)
    groups: Ints | None = None
    strata: Ints | None = None
    target: str = "outcome"
    notes: tuple[str, ...] = ()
    strata_names: tuple[str, ...] = ()  # by code
    ordered_visits: bool = False  # significance.visits
    decided: dict[str, Any] = field(default_factory=dict)
    counted: tuple[str, ...] = ()  # the blocks that are known to hold counts, being sums of cells; not stored
    lacking: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by block, the samples without it
    shallow: dict[str, tuple[int, ...]] = field(default_factory=dict)  # far below the depth; by block
    others: dict[str, Values] = field(default_factory=dict)  # unused columns about the samples; not stored

    @property
    def y(self) -> Values:
        return self.outcome.values

    @cached_property
    def variables(self) -> Variables:
        """The features and the covariates together."""
        features, covariates = self.features, self.covariates
        return Variables(
            features.names + covariates.names, features.levels | covariates.levels, knots=covariates.knots
        )

    @cached_property
    def columns(self) -> Columns:
        block = np.append(self.features.block, np.full(len(self.covariates.names), -1))
        variable = self.variables.owner
        return Columns(variable, block[variable], block[variable] < 0)

    @cached_property
    def measured(self) -> Mask:
        """By sample and block, whether the one has the other. Without blocks it has no column."""
        lacking = [set(self.lacking.get(block, ())) for block in self.features.blocks]
        return np.array([[sample not in own for own in lacking] for sample in self.samples], dtype=bool)

    @cached_property
    def patterns(self) -> Ints | None:
        """A code from 0 for the samples that have the same blocks, at like depths; None if all have."""
        kinds = [np.isin(self.samples, own) * 1 for own in self.lacking.values()]
        if self.shallow:
            codes = {own: code for code, own in enumerate(sorted(set(self.shallow.values())))}
            kinds.append(np.array([codes.get(self.shallow.get(sample, ()), -1) for sample in self.samples]))
        return np.unique(kinds, axis=1, return_inverse=True)[1].ravel() if kinds else None

    @property
    def headline(self) -> str:
        """The study in one line."""
        shape = f"{len(self.y):,} samples x {len(self.features.names):,} features"
        if blocks := self.features.blocks:
            shape += f" ({', '.join(f'{name} {size:,}' for name, size in blocks.items())})"
        return f"{shape}; {self.target}: {self.outcome.headline}"

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """A digest of each thing that results depend on, so that a difference can be named."""
        blocks = [self.features.blocks] * bool(self.features.blocks)
        return {
            "values": _digest(self.X),
            "outcome": _digest(self.y, self.outcome.task, self.outcome.classes),
            "samples": _digest(None, self.samples),
            "features": _digest(None, self.features.names, self.features.levels, *blocks),
            "covariates": _digest(None, self.covariates.names, self.covariates.levels),
            "groups": _digest(self.groups),
            "strata": _digest(self.strata),
        }


def _digest(array: Values | None, *labels: object) -> str:
    digest = hashlib.sha256(json.dumps(labels).encode())
    if array is not None:
        for block in np.array_split(array, array.size // 2**20 + 1):
            # NaN has many bit patterns and zero has two; readers differ in which they produce.
            digest.update(np.where(np.isnan(block), np.nan, block + 0.0).tobytes())
    return digest.hexdigest()[:32]
