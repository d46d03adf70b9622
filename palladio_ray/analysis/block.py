"""A block of stored results, as arrays."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.dataset import Dataset
from palladio_ray.metrics.metrics import METRICS
from palladio_ray.metrics.sets import TestSets
from palladio_ray.store.results import flat, lengths


@dataclass(frozen=True)
class Picks:
    """A row for each feature that each experiment of a block selected."""

    experiment: Ints  # position in the block
    feature: Ints  # of d features, d + j is the decoy of j
    weights: Floats  # a column for each class if multiclass, else one


@dataclass(frozen=True)
class Block:
    rows: pa.RecordBatch
    study: Dataset

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def numbers(self) -> Ints:
        return np.asarray(self.rows["number"].to_numpy())

    @property
    def selects(self) -> bool:
        return bool(self.rows["columns"].null_count == 0)

    @property
    def test(self) -> Ints:
        return flat(self.rows, "test")

    @cached_property
    def sets(self) -> TestSets:
        actual, predicted = self._outcomes("actual"), self._outcomes("predicted")
        scores = flat(self.rows, "scores").reshape(len(actual), -1)
        return TestSets(lengths(self.rows, "test"), actual, predicted, scores, len(self.study.classes))

    @cached_property
    def metrics(self) -> dict[str, Floats]:
        return {name: metric.compute(self.sets) for name, metric in METRICS[self.study.task].items()}

    @cached_property
    def grids(self) -> list[dict[str, list[Any]]]:
        return [json.loads(grid) for grid in self.rows["grid"].to_pylist()]

    @cached_property
    def picks(self) -> Picks:
        features = self.study.features
        experiment = np.repeat(np.arange(len(self)), lengths(self.rows, "columns"))
        decoy, column = np.divmod(flat(self.rows, "columns"), features.n_columns)
        feature = features.owner[column] + decoy * len(features.names)
        weights = flat(self.rows, "weights").reshape(len(feature), self.study.n_outputs)
        if not (features.levels and len(feature)):
            return Picks(experiment, feature, weights)
        # A nominal feature is selected once, with the weights of its strongest level.
        order = np.lexsort((-np.abs(weights).max(axis=1), feature, experiment))
        first = order[
            (np.diff(feature[order], prepend=-1) != 0) | (np.diff(experiment[order], prepend=-1) != 0)
        ]
        return Picks(experiment[first], feature[first], weights[first])

    def _outcomes(self, name: str) -> Values:
        values = flat(self.rows, name)
        return values if self.study.task == "regression" else values.astype(np.int64)
