"""A session's analysis, as the figures and the page read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.data.tables.arrow import to_numpy
from palladio_ray.metrics.assignment import Assignment, given
from palladio_ray.metrics.cases import Cases
from palladio_ray.metrics.metrics import METRICS
from palladio_ray.report.wording import count
from palladio_ray.store.summary import Summary


def numbers(column: pa.ChunkedArray | pa.Array) -> Floats:
    """With NaN for null."""
    if column.null_count or not len(column):
        return np.array(column.to_pylist(), dtype=np.float64)
    return to_numpy(_whole(column.cast(pa.float64())), np.float64)


def encode(column: pa.ChunkedArray | pa.Array) -> tuple[Ints, list[str]]:
    """Each row's position among the column's distinct values, and those values."""
    encoded = _whole(column).dictionary_encode()
    return numbers(encoded.indices).astype(np.int64), encoded.dictionary.to_pylist()


def _whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _in_batch(table: pa.Table, batch: str) -> Mask:
    codes, batches = encode(table["batch"])
    return np.array([name == batch for name in batches], dtype=bool)[codes]


@dataclass(frozen=True)
class Results:
    summary: Summary
    tables: Mapping[str, pa.Table]
    manifest: dict[str, Any]

    @property
    def metric_label(self) -> str:
        return METRICS[self.summary["task"]][self.summary["metric"]].label

    @property
    def figures(self) -> tuple[str, ...]:
        """The figures that this session has something to show in."""
        selection = ("signature_frequencies", "manhattan") if self.summary["selects"] else ()
        regression = self.summary["task"] == "regression"
        prediction = ("predicted_actual", "residuals") if regression else ("roc", "confusion")
        return (*selection, "score_distribution", *prediction)

    def n_experiments(self, batch: str = "regular") -> int:
        return self.summary["experiments"].get(batch, 0)

    def of_batch(self, name: str, batch: str = "regular") -> Floats:
        """A column of the experiments."""
        experiments = self.tables["experiments"]
        return numbers(experiments[name])[_in_batch(experiments, batch)]

    @cached_property
    def chosen_params(self) -> list[str]:
        experiments = self.tables["experiments"]
        params, regular = experiments["params"].to_pylist(), _in_batch(experiments, "regular")
        return [params[row] for row in np.flatnonzero(regular) if params[row]]

    @property
    def pooled(self) -> str:
        return f"{count(int(self._regular.sum()), 'prediction')}, {count(self.n_experiments(), 'test set')}"

    @cached_property
    def _regular(self) -> Mask:
        return _in_batch(self.tables["predictions"], "regular")

    def predicted_numbers(self, name: str) -> Floats:
        """A column of the regular batch's predictions."""
        return numbers(self.tables["predictions"][name])[self._regular]

    @cached_property
    def predicted_samples(self) -> NDArray[np.object_]:
        codes, names = encode(self.tables["predictions"]["sample"])
        return np.array(names, dtype=object)[codes[self._regular]]

    def class_codes(self, column: pa.ChunkedArray | pa.Array) -> Ints:
        codes, names = encode(column)
        classes = list(self.summary["classes"])
        return np.array([classes.index(name) for name in names], dtype=np.int64)[codes]

    @cached_property
    def cases(self) -> Cases:
        """The regular batch's predictions, pooled."""
        predictions, classes = self.tables["predictions"], tuple(self.summary["classes"])
        if self.summary["task"] == "binary":
            scores = self.predicted_numbers("score")[:, None]
        else:
            maps = _whole(predictions["probabilities"])
            offsets = numbers(maps.offsets).astype(np.int64)
            entries, rows = slice(offsets[0], offsets[-1]), np.repeat(np.arange(len(maps)), np.diff(offsets))
            scores = np.full((len(maps), len(classes)), np.nan)
            scores[rows, self.class_codes(maps.keys)[entries]] = numbers(maps.items)[entries]
            scores = scores[self._regular]
        actual = self.class_codes(predictions["actual"])[self._regular]
        return Cases(classes, actual, scores, self.summary["probabilities"])

    @cached_property
    def assignment(self) -> Assignment:
        return given(self.cases, self.class_codes(self.tables["predictions"]["predicted"])[self._regular])
