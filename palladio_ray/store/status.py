"""How a session stands, from the store alone. This must stay quick to import: no numpy, no pydantic."""

import time
from datetime import UTC, datetime
from typing import TypedDict, cast

from palladio_ray.errors import InputError
from palladio_ray.experiments.plan import size
from palladio_ray.filesystem import Folder, concurrently
from palladio_ray.store.attempts import (
    ANALYSIS,
    RUN,
    WAITING,
    Attempt,
    latest,
    numbers,
    owed,
    read_attempt,
    read_log,
)
from palladio_ray.store.catalog import find_sessions
from palladio_ray.store.manifest import has_manifest, is_sweep, read_manifest
from palladio_ray.store.parts import missing
from palladio_ray.store.summary import read_summary
from palladio_ray.store.sweep import read_progress, read_sweep_summary

_RESUME = "What was done is kept: `palladio-ray resume` continues it."
_LOGS = "`palladio-ray logs` shows it."


class Status(TypedDict):
    session: str
    state: str  # pending, running, finished, failed, cancelled, dead or incomplete; in a list, unreadable
    done: int
    total: int  # 0 until a job has read data that was in the store
    unit: str  # of those two: experiments, or for a sweep, sessions
    detail: str
    error: str | None
    job: str | None
    address: str | None
    updated: str | None  # the last sign of a driver
    metric: str | None  # these three once it is finished
    score: float | None
    p_value: float | None


class Logged(TypedDict):
    number: int
    holder: str
    job: str | None
    state: str
    error: str | None
    lines: list[str]


def counts(folder: Folder) -> tuple[int, int, str]:
    """How many are done, of how many, and of what."""
    if (manifest := read_manifest(folder, or_sweep=True)).is_sweep:
        return *read_progress(folder), "sessions"
    return size(manifest.plan) - size(missing(folder, manifest)), size(manifest.plan), "experiments"


def read_status(folder: Folder) -> Status:
    run = latest(folder)  # first: once it is over, what is read below no longer changes
    done, total, unit = (0, 0, "experiments") if run and not has_manifest(folder) else counts(folder)
    swept = read_sweep_summary(folder) if unit == "sessions" else None
    complete = 0 < done == total and unit == "experiments"
    analysis = latest(folder, ANALYSIS) if complete else None
    summary = read_summary(folder) if complete else None
    if run and run.alive:
        state, detail = run.state, _at_work(run, complete)
        if (log := read_log(folder, run)) and WAITING in log[-1]:
            detail += f"\n{log[-1].partition(' ')[2]}"
    elif run and run.asked and (left := owed(folder, read_manifest(folder, or_sweep=True).flat_settings)):
        changes = ", ".join(f"{key} = {value}" for key, value in left.items())
        state, detail = _stopped(run, False, total)
        detail = f"It stopped before it came to {changes}. {detail}"
    elif analysis and analysis.alive:
        state, detail = "running", _at_work(analysis, complete)
    # An analysis that was under way when the session was extended leaves the summary of the smaller one.
    elif answer := swept or (summary if summary and summary["done"] == total else None):
        state, detail = "finished", answer["verdict"]
        if run and run.state != "finished":  # it may have had new data
            detail += f"\nThe last attempt did not finish ({run.state}): {run.error or _LOGS}"
    elif not run and read_manifest(folder, or_sweep=True).in_sweep and is_sweep(folder.parent):
        sweep = read_status(folder.parent)["state"]
        state = sweep if sweep in ("pending", "running") else "incomplete"
        detail = f"Its sweep, {folder.parent}, is {sweep}. `palladio-ray status` on that tells more."
    else:
        state, detail = _stopped(run, complete, total)
    finished = summary if state == "finished" else None
    return Status(
        session=str(folder),
        state=state,
        done=done,
        total=total,
        unit=unit,
        detail=detail,
        error=run.error if run and state in ("failed", "finished") else None,
        job=run.job if run else None,
        address=run.address if run else None,
        updated=datetime.fromtimestamp(run.time, UTC).isoformat(timespec="seconds") if run else None,
        metric=finished["metric"] if finished else None,
        score=finished["score"] if finished else None,
        p_value=finished["p_value"] if finished else None,
    )


def statuses(root: Folder) -> dict[str, Status]:
    """Of each session under a root. One that is damaged does not hide the others."""

    def read(folder: Folder) -> Status:
        try:
            return read_status(folder)
        except InputError as error:
            known = {
                "session": str(folder),
                "state": "unreadable",
                "done": 0,
                "total": 0,
                "detail": str(error),
            }
            return cast(Status, dict.fromkeys(Status.__annotations__) | known)

    sessions = find_sessions(root, unread=True)
    return dict(zip(sessions, concurrently(read, sessions.values()), strict=True))


def history(folder: Folder) -> list[Logged]:
    """Every attempt to run the session, oldest first."""
    attempts = [read_attempt(folder, RUN, number) for number in numbers(folder, RUN)]
    if not attempts:
        read_manifest(folder, or_sweep=True)  # refuses a folder that is no session
    return [
        Logged(
            number=a.number,
            holder=a.holder,
            job=a.job,
            state=a.state,
            error=a.error,
            lines=read_log(folder, a),
        )
        for a in attempts
    ]


def _at_work(attempt: Attempt, complete: bool) -> str:
    if attempt.state == "pending":
        return f"Waiting for {attempt.holder} to start."
    age = max(0, time.time() - attempt.time)
    return f"Being {'analysed' if complete else 'run'} by {attempt.holder}, last heard from {age:.0f} s ago."


def _stopped(run: Attempt | None, complete: bool, total: int) -> tuple[str, str]:
    remedy = _RESUME if total else "Repeat the command that started it."
    if complete:
        remedy = "Every experiment is done: `palladio-ray analyze` finishes it."
    if run is None or run.state == "finished":
        return "incomplete", f"{'The analysis is' if complete else 'Some results are'} missing. {remedy}"
    if run.state == "dead":
        return "dead", f"Its driver, {run.holder}, is gone. {remedy}"
    return run.state, f"{run.error}\n{remedy}" if run.error else remedy
