"""Writing analysis/, one process at a time."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from palladio_ray.analysis.aggregate import Aggregation
from palladio_ray.config import validate
from palladio_ray.errors import PalladioError
from palladio_ray.execution.standby import Map
from palladio_ray.filesystem import Folder, concurrently, is_local
from palladio_ray.report import session_report
from palladio_ray.report.names import FIGURE_FILES
from palladio_ray.session.view import Session
from palladio_ray.store import attempts
from palladio_ray.store.heartbeat import beating, take
from palladio_ray.store.manifest import Manifest, overlaid, read_manifest
from palladio_ray.store.parts import Part
from palladio_ray.store.snapshot import Snapshot
from palladio_ray.store.summary import ANALYSIS, SUMMARY, Summary
from palladio_ray.store.tables import Tables

logger = logging.getLogger(__name__)


def analyzed(
    folder: Folder,
    analysis: Mapping[str, float],
    spread: Map | None,
    snapshot: Snapshot | None = None,
    fetched: Mapping[Part, bytes] = {},
) -> Session:
    """`spread` draws the report, if there is to be one."""
    while True:
        with _turn(folder) as is_ours:
            manifest = manifest_to_analyze(folder, analysis)
            aggregation = Aggregation(folder, manifest, snapshot, fetched)
            _clear_analysis(folder)
            summary = aggregation.write()
            if spread and is_ours():
                _write_report(folder, summary, manifest, spread)
            if is_ours():
                folder.write_json(SUMMARY, summary)
            if is_ours():
                return Session(folder, summary)
        logger.warning("Note: Another analysis has written here meanwhile, so this one begins again.")


@contextmanager
def _turn(folder: Folder) -> Iterator[Callable[[], bool]]:
    """The sole right to write, or the tables of two analyses would be mixed under one summary.

    A process that was suspended may have lost it, and replaced a file of its successor's since. No summary
    is then left to vouch for the tables.
    """
    attempt, lost = take(folder, attempts.ANALYSIS, wait=True), False

    def is_ours() -> bool:
        nonlocal lost
        return not (lost := attempts.is_taken_over(folder, attempt))

    try:
        with beating(folder, attempt):
            try:
                yield is_ours
            except PalladioError:
                if is_ours():
                    raise
            if lost:
                folder.remove(SUMMARY)
    except BaseException:
        with suppress(PalladioError):
            if attempts.is_taken_over(folder.hasty, attempt):
                # This one cannot mend what it may have mixed. If the other is still at work, it begins again.
                attempts.supersede(folder.hasty, attempts.ANALYSIS)
                folder.hasty.remove(SUMMARY)
        raise


def _clear_analysis(folder: Folder) -> None:
    (folder / ANALYSIS).sweep()
    if not (folder / ANALYSIS).sizes():  # one request, where a sweep would make seven for each session
        return
    folder.remove(SUMMARY)
    folder.remove(f"{ANALYSIS}/report.html")
    figures = folder / f"{ANALYSIS}/figures"
    found = figures.sizes().keys()
    concurrently(figures.remove, found & FIGURE_FILES)
    if is_local(folder.url):
        with suppress(OSError):
            Path(figures.root).rmdir()


def _write_report(folder: Folder, summary: Summary, manifest: Manifest, spread: Map) -> None:
    files = session_report(summary, Tables(folder, summary["task"]), manifest.as_json(), spread)
    concurrently(lambda name: folder.write(f"{ANALYSIS}/{name}", files[name]), files)


def manifest_to_analyze(folder: Folder, analysis: Mapping[str, float]) -> Manifest:
    manifest = read_manifest(folder, or_sweep=True)
    settings = overlaid(manifest.settings, {"analysis": dict(analysis)})
    return replace(manifest, settings=validate(settings).model_dump(mode="json"))
