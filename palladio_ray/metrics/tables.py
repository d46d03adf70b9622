"""ROC curves and confusion matrices as Arrow tables, for sessions and evaluations alike."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints
from palladio_ray.metrics.roc import Roc, roc_curve

TEXT, INTEGER, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()


def column(name: str, kind: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": description})


def table(row: str, *columns: pa.Field) -> pa.Schema:
    return pa.schema(columns, metadata={"row": row})


ROC = table(
    "point of a ROC curve",
    column("state", TEXT, "The class that is set against the rest"),
    column("threshold", REAL, "Cases that score at least this are called `state`; infinite at the origin"),
    column("fpr", REAL, "False-positive rate"),
    column("tpr", REAL, "True-positive rate"),
)
CONFUSION = table(
    "cell of the confusion matrix",
    column("actual", TEXT, "The true class"),
    column("predicted", TEXT, "The class assigned"),
    column("count", INTEGER, "Number of predictions"),
)


def roc_table(actual: Ints, scores: Floats, classes: Sequence[str]) -> pa.Table:
    """Each scored class against the rest. `scores` has a column for each class, or for the last alone."""
    states = range(len(classes) - scores.shape[1], len(classes))
    return curves_table(
        {classes[s]: roc_curve(actual == s, c) for s, c in zip(states, scores.T, strict=True)}
    )


def curves_table(curves: Mapping[str, Roc | None]) -> pa.Table:
    """A state without a curve has no rows."""
    batches = [
        pa.record_batch([pa.repeat(state, len(roc.tp)), roc.thresholds, roc.fpr, roc.tpr], schema=ROC)
        for state, roc in curves.items()
        if roc
    ]
    return pa.Table.from_batches(batches, ROC)


def confusion_table(actual: Ints, predicted: Ints, classes: Sequence[str]) -> pa.Table:
    """Every cell, empty ones too, in the order of `classes`."""
    k = len(classes)
    return matrix_table(np.bincount(actual * k + predicted, minlength=k * k).reshape(k, k), classes, classes)


def matrix_table(counts: Ints, actual: Sequence[str], predicted: Sequence[str | None]) -> pa.Table:
    rows = [name for name in actual for _ in predicted]
    return pa.table([rows, list(predicted) * len(actual), counts.ravel()], schema=CONFUSION)
