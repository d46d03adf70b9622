"""One data set's folder of results. No file in it is ever replaced."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray import __version__
from palladio_ray.arrays import Floats, Ints
from palladio_ray.data import Study
from palladio_ray.data.tables.cells import strings
from palladio_ray.errors import InputError, examples
from palladio_ray.filesystem import Folder
from palladio_ray.metrics.tables import INTEGER, REAL, TEXT, column, table
from palladio_ray.partition.options import PartitionOptions
from palladio_ray.partition.sheet import sheet_of
from palladio_ray.partition.task import Repeat
from palladio_ray.partition.writers import WRITERS
from palladio_ray.splits.methods import TITLES
from palladio_ray.splits.shift import is_estimated

RECORD = "partition.json"
_FIGURES = ("shift.png", "shift.pdf")
_REPEAT = column("repeat", INTEGER, "The repeat, from 0")
FOLDS = table(
    "sample and repeat",
    column("row", INTEGER, "The sample's row of data in the input, from 0"),
    column("sample", TEXT, "The sample's id in the input"),
    _REPEAT,
    column("fold", INTEGER, "The fold that has it in the test part, from 0"),
)
SHIFT = table(
    "fold of each method",
    column("method", TEXT, "`scv`, `dbscv`, `dobscv` or `msscv`"),
    _REPEAT,
    column("fold", INTEGER, "The fold, from 0"),
    column("prior_shift", REAL, "Total variation distance between the two parts' class proportions"),
    column("covariate_shift", REAL, "Energy distance, under HEOM, between the two parts"),
)


class Output:
    """Checks at once that its files' names are free, or were taken by this very request."""

    def __init__(self, folder: Folder, name: str, study: Study, request: PartitionOptions) -> None:
        self._folder, self._name, self._study, self._request = folder, name, study, request
        self._sheet, self._in_file_order = sheet_of(study), np.argsort(study.positions)
        data = study.dataset.fingerprint | {"rows": self._sheet.digest}
        self._record = {"version": __version__, "name": name, **asdict(request), "fingerprint": data}
        parts = (part[0] for part in request.parts(name))
        self._files = [RECORD, "folds.parquet", "shift.parquet", *(_FIGURES * request.compare), *parts]
        self._present = set(folder.sizes())
        # Some file systems do not tell upper case from lower.
        taken = {name.casefold() for name in self._present}
        if (clashes := [name for name in self._files if name.casefold() in taken]) and not self._is_ours():
            raise InputError(
                f"{folder} already holds {examples(clashes, 3)}, from other data, other options or another "
                "program. Choose another --out, or remove those files."
            )

    def _is_ours(self) -> bool:
        try:
            return RECORD in self._present and self._folder.read_json(RECORD) == self._record
        except (json.JSONDecodeError, UnicodeError):
            return False

    def write(self, repeats: Sequence[Repeat]) -> dict[str, Any]:
        """Write the files that are not there yet, and return the summary."""
        folds, prior, covariate = (np.array(values) for values in zip(*repeats, strict=True))
        request, dataset = self._request, self._study.dataset
        prior, covariate = prior.swapaxes(0, 1), covariate.swapaxes(0, 1)
        prior = prior if dataset.outcome.classes else np.full_like(prior, np.nan)
        if RECORD not in self._present:
            self._folder.write_json(RECORD, self._record)
        self._write_folds(folds)
        self._write_parts(folds)
        self._write_shift(prior, covariate)
        shifts = zip(request.methods, prior.mean(axis=(1, 2)), covariate.mean(axis=(1, 2)), strict=True)
        return {
            "name": self._name,
            "out": str(self._folder),
            "n_samples": len(dataset.y),
            "n_features": len(dataset.features.names),
            "fold_sizes": np.bincount(folds[0]).tolist(),
            "shift": {
                method: {"prior": None if np.isnan(a) else float(a), "covariate": float(b)}
                for method, a, b in shifts
            },
            "shift_is_estimated": is_estimated(len(dataset.y)),
        }

    def _write_folds(self, folds: Ints) -> None:
        study, order = self._study, self._in_file_order
        rows = study.positions[order] if study.samples_on == "rows" else np.arange(len(order))
        repeat, place = np.indices(folds.shape).reshape(2, -1)
        samples = strings(study.dataset.samples).take(order[place])
        self._write_table("folds.parquet", FOLDS, rows[place], samples, repeat, folds[:, order].ravel())

    def _write_parts(self, folds: Ints) -> None:
        if parts := [part for part in self._request.parts(self._name) if part[0] not in self._present]:
            write = WRITERS[self._request.format](self._sheet, self._study.table.relation or self._name)
            order = self._in_file_order
            for name, repeat, fold, is_test in parts:
                with self._folder.writing(name) as file:
                    write(file, order[(folds[repeat, order] == fold) == is_test])

    def _write_shift(self, prior: Floats, covariate: Floats) -> None:
        """Both are [method, repeat, fold]."""
        methods = self._request.methods
        method, repeat, fold = np.indices(prior.shape).reshape(3, -1)
        names = strings(methods).take(method)
        priors = pa.array(prior.ravel(), from_pandas=True)
        self._write_table("shift.parquet", SHIFT, names, repeat, fold, priors, covariate.ravel())
        if self._request.compare:
            from palladio_ray.report.shift import shift_figure

            by_title = dict(zip(map(TITLES.__getitem__, methods), covariate, strict=True))
            for name, content in shift_figure(by_title, self._name).items():
                if name not in self._present:
                    self._folder.write(name, content)

    def _write_table(self, name: str, schema: pa.Schema, *columns: Any) -> None:
        if name not in self._present:
            with self._folder.writing(name) as file:
                pq.write_table(pa.Table.from_arrays(columns, schema=schema), file)
