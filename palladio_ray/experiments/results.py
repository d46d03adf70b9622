"""An item's result: as it is computed, and as a run of them is read back from the store."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints, Mask, Values
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.metrics.sets import TestSets
from palladio_ray.models.base import Fit, Search, Selection
from palladio_ray.models.linear import Linear
from palladio_ray.outcomes import Outcome, Prediction


@dataclass(frozen=True)
class Result:
    """What is stored of one item. The rows that are not in `test` were its training set."""

    number: int
    test: Ints
    actual: Values
    prediction: Prediction | None
    selection: Selection | None
    search: Search
    warning: str | None
    linear: Linear | None = None


def tested(number: int, fit: Fit, X: Floats, outcome: Outcome, test: Ints) -> Result:
    prediction = fit.predict(X, test)
    if np.isnan(prediction.scores).any() or not np.isfinite(prediction.predicted).all():
        raise ArithmeticError("the model's prediction is not a number")
    return Result(number, test, outcome.values[test], prediction, fit.selection, fit.search, fit.warning)


def tested_if_possible(
    number: int, fit: Callable[[], Fit], X: Floats, outcome: Outcome, test: Ints, *, custom: bool
) -> Result:
    """Only the predictions; or the cause, if the model cannot be fitted to so few samples or features.

    A user's estimator may ask for 50 components, say. That costs only this score, and not the session.
    """
    try:
        return replace(tested(number, fit(), X, outcome, test), selection=None)
    except Exception as error:
        if not (custom or isinstance(error, InputError)):
            raise
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Result(number, test, outcome.values[test], None, None, Search({}, np.empty(0), 0, ""), cause)


def sets_of(results: Sequence[Result], outcome: Outcome) -> TestSets:
    """As `StoredResults.sets` gives them once they are stored."""
    made = [
        (own.actual, own.prediction.predicted, own.prediction.scores) for own in results if own.prediction
    ]
    actual, predicted, scores = (
        np.concatenate(own, axis=None, dtype=float) for own in zip(*made, strict=True)
    )
    return _test_sets(
        outcome.restored(actual), np.array([len(own.test) for own in results]), predicted, scores
    )


def _test_sets(actual: Outcome, sizes: Ints, predicted: Floats, scores: Floats) -> TestSets:
    return actual.test_sets(sizes, predicted, scores.reshape(len(actual), -1))


@dataclass(frozen=True)
class Picks:
    """A row for each feature that each of some experiments selected."""

    experiment: Ints  # position among them
    feature: Ints  # of d features, d + j is the decoy of j
    weights: Floats  # a column for each output


@dataclass(frozen=True)
class StoredResults:
    """Results of one kind, in order, as arrays. `study` has no matrix."""

    rows: pa.RecordBatch
    study: Dataset

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Mask) -> "StoredResults":
        return self if chosen.all() else StoredResults(self.rows.filter(pa.array(chosen)), self.study)

    @property
    def failed(self) -> Mask:
        """Which have no predictions."""
        return np.asarray(self.rows["predicted"].is_null())

    def flat(self, name: str) -> NDArray[Any]:
        """A list column's values, end to end."""
        values: NDArray[Any] = self.rows[name].flatten().to_numpy()
        return values

    def lengths(self, name: str) -> Ints:
        return np.asarray(np.diff(self.rows[name].offsets.to_numpy()), dtype=np.int64)

    @cached_property
    def numbers(self) -> Ints:
        return np.asarray(self.rows["number"].to_numpy())

    @property
    def selects(self) -> bool:
        return bool(self.rows["columns"].null_count == 0)

    @cached_property
    def sets(self) -> TestSets:
        actual = self.study.outcome.restored(self.flat("actual"))
        return _test_sets(actual, self.lengths("test"), self.flat("predicted"), self.flat("scores"))

    @cached_property
    def metrics(self) -> dict[str, Floats]:
        return {name: metric.compute(self.sets) for name, metric in self.study.outcome.metrics.items()}

    @cached_property
    def grids(self) -> list[dict[str, list[Any]]]:
        return [json.loads(grid) for grid in self.rows["grid"].to_pylist()]

    @property
    def weights(self) -> Floats:
        """A row for each of `flat("columns")`."""
        return self.flat("weights").reshape(-1, self.study.outcome.n_outputs)

    @property
    def linear(self) -> Linear | None:
        """The first one's model. None if it is the user's own, which is never stored."""
        text = self.rows["linear"][0].as_py()
        return None if text is None else Linear.restored(json.loads(text))

    @cached_property
    def picks(self) -> Picks:
        features, weights = self.study.features, self.weights
        experiment = np.repeat(np.arange(len(self)), self.lengths("columns"))
        decoy, column = np.divmod(self.flat("columns"), features.n_columns)
        feature = features.owner[column] + decoy * len(features.names)
        if not (features.levels and len(feature)):
            return Picks(experiment, feature, weights)
        # A nominal feature is selected once, with the weights of its strongest level.
        order = np.lexsort((-np.abs(weights).max(axis=1), feature, experiment))
        first = order[
            (np.diff(feature[order], prepend=-1) != 0) | (np.diff(experiment[order], prepend=-1) != 0)
        ]
        return Picks(experiment[first], feature[first], weights[first])
