"""The regular batch's test predictions, pooled: ROC curve, confusion matrix and each sample's errors."""

import numpy as np

from palladio_ray.analysis.block import Block
from palladio_ray.analysis.rows import Names
from palladio_ray.dataset import Dataset
from palladio_ray.metrics.sets import TestSets
from palladio_ray.metrics.tables import confusion_table, roc_table
from palladio_ray.store.tables import TableWriter


class Pooled:
    def __init__(self, study: Dataset) -> None:
        self._study = study
        self._sets: list[TestSets] = []
        self._tested = np.zeros(len(study.y), dtype=np.int64)
        self._errors = np.zeros(len(study.y))

    def add(self, block: Block) -> None:
        sets = block.sets
        error = np.abs(sets.actual - sets.predicted)
        np.add.at(self._tested, block.test, 1)
        np.add.at(self._errors, block.test, np.sign(error) if self._study.classes else error)
        self._sets.append(sets)

    def write(self, tables: TableWriter, names: Names) -> None:
        study = self._study
        samples = {
            "sample": names.samples,
            "actual": names.outcomes(study.y),
            "times_tested": self._tested,
            "error": self._errors / np.where(self._tested, self._tested, np.nan),
        }
        tables.append("samples", samples)
        if study.classes and self._sets:
            actual, predicted, scores = (
                np.concatenate([getattr(sets, name) for sets in self._sets])
                for name in ("actual", "predicted", "scores")
            )
            for name, table in (
                ("roc", roc_table(actual, scores, study.classes)),
                ("confusion", confusion_table(actual, predicted, study.classes)),
            ):
                tables.append(name, dict(zip(table.column_names, table.columns, strict=True)))
