"""A finished sweep, as Python sees it."""

import html
import os

import pyarrow as pa

from palladio_ray.errors import InputError, PalladioError, suggest
from palladio_ray.filesystem import Folder
from palladio_ray.report.sweep import sweep_lines
from palladio_ray.session.view import Session, open_session
from palladio_ray.store import sweep as store
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.results import from_parquet

TABLES = {"sweep": store.TABLE, "recurring": store.RECURRING}


class Sweep:
    """`summary` is summary.json, `table()` has a row for each session, and `session(name)` opens one."""

    def __init__(self, folder: Folder, summary: store.SweepSummary) -> None:
        self.folder, self.summary = folder, summary

    def table(self, name: str = "sweep") -> pa.Table:
        if (name := name.removesuffix(".parquet")) not in TABLES:
            raise InputError(f"A sweep has no table {name!r}. {suggest(name, TABLES)}")
        try:
            return from_parquet(self.folder.read(TABLES[name]))
        except (OSError, pa.ArrowException):
            raise PalladioError(
                f"{self.folder}/{TABLES[name]} is missing or damaged. `palladio-ray analyze` rebuilds it."
            ) from None

    def session(self, name: str) -> Session:
        """By its folder, or by an outcome or level that only it has."""
        rows = self.table().select(["session", "target", "level"]).to_pylist()
        names = [row["session"] for row in rows]
        if name not in names:
            own = [row["session"] for row in rows if name in (row["target"], row["level"])]
            if len(own) != 1:
                raise InputError(f"The sweep has no session {name!r}. {suggest(name, own or names)}")
            name = own[0]
        if name in self.summary["failed"]:
            raise InputError(f"The session {name!r} could not run: {self.summary['failed'][name]}")
        return open_session(self.folder.url_of(name))

    def __repr__(self) -> str:
        lines = sweep_lines(self.summary, self.table(), self.table("recurring"))
        return "\n".join([*lines, "", f"Results: {self.folder}/{store.TABLE}"])

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


def open_sweep(url: str | os.PathLike[str]) -> Sweep:
    """A stored sweep, from its folder or fsspec URL. Only JSON and Parquet are read; no code is run."""
    if not read_manifest(root := Folder(url), or_sweep=True).is_sweep:
        raise InputError(f"{root} is one session, not a sweep. `open_session` opens it.")
    if (summary := store.read_sweep_summary(root)) is None:
        raise PalladioError(
            f"The sweep at {root} has not finished, so it has no q-values. `palladio-ray status` tells "
            "whether it is still running, `palladio-ray list` shows its sessions, and `palladio-ray resume` "
            "continues it."
        )
    return Sweep(root, summary)
