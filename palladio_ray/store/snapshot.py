"""dataset/: the study as it was understood, so that nothing later depends on parsing the inputs again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config.model import PreprocessSettings
from palladio_ray.data import count_missing
from palladio_ray.data.others import associations
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.preprocessing.transforms import transform
from palladio_ray.store.migrations import migrated_description
from palladio_ray.store.summary import OtherColumn
from palladio_ray.store.view import View, view_of

_MATRIX, _DESCRIPTION = "dataset/matrix.npy", "dataset/description.json"
_BLOCK_CELLS = 2**22


def has_snapshot(folder: Folder) -> bool:
    return folder.exists(_DESCRIPTION)


def write_snapshot(folder: Folder, dataset: Dataset, within: tuple[Dataset, Ints] | None = None) -> None:
    """A session of a sweep lies `within` some rows of the sweep's matrix, and stores only what that lacks."""
    view, X = view_of(dataset, *within) if within else (None, dataset.X)
    n, p = X.shape
    if p:
        with folder.writing(_MATRIX) as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f8", "fortran_order": False, "shape": (n, p)}
            )
            for rows in _row_blocks(n, p):
                file.write(X[rows].tobytes())
    outcome, groups, strata = dataset.outcome, dataset.groups, dataset.strata
    description: dict[str, Any] = {
        "y": outcome.values.tolist(),
        "task": outcome.task,
        "classes": outcome.classes,
        "spelling": outcome.spelling,
        "samples": dataset.samples,
        "groups": None if groups is None else groups.tolist(),
        "strata": None if strata is None else strata.tolist(),
        "strata_names": dataset.strata_names,
        "knots": dataset.covariates.knots,
        "target": dataset.target,
        "notes": dataset.notes,
        "blocks": dataset.features.blocks,
        "lacking": dataset.lacking,
        "shallow": dataset.shallow,
        "labels": dataset.features.labels,
        "other_columns": associations(dataset),
        "view": view and view.stored(),
    }
    for name, variables in (("features", dataset.features), ("covariates", dataset.covariates)):
        description[name] = {"names": variables.names, "levels": variables.levels}
    folder.write_json(_DESCRIPTION, {**description, "n_missing": count_missing(dataset)})


class Snapshot:
    """A stored study. `outline` is all of it but the matrix, which is read only as far as it is needed."""

    def __init__(self, folder: Folder, whole: Floats | None = None) -> None:
        """`whole` is the matrix of its sweep, if that is at hand."""
        self._folder, self._matrix = folder, whole
        self._view: View | None = None
        with self._whole():
            stored = migrated_description(folder.read_json(_DESCRIPTION))
        self._view = stored["view"] and View.restored(stored["view"])
        self.n_missing: int = stored["n_missing"]
        self.other_columns: list[OtherColumn] = stored["other_columns"]
        self.outline = Dataset(
            X=np.empty((len(stored["y"]), 0)),
            outcome=OUTCOMES[stored["task"]](
                np.array(stored["y"]), tuple(stored["classes"]), tuple(stored["spelling"])
            ),
            samples=tuple(stored["samples"]),
            features=replace(
                _variables(stored["features"]), blocks=stored["blocks"], labels=stored["labels"]
            ),
            covariates=replace(_variables(stored["covariates"]), knots=stored["knots"]),
            groups=None if stored["groups"] is None else np.array(stored["groups"]),
            strata=None if stored["strata"] is None else np.array(stored["strata"]),
            strata_names=tuple(stored["strata_names"]),
            target=stored["target"],
            notes=tuple(stored["notes"]),
            lacking={block: tuple(samples) for block, samples in stored["lacking"].items()},
            shallow={sample: tuple(tiers) for sample, tiers in stored["shallow"].items()},
        )

    def columns(self, columns: Ints | slice, preprocess: PreprocessSettings | None = None) -> Floats:
        """As in the input, or after `preprocess.transform`."""
        chosen, start = np.arange(self.outline.variables.n_columns)[columns], 0
        values = np.empty((len(self.outline.y), len(chosen)))
        with self._whole():
            for block in self._blocks():
                changed = transform(block, self.outline.features, preprocess) if preprocess else block
                values[start : start + len(block)], start = changed[:, columns], start + len(block)
            if start < len(values):
                raise ValueError("it has too few rows")
        return values

    def _blocks(self) -> Iterator[Floats]:
        """The matrix, some rows at a time."""
        if not (view := self._view):
            return _read_blocks(self._folder)
        own = np.concatenate(list(_read_blocks(self._folder))) if (view.columns < 0).any() else None
        if self._matrix is None:
            return view.blocks(_read_blocks(self._folder.parent), own)
        return view.blocks((self._matrix[rows] for rows in _row_blocks(*self._matrix.shape)), own)

    def without_features(self) -> Dataset:
        """With the covariates, which is all that the design depends on."""
        study = self.outline
        X = self.columns(study.columns.covariates) if study.covariates.names else study.X
        return replace(study, X=X, features=Variables())

    def dataset(self, fingerprint: dict[str, str] | None = None) -> Dataset:
        if self._matrix is not None and self._view and self._view.is_all_of(self._matrix):
            dataset = replace(self.outline, X=self._matrix)
        else:
            dataset = replace(self.outline, X=self.columns(slice(None)))
        with self._whole():
            if fingerprint and dataset.fingerprint != fingerprint:
                raise ValueError("it does not match the session's fingerprint")
        return dataset

    @contextmanager
    def _whole(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, ValueError) as error:
            if self._view:
                raise PalladioError(
                    f"{self._folder} takes its data from the sweep around it, {self._folder.parent}/dataset, "
                    f"which is incomplete or damaged ({error}). Keep a sweep's folders together."
                ) from None
            raise PalladioError(
                f"The data in {self._folder}/dataset is incomplete or damaged ({error}). Remove that folder "
                "if it is there, and repeat the command that started the session."
            ) from None


def _read_blocks(folder: Folder) -> Iterator[Floats]:
    with folder.reading(_MATRIX) as file:
        np.lib.format.read_magic(file)
        (n, p), _, _ = np.lib.format.read_array_header_1_0(file)
        for rows in _row_blocks(n, p):
            count = rows.stop - rows.start
            yield np.frombuffer(file.read(count * p * 8), "<f8").reshape(count, p)


def _variables(stored: dict[str, Any]) -> Variables:
    return Variables(
        tuple(stored["names"]), {name: tuple(levels) for name, levels in stored["levels"].items()}
    )


def _row_blocks(n: int, p: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // p)
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]
