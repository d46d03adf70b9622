"""The regular batch's test predictions, pooled: ROC curve, confusion matrix and each sample's errors."""

import numpy as np

from palladio_ray.analysis.rows import Names
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.sets import TestSets
from palladio_ray.store.tables import TableWriter


class Pooled:
    def __init__(self, study: Dataset) -> None:
        self._study = study
        self._sets: list[TestSets] = []
        self._tested = np.zeros(len(study.y), dtype=np.int64)
        self._errors = np.zeros(len(study.y))

    def add(self, stored: StoredResults) -> None:
        sets = stored.sets
        test, actual = stored.flat("test"), self._study.outcome.restored(stored.flat("actual"))
        np.add.at(self._tested, test, 1)
        np.add.at(self._errors, test, actual.errors(sets.predicted))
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
        actual, predicted, scores = (
            np.concatenate([getattr(sets, name) for sets in self._sets])
            for name in ("actual", "predicted", "scores")
        )
        for name, table in study.outcome.restored(actual).pooled_tables(predicted, scores).items():
            tables.append(name, dict(zip(table.column_names, table.columns, strict=True)))
