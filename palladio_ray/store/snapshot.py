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

_MATRIX, _DESCRIPTION = "dataset/matrix.npy", "dataset/description.json"
_BLOCK_CELLS = 2**22


def has_snapshot(folder: Folder) -> bool:
    return folder.exists(_DESCRIPTION)


def write_snapshot(folder: Folder, dataset: Dataset) -> None:
    n, p = dataset.X.shape
    with folder.writing(_MATRIX) as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (n, p)})
        for rows in _row_blocks(n, p):
            file.write(dataset.X[rows].tobytes())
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
    }
    for name, variables in (("features", dataset.features), ("covariates", dataset.covariates)):
        description[name] = {"names": variables.names, "levels": variables.levels}
    folder.write_json(_DESCRIPTION, {**description, "n_missing": count_missing(dataset)})


class Snapshot:
    """A stored study. `outline` is all of it but the matrix, which is read only as far as it is needed."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        with self._whole():
            stored = migrated_description(folder.read_json(_DESCRIPTION))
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
        with self._whole(), self._folder.reading(_MATRIX) as file:
            np.lib.format.read_magic(file)
            (n, p), _, _ = np.lib.format.read_array_header_1_0(file)
            values = np.empty((n, len(np.arange(p)[columns])))
            for rows in _row_blocks(n, p):
                count = rows.stop - rows.start
                block = np.frombuffer(file.read(count * p * 8), "<f8").reshape(count, p)
                values[rows] = (transform(block, self.outline.features, preprocess) if preprocess else block)[
                    :, columns
                ]
        return values

    def without_features(self) -> Dataset:
        """With the covariates, which is all that the design depends on."""
        study = self.outline
        X = self.columns(study.columns.covariates) if study.covariates.names else study.X
        return replace(study, X=X, features=Variables())

    def dataset(self, fingerprint: dict[str, str]) -> Dataset:
        dataset = replace(self.outline, X=self.columns(slice(None)))
        with self._whole():
            if dataset.fingerprint != fingerprint:
                raise ValueError("it does not match the session's fingerprint")
        return dataset

    @contextmanager
    def _whole(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, ValueError) as error:
            raise PalladioError(
                f"The data in {self._folder}/dataset is incomplete or damaged ({error}). Remove that folder "
                "if it is there, and repeat the command that started the session."
            ) from None


def _variables(stored: dict[str, Any]) -> Variables:
    return Variables(
        tuple(stored["names"]), {name: tuple(levels) for name, levels in stored["levels"].items()}
    )


def _row_blocks(n: int, p: int) -> list[slice]:
    step = max(1, _BLOCK_CELLS // p)
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]
