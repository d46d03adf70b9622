"""attempts/: who is working on a session. It serves status, logs and cancel, and never says what is done.

Each attempt has a numbered record, which only its holder rewrites. Creating the next number is the lock, so
of two who start at once one wins, and a driver that was taken for dead cannot overwrite its successor.
"""

import json
import os
import platform
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder, without_secrets

ATTEMPTS = "attempts"
RUN, ANALYSIS = "run", "analysis"  # what an attempt is for; a session can be analysed while it runs
_NAME = re.compile(r"(run|analysis)-(\d{6})\.(json|log|cancel)")
WAITING = "Still waiting"  # in the last line of a log, it makes `status` repeat that line
SILENCE = 30.0  # seconds without a beat, after which a holder is taken for dead
START_SECONDS = 120.0  # likewise, for a job that has been submitted
_STORED = (
    *("state", "time", "host", "pid", "process", "job", "address", "seal", "error", "exit_status"),
    "asked",
)


@dataclass(frozen=True)
class Attempt:
    purpose: str
    number: int
    state: str = "dead"  # pending, running, finished, failed or cancelled; as read, also dead
    time: float = 0.0  # of the last beat
    host: str = ""
    pid: int | None = None  # None while a submitted job has not started
    process: list[str] | None = None  # see `_process`
    job: str | None = None
    address: str | None = None
    seal: str | None = None
    error: str | None = None
    exit_status: int = 0
    asked: dict[str, Any] | None = None  # the settings that its job is to change, by SECTION.KEY

    @property
    def alive(self) -> bool:
        return self.state in ("pending", "running")

    @property
    def holder(self) -> str:
        return f"the job {self.job} at {self.address}" if self.job else f"process {self.pid} on {self.host}"

    def file(self, kind: str = "json") -> str:
        return f"{ATTEMPTS}/{self.purpose}-{self.number:06d}.{kind}"

    def here(self, **changes: Any) -> "Attempt":
        """As held by this process, now."""
        pid = os.getpid()
        return replace(
            self, time=time.time(), host=platform.node(), pid=pid, process=_process(pid), **changes
        )

    def failed(self, error: BaseException) -> "Attempt":
        expected = isinstance(error, PalladioError)
        text = without_secrets(str(error) if expected else f"{type(error).__name__}: {error}")
        return replace(self, state="failed", error=text, exit_status=getattr(error, "exit_status", 1))

    def encode(self) -> bytes:
        stored = {name: getattr(self, name) for name in ("purpose", "number", *_STORED)}
        return json.dumps(stored, indent=2).encode() + b"\n"

    def write(self, folder: Folder) -> None:
        folder.write(self.file(), self.encode())


def _process(pid: int) -> list[str] | None:
    """Where process ids mean the same as here, and when this one started: "" if it is gone. Linux only."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        place = f"{boot} {Path('/proc/self/ns/pid').readlink()} {os.getuid()}"
    except OSError:
        return None
    with suppress(OSError):
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        if state not in b"ZX":
            return [place, fields[18].decode()]
    return [place, ""]


def is_claimed(folder: Folder) -> bool:
    """Whether the folder's attempts/ is ours, and not a user's of the same name."""
    return all(map(_NAME.fullmatch, (folder / ATTEMPTS).sizes()))


def numbers(folder: Folder, purpose: str) -> list[int]:
    return _numbers(list((folder / ATTEMPTS).sizes()), purpose, "json")


def _numbers(names: list[str], purpose: str, kind: str) -> list[int]:
    matches = filter(None, map(_NAME.fullmatch, names))
    return sorted(int(match[2]) for match in matches if (match[1], match[3]) == (purpose, kind))


def latest(folder: Folder, purpose: str = RUN) -> Attempt | None:
    found = numbers(folder, purpose)
    return read_attempt(folder, purpose, found[-1]) if found else None


def read_attempt(folder: Folder, purpose: str, number: int) -> Attempt:
    """With its true state: one that says it is at work, but cannot be, is dead."""
    attempt = Attempt(purpose, number)
    try:
        stored = folder.read_json(attempt.file())
        attempt = replace(attempt, **{name: stored[name] for name in _STORED if name in stored})
    except (FileNotFoundError, ValueError, TypeError):
        return attempt
    if not attempt.alive:
        return attempt
    silent = time.time() - attempt.time > (SILENCE if attempt.pid else START_SECONDS)
    now = _process(attempt.pid) if attempt.pid else None
    gone = now and attempt.process and now[0] == attempt.process[0] and now != attempt.process
    if (silent or gone or not attempt.pid) and folder.exists(attempt.file("cancel")):
        return replace(attempt, state="cancelled")
    return replace(attempt, state="dead") if silent or gone else attempt


def is_taken_over(folder: Folder, attempt: Attempt) -> bool:
    return max(numbers(folder, attempt.purpose), default=0) > attempt.number


def supersede(folder: Folder, purpose: str) -> None:
    """Make whoever is at work find that it was taken over."""
    attempt = Attempt(purpose, numbers(folder, purpose)[-1] + 1).here(state="cancelled")
    folder.create(attempt.file(), attempt.encode())


def owed(folder: Folder, settings: dict[str, Any]) -> dict[str, Any]:
    """What the last job was asked for and never stored in `settings`. One that was refused does not count."""
    for number in reversed(numbers(folder, RUN)):
        attempt = read_attempt(folder, RUN, number)
        left = {key: value for key, value in (attempt.asked or {}).items() if settings.get(key) != value}
        if not left or attempt.exit_status != InputError.exit_status:
            return left
    return {}


def reason_to_stop(folder: Folder, attempt: Attempt) -> str | None:
    names = list((folder / ATTEMPTS).sizes())
    if max(_numbers(names, attempt.purpose, "json"), default=0) > attempt.number:
        return f"Another process took {folder} over, since this one seemed dead."
    if attempt.number in _numbers(names, attempt.purpose, "cancel"):
        return f"{folder} was cancelled. What was done is kept: `palladio-ray resume` continues it."
    return None


def read_log(folder: Folder, attempt: Attempt) -> list[str]:
    try:
        return folder.read(attempt.file("log")).decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []
