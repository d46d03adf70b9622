"""A study in memory: what every reader produces, and every experiment reads."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values

Task = Literal["binary", "multiclass", "regression"]


@dataclass(frozen=True)
class Variables:
    """The user's named variables, and the matrix columns that encode them, in order.

    A numeric variable is one column. A nominal one is a column of 0 and 1 for each of its levels, all NaN
    where the value is missing.
    """

    names: tuple[str, ...] = ()
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # nominal variables only

    @cached_property
    def owner(self) -> Ints:
        """For each column, the position in `names` of the variable that it encodes."""
        positions = np.arange(len(self.names))
        if not self.levels:
            return positions
        return np.repeat(positions, [len(self.levels.get(name, ("",))) for name in self.names])

    @cached_property
    def nominal(self) -> Mask:
        """For each column, whether it is the indicator of a level."""
        return np.array([name in self.levels for name in self.names], dtype=bool)[self.owner]

    def first_columns(self, variables: Ints) -> Ints:
        return np.searchsorted(self.owner, variables)

    @property
    def n_columns(self) -> int:
        return len(self.owner)


@dataclass(frozen=True)
class Dataset:
    """Samples in rows, with their outcome.

    `X` is C-ordered float64 with NaN for a missing value: the features' columns, then the covariates'.
    `y` is a position in `classes`, or the value for regression. Binary classes are (negative, positive).
    `groups` and `strata` are codes from 0. `notes` says what was inferred or left out on the way in.
    """

    X: Floats
    y: Values
    task: Task
    classes: tuple[str, ...]
    samples: tuple[str, ...]
    features: Variables
    covariates: Variables = field(default_factory=Variables)
    groups: Ints | None = None
    strata: Ints | None = None
    target: str = "outcome"
    notes: tuple[str, ...] = ()

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def n_outputs(self) -> int:
        """How many weights a linear model has for each column."""
        return len(self.classes) if self.task == "multiclass" else 1

    @property
    def outcome_columns(self) -> Floats:
        """The outcome as numbers to correlate with: an indicator of each class, or the value."""
        if self.classes:
            return np.eye(len(self.classes))[self.y.astype(np.int64)]
        return self.y[:, None].astype(np.float64)

    @property
    def class_counts(self) -> dict[str, int]:
        return {name: int((self.y == code).sum()) for code, name in enumerate(self.classes)}

    @property
    def headline(self) -> str:
        """The study in one line."""
        outcome = ", ".join(f"{name} {count:,}" for name, count in self.class_counts.items()) or "regression"
        positive = "" if self.positive is None else f"; positive class: {self.positive}"
        shape = f"{len(self.y):,} samples x {len(self.features.names):,} features"
        return f"{shape}; {self.target}: {outcome}{positive}"

    @cached_property
    def fingerprint(self) -> dict[str, str]:
        """A digest of each thing that results depend on, so that a difference can be named."""
        return {
            "values": _digest(self.X),
            "outcome": _digest(self.y, self.task, self.classes),
            "samples": _digest(None, self.samples),
            "features": _digest(None, self.features.names, self.features.levels),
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
