"""An evaluation, and the folder that it is saved in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.errors import InputError, examples
from palladio_ray.filesystem import Folder
from palladio_ray.report.evaluation import EVERY_CASE, FIGURES
from palladio_ray.report.page import PAGE, Files

_SUMMARY = "summary.json"
# Written first, so that the files of an evaluation, even an interrupted one, can be told from a user's.
_RECORD = "evaluation.json"
_NAMES = (
    _SUMMARY,
    PAGE,
    EVERY_CASE,
    *(f"{name}.parquet" for name in ("roc", "confusion", "assignments", "calibration")),
    *(f"figures/{name}.{suffix}" for name in FIGURES for suffix in ("png", "pdf")),
)

# The part of a summary that a caller may give, and the report reads. `warnings` are those of `notes` that
# put the result in doubt. The last five are `predict`'s.
ABOUT: dict[str, Any] = {
    "source": None,
    "target": None,
    "notes": [],
    "warnings": [],
    "unit": "case",
    "session": None,
    "expected": None,
    "predictions": None,
    "n_unlabelled": 0,
    "shifted": {},
}


@dataclass(frozen=True)
class Evaluation:
    """`tables` and `report` do their work when they are called."""

    summary: dict[str, Any]
    tables: Callable[[], dict[str, pa.Table]]
    report: Callable[[], Files]

    def save(self, folder: Folder, *, report: bool = True) -> None:
        """Replaces an earlier evaluation in the folder, and no other file."""
        earlier = replaceable(folder)
        tables = {f"{name}.parquet": table for name, table in self.tables().items()}
        files = self.report() if report else {}
        for name in earlier:
            folder.remove(name)
        folder.write_json(_RECORD, {"evaluation_files": [_SUMMARY, *tables, *files]})
        for name, table in tables.items():
            repeated = [
                field.name for field in table.schema if field.name in ("state", "actual", "predicted")
            ]
            with folder.writing(name) as file:
                pq.write_table(table, file, use_dictionary=repeated)
        for name, content in files.items():
            folder.write(name, content)
        folder.write_json(_SUMMARY, self.summary)


def withdraw(folder: Folder, predictions: str) -> bool:
    """Remove an evaluation of the file `predictions`, and no other file. Whether there was one."""
    try:
        earlier = replaceable(folder)
        if (
            _SUMMARY not in earlier
            or folder.read_json(_SUMMARY).get("predictions", predictions) != predictions
        ):
            return False
    except ValueError:  # the folder is the user's own
        return False
    for name in (*earlier, _RECORD):
        folder.remove(name)
    return True


def replaceable(folder: Folder) -> list[str]:
    """The files of an earlier evaluation. Raises InputError if any other file is in the way."""
    present = set(folder.sizes())
    if "figures" in present:
        present |= {f"figures/{name}" for name in (folder / "figures").sizes()}
    try:
        recorded = {_RECORD, *folder.read_json(_RECORD)["evaluation_files"]} if _RECORD in present else set()
    except (ValueError, KeyError, TypeError):
        recorded = set()
    if foreign := [name for name in (_RECORD, *_NAMES) if name in present - recorded]:
        raise InputError(
            f"{folder} holds {examples(foreign)}, which no evaluation wrote. Choose another folder for --out."
        )
    return [name for name in _NAMES if name in present]
