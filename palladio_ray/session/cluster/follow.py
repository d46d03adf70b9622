"""Watching another process's attempt through the store."""

import logging
import time
from contextlib import ExitStack, suppress
from dataclasses import replace

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution.jobs import POLL_SECONDS, Cluster
from palladio_ray.execution.progress import LINE, progress
from palladio_ray.filesystem import Folder
from palladio_ray.store.attempts import Attempt, read_attempt, read_log
from palladio_ray.store.manifest import has_manifest
from palladio_ray.store.status import counts

logger = logging.getLogger(__name__)
_SLOWEST_SECONDS = 10.0  # between two looks at the store
_QUIET_SECONDS = 8.0  # without a beat, after which Ray is asked about the job


def follow(folder: Folder, attempt: Attempt, cluster: Cluster | None, *, wait: bool) -> None:
    """Relay an attempt's notes and progress until it ends, or without `wait` until it is under way.

    Raises its error. The cluster is asked only while the store is silent, so it may be out of reach.
    """
    try:
        with ExitStack() as stack:
            view, start = _View(folder, stack), time.monotonic()
            while (attempt := _state(folder, attempt, cluster)).alive:
                if wait:
                    view.refresh(attempt)
                elif attempt.state == "running" and has_manifest(folder):
                    return
                time.sleep(_pause(time.monotonic() - start))
            if wait:
                view.relay(attempt)
    except KeyboardInterrupt:
        raise PalladioError(
            f"Interrupted, but the session goes on. `palladio-ray status {folder}` shows it, and "
            "`palladio-ray cancel` ends it."
        ) from None
    _raise_unless_finished(folder, attempt)


def _pause(waited: float) -> float:
    """Ever longer, but so that the end is noticed late by no more than a fiftieth of the wait."""
    return min(max(POLL_SECONDS, waited / 50), _SLOWEST_SECONDS)


class _View:
    """Notes and progress. A listing of all parts is dear, so it is made ever less often."""

    def __init__(self, folder: Folder, bar: ExitStack) -> None:
        self._folder, self._bar, self._total = folder, bar, 0
        self._told: set[str] = set()
        self._start = self._due = time.monotonic()

    def refresh(self, attempt: Attempt) -> None:
        now = time.monotonic()
        if attempt.state != "running" or now < self._due:
            return
        self._due = now + 3 * _pause(now - self._start)
        self.relay(attempt)
        if self._total or has_manifest(self._folder):
            done, total, unit = counts(self._folder)
            if total != self._total:  # at first, and when the job has extended the session
                self._bar.close()
                self._show, self._total = self._bar.enter_context(progress(done, total, unit)), total
            if total:
                self._show(done)

    def relay(self, attempt: Attempt) -> None:
        for line in read_log(self._folder, attempt):
            if line not in self._told and not LINE.search(line):
                self._told.add(line)
                logger.info(line.partition(" ")[2])


def _state(folder: Folder, attempt: Attempt, cluster: Cluster | None) -> Attempt:
    now = read_attempt(folder, attempt.purpose, attempt.number)
    doubtful = now.state in ("pending", "dead") or (now.alive and time.time() - now.time > _QUIET_SECONDS)
    if not (doubtful and cluster and attempt.job):
        return now
    try:
        report = cluster.report(attempt.job)
    except PalladioError:
        return now
    if not report.ended:  # after an outage of the store, or by a wrong clock, it may only seem dead
        return now if now.alive else replace(now, state="running")
    now = read_attempt(folder, attempt.purpose, attempt.number)  # it may have ended in between
    if now.state not in ("pending", "running", "dead"):
        return now
    if now.pid and not report.told:
        now = replace(now, state="dead")
    else:  # it could not say why in the store
        now = now.failed(report.error or PalladioError(f"The job {attempt.job} ended without a word."))
    with suppress(PalladioError):
        now.write(folder.hasty)
    return now


def _raise_unless_finished(folder: Folder, attempt: Attempt) -> None:
    resume = f"What was done is kept: `palladio-ray resume {folder}` continues it."
    if attempt.state == "failed":
        raise (InputError if attempt.exit_status == InputError.exit_status else PalladioError)(attempt.error)
    if attempt.state == "cancelled":
        raise PalladioError(f"The session was cancelled. {resume}")
    if attempt.state != "finished":
        raise PalladioError(f"The session's driver, {attempt.holder}, is gone. {resume}")
