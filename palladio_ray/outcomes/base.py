"""All that the rest of the package may ask of an outcome. The defaults suit one without classes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Mask, Values
from palladio_ray.errors import examples
from palladio_ray.metrics.metric import Metric
from palladio_ray.metrics.sets import TestSets

Link = Literal["logit", "identity"]


@dataclass(frozen=True)
class Prediction:
    """`scores` has a column for each class if multiclass, one if binary, and else none."""

    predicted: Values
    scores: Floats
    probabilities: bool  # else the scores are decision values


@dataclass(frozen=True)
class Outcome(ABC):
    """The outcomes of some samples. `values` has a row for each: a position in `classes`, or numbers."""

    values: Values
    classes: tuple[str, ...] = ()
    spelling: tuple[str, ...] = ()  # how the input wrote it, where `classes` do not say

    task: ClassVar[str]
    metrics: ClassVar[dict[str, Metric]]  # the first is the main metric
    loss: ClassVar[str]  # the name of `losses`
    rise: ClassVar[float] = 0.02  # a path ends once they are this far above their best
    link: ClassVar[Link]  # and `family`: of the linear model under that loss
    family: ClassVar[str]
    estimator_type: ClassVar[str]  # and `estimator_score`: as scikit-learn names them
    estimator_score: ClassVar[str]
    positive_noun: ClassVar[str] = "positive class"
    least_tested: ClassVar[int] = 0  # samples in a test set, beyond one of each class
    # Its part of the stored tables: the fields of `actual_columns`, `predicted_columns`, and so on.
    value_type: ClassVar[pa.DataType]
    actual_fields: ClassVar[tuple[pa.Field, ...]] = ()
    predicted_fields: ClassVar[tuple[pa.Field, ...]] = ()
    risk_fields: ClassVar[tuple[pa.Field, ...]] = ()
    output_fields: ClassVar[tuple[pa.Field, ...]] = ()
    effect_fields: ClassVar[tuple[pa.Field, ...]] = ()
    sample_fields: ClassVar[tuple[pa.Field, ...]] = ()

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return replace(self, values=self.values[rows])

    def restored(self, stored: Floats) -> Self:
        """Outcomes of this type, from `values` as a part stores them: flat, and as floats."""
        values: Any = stored.astype(self.values.dtype)
        return replace(self, values=values.reshape(-1, *self.values.shape[1:]))

    def coded(self, read: Floats | Sequence[str | None]) -> Floats:
        """A new cohort's outcomes as `restored` takes them, with NaN where one is not known."""
        return np.asarray(read, np.float64)

    def within(self, strata: Ints) -> Self:
        """With each sample's stratum, for a loss that compares samples only within one."""
        return self

    # What the study is

    @property
    def quantities(self) -> list[Floats]:
        """The numbers that were measured, which a feature might copy."""
        return []

    @property
    def n_events(self) -> int | None:
        return None

    @property
    def positive(self) -> str | None:
        return None

    @property
    def class_counts(self) -> dict[str, int]:
        return {name: int((self.values == code).sum()) for code, name in enumerate(self.classes)}

    @property
    def headline(self) -> str:
        return self.task

    @property
    @abstractmethod
    def facts(self) -> dict[str, str]:
        """For `check` to show."""

    def data_keys(self, name: str) -> dict[str, str]:
        """The keys of [data] that name its columns, given `Dataset.target`."""
        return {"target": name}

    def written(self, name: str) -> dict[str, Floats]:
        """Its columns as numbers, for a file."""
        return {name: self.values.astype(np.float64)}

    # Splitting and shuffling

    @property
    def labels(self) -> Ints:
        """What splits are stratified by, as codes from 0."""
        return np.zeros(len(self), np.int64)

    @staticmethod
    def kept_apart(labels: Ints, subjects: Ints) -> Ints:
        """Those of some `labels` that every split of these subjects has to hold."""
        return labels

    @property
    def shortage(self) -> str | None:
        """What these samples have too few of to train on."""
        scarce = [name for name, count in self.class_counts.items() if count < 2]
        return f"samples of {examples(scarce)}" if scarce else None

    def check_enough(self, subjects: Ints, least: int) -> tuple[str, ...]:
        """Refuse a study in which under `least` subjects teach anything, and warn of barely enough."""
        return ()

    @property
    @abstractmethod
    def columns(self) -> Floats:
        """The outcome as numbers to correlate with."""

    @property
    def mirrored(self) -> Values | None:
        """Other values that would make the very same study."""
        return None

    # Fitting. Weights have a row for each fit, and `outputs` are by candidate, sample and output.

    @property
    def n_outputs(self) -> int:
        """How many weights a linear model has for each column."""
        return 1

    @property
    def targets(self) -> Floats:
        """What least squares or a margin aims at, with a column for each output."""
        return self.columns

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The range that a model trained on these may predict in."""
        return None

    def balanced(self, inside: Mask) -> Floats | Mask:
        """Weights on the samples inside each fit, which give every class the same total."""
        return inside

    @abstractmethod
    def contrasts(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        """Pairs of a share and other weights.

        The share of a column's variance that the outcome explains is the sum of share * d^2, where d is how
        many standard deviations its mean moves under those weights.
        """

    @abstractmethod
    def losses(self, outputs: Floats) -> Floats:
        """By candidate and sample."""

    def rankable(self, outputs: Floats) -> Floats:
        """Outputs under `link`, on a scale where those of different samples can be compared."""
        return outputs

    # Predicting

    @classmethod
    @abstractmethod
    def prediction(cls, output: Floats, link: Link) -> Prediction:
        """From a linear model's output, by sample and output."""

    def undecided(self, intercept: Floats) -> Floats:
        """The intercept to give a model that has no other term."""
        return intercept

    @property
    def for_estimators(self) -> Any:
        """The `y` of a user's estimator."""
        return self.values

    def estimator_prediction(self, fitted: Any, X: Floats) -> Prediction:
        predicted = np.asarray(fitted.predict(X.copy()), np.float64).reshape(len(X), 1)
        return self.prediction(predicted, "identity")

    def test_sets(self, sizes: Ints, predicted: Values, scores: Floats) -> TestSets:
        """These outcomes as consecutive test sets, for the metrics."""
        return TestSets(sizes, self.values, predicted, scores, len(self.classes))

    def errors(self, sets: TestSets) -> Floats:
        """For each case of those sets."""
        return np.abs(sets.actual - sets.predicted).astype(np.float64)

    # Columns of the stored tables

    def named(self, values: Values) -> pa.Array:
        """Outcomes or predictions in the user's terms."""
        return pa.array(values)

    def actual_columns(self, values: Values) -> dict[str, Any]:
        return {"actual": self.named(values)}

    def predicted_columns(self, predicted: Values, scores: Floats) -> dict[str, Any]:
        return {"predicted": self.named(predicted), "score": pa.nulls(len(predicted), pa.float64())}

    def risk_columns(self, predicted: Values, scores: Floats, offsets: Floats | None) -> dict[str, Any]:
        """From probabilities, and what `metrics.risks` adds to them."""
        return {}

    def output_columns(self, outputs: Ints) -> dict[str, Any]:
        """Which output each of some weights belongs to."""
        return {}

    def effect_columns(self, weights: Floats) -> dict[str, Any]:
        """What each feature's mean weights say about it."""
        return {"mean_weight": weights[:, 0], "toward": None}

    def sample_columns(self, tested: Ints, sets: list[TestSets]) -> dict[str, Any]:
        """What the test sets say of each sample. `tested` has the rows of their cases, end to end."""
        return {}

    def pooled_tables(self, predicted: Values, scores: Floats) -> dict[str, pa.Table]:
        """From the predictions of these outcomes, pooled over the test sets."""
        return {}
