"""A sweep's root: a folder for each session, beside these files. No numpy: `status` comes here."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TypedDict, cast

from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder

SESSIONS, PROGRESS = "sessions.json", "progress.json"
TABLE, RECURRING, REPORT, SUMMARY = "sweep.parquet", "recurring.parquet", "report.html", "summary.json"
# The root's own folders, and what Windows cannot call one.
_TAKEN = re.compile(r"attempts|dataset|input|analysis|con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_LONGEST_PART = 60  # bytes


class Member(NamedTuple):
    """One combination. `target` and `level` are None where the sweep does not vary them."""

    session: str  # its folder
    target: str | None
    level: str | None
    model: str
    error: str | None = None  # why it cannot be begun; it then has no folder
    items: int = 0  # as many as it would have alone
    memory: int = 0  # bytes, for each task

    @property
    def identity(self) -> tuple[str | None, str | None, str]:
        return self.target, self.level, self.model


class SweepSummary(TypedDict):
    n_sessions: int
    n_failed: int
    n_tested: int  # sessions that the q-values allow for
    n_questions: int  # outcomes, in each subset
    n_significant: int  # of those
    significant: list[str]  # sessions whose q_value is at most `level`
    failed: dict[str, str]  # by session, the reason
    level: float
    by: str | None
    models: list[str]
    n_samples: int
    n_features: int
    matches: int  # after which a session stops relabelling
    most_relabellings: int
    relabellings: int  # of all sessions together
    verdict: str
    notes: list[str]


def folder_name(parts: Iterable[str], taken: set[str]) -> str:
    """One that every store accepts, and that differs from those `taken` in more than case. It is added."""
    whole = ("_".join(re.findall(r"[\w+-]+", unicodedata.normalize("NFC", part))) for part in parts)
    words = (word.encode()[:_LONGEST_PART].decode(errors="ignore") for word in whole)
    name = first = "--".join(word.lstrip("-") or "_" for word in words)
    count = 1
    while name.lower() in taken or _TAKEN.fullmatch(name):
        name = f"{first}_{(count := count + 1)}"
    taken.add(name.lower())
    return name


def write_members(root: Folder, members: list[Member]) -> None:
    write_progress(root, sum(member.error is not None for member in members), len(members))
    root.write_json(SESSIONS, [member._asdict() for member in members])


def read_members(root: Folder) -> list[Member]:
    """Empty until every session has been begun."""
    try:
        members = [Member(**own) for own in root.read_json(SESSIONS)]
        if not all(re.fullmatch(r"[\w+-]+", member.session) for member in members):
            raise ValueError("a session lies outside it")
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise InputError(f"{root}/{SESSIONS} is damaged ({error}). Restore it.") from None
    return members


def write_progress(root: Folder, done: int, total: int) -> None:
    """For `status`, which would otherwise list every session. Like a heartbeat, it decides nothing."""
    root.write(PROGRESS, json.dumps([done, total]).encode())


def read_progress(root: Folder) -> tuple[int, int]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        done, total = root.read_json(PROGRESS)
        return done, total
    return 0, 0


def read_sweep_summary(root: Folder) -> SweepSummary | None:
    """None until the sweep has finished."""
    try:
        return cast(SweepSummary, root.read_json(SUMMARY))
    except (FileNotFoundError, ValueError):
        return None
