"""The regular batch's test predictions, pooled: ROC curve, confusion matrix and each sample's errors."""

import numpy as np

from palladio_ray.analysis.rows import Names
from palladio_ray.arrays import Ints
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.sets import TestSets
from palladio_ray.store.tables import TableWriter


class Pooled:
    def __init__(self, study: Dataset) -> None:
        self._study = study
        self._sets: list[TestSets] = []
        self._tests: list[Ints] = []
        self._tested = np.zeros(len(study.y), dtype=np.int64)
        self._errors = np.zeros(len(study.y))

    def add(self, stored: StoredResults) -> None:
        sets = stored.sets
        self._tests.append(test := stored.flat("test"))
        np.add.at(self._tested, test, 1)
        np.add.at(self._errors, test, self._study.outcome.errors(sets))
        self._sets.append(sets)

    def write(self, tables: TableWriter, names: Names) -> None:
        study = self._study
        samples = {
            "sample": names.samples,
            **study.outcome.actual_columns(study.y),
            "times_tested": self._tested,
            "error": self._errors / np.where(self._tested, self._tested, np.nan),
            **study.outcome.sample_columns(np.concatenate(self._tests), self._sets),
        }
        tables.append("samples", samples)
        actual, predicted, scores = (
            np.concatenate([getattr(sets, name) for sets in self._sets])
            for name in ("actual", "predicted", "scores")
        )
        for name, table in study.outcome.restored(actual).pooled_tables(predicted, scores).items():
            tables.append(name, dict(zip(table.column_names, table.columns, strict=True)))
