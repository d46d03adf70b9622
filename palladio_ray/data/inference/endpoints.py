"""Which columns are a follow-up time and the status at its end, as far as their names and values say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from palladio_ray.data.inference.names import class_key
from palladio_ray.data.tables.samples import Column, Samples

MOST_STATES = 12
_OF_RELAPSE = (
    "dfs|dfi|pfs|pfi|rfs|rfi|efs|mfs|dmfs|drfs|lrfs|ttp|bcr|tdm|relapse|recurrence|progression|metastasis"
)
_ENDPOINTS = f"dss|css|bcss|{_OF_RELAPSE}"
_BARE_TIME = re.compile(f"os|(overall.?)?survival|{_ENDPOINTS}", re.IGNORECASE)  # if it has many values
_SURVIVAL = (
    "os|overall|surv|survival|follow|followup|up|fu|futime|fustat|survtime|vital|death|dead|died|deceased"
    "|alive|mortality"
)
_TIME = "time|times|futime|survtime|duration|followup|follow|months?|mo|mos|days?|weeks?|years?|yrs?"
_STATUS = "status|events?|fustat|cens|censor|censored|censoring|ind|indicator|outcome"
_FILLERS = "to|in|of|from|until|last|free|ch1"
# Parts of the names that are worth parsing. Searching for each is far quicker than a look at every gene.
_HINTS = (
    *("time", "month", "day", "week", "year", "yr", "follow", "duration", "surv", "stat", "event", "cens"),
    *("_mo", "_ind", "dea", "died", "decea", "vital", "outcome", "\ntte\n"),
    *(f"\n{name}\n" for name in ("os", *_ENDPOINTS.split("|"))),
)
_LAST_SEEN = re.compile(r"last[ _.]?(contact|known[ _.]?alive)", re.IGNORECASE)
# These may be how long someone has been ill, so they are follow-up only beside a status that says "event".
_SPAN = re.compile("duration|months|weeks|days|o?stime|tte", re.IGNORECASE)
_AFTERWARDS = re.compile(
    r"(cause|age|date|year).?(of|at).?death|death.?(cause|date)|days.to.*event", re.IGNORECASE
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_HAPPENED = re.compile(
    r"true|t|yes|y|event|dead|d|death|died|deceased|expired|failed|failure|(dead|died) .*|dod|relapsed?"
    r"|recurred|recurrence|progress(ed|ion)|recurred/progressed|metastasis"
)
_CENSORED = re.compile(
    r"false|f|no|n|censor(ed)?|alive.*|a|living|surviv(ed|or)|ned|none|lost.*|(no|not|non)[ _-]?.*|.*free"
)


class Endpoint(NamedTuple):
    time: Column
    event: Column

    def __str__(self) -> str:
        return f"{self.time.name!r} with {self.event.name!r}"


class _Name(NamedTuple):
    stem: str  # what a time and its status have in common; empty for overall survival
    is_time: bool
    is_plain: bool  # else a time that only some samples have, such as days_to_death
    is_clinical: bool  # else it may be anything without its partner, as "time" and the gene EFS may


def _parsed(name: str) -> _Name | None:
    if _SPAN.fullmatch(name):
        return _Name("", True, True, False)
    words = [word.lower() for word in _WORD.findall(_LAST_SEEN.sub(" last followup ", name))]

    def some(pattern: str) -> list[str]:
        return [word for word in words if re.fullmatch(pattern, word)]

    stem = [word for word in words if word not in some(f"{_SURVIVAL}|{_TIME}|{_STATUS}|{_FILLERS}")]
    known = bool(some(f"{_SURVIVAL}|{_ENDPOINTS}")) and stem == some(_ENDPOINTS)
    if not some(_STATUS) and some(_TIME) and (known or some("time")):
        return _Name(" ".join(stem), True, "last" not in words and words[1:] != ["to", "death"], known)
    if some(_STATUS) or known:
        # A metastasis, or the state of the gene BCR, may be known from the start.
        later = known and bool(some("status|events?")) and not some("metastasis|bcr|up|fu")
        return _Name(" ".join(stem), False, True, later)
    return None


def _hinted(names: Sequence[str]) -> list[int]:
    text = "\n".join(["", *names, ""]).lower()
    if text.count("\n") != len(names) + 1:  # a spreadsheet's heading may have several lines
        return _hinted([name.replace("\n", " ") for name in names])
    starts = np.flatnonzero(np.frombuffer(text.encode("ascii", "replace"), np.uint8) == ord("\n"))
    found = [match.start() for hint in _HINTS for match in re.finditer(hint, text)]
    return sorted(set((starts.searchsorted(found, side="right") - 1).tolist()))


def _named(tables: Iterable[Samples]) -> Iterator[tuple[Column, _Name]]:
    for samples in tables:
        for position in _hinted(samples.table.names):
            column = Column(samples, position)
            # In ARFF, a nominal "months" is a word of a text.
            if (name := _parsed(column.name)) and not (name.is_time and column.declared == "nominal"):
                yield column, name


def _paired(named: Iterable[tuple[Column, _Name]]) -> list[Endpoint]:
    """A bare OS or PFS is the status if it has few values, and else the time if there is no other."""
    times, statuses, bare = (defaultdict[str, dict[str, Column]](dict) for _ in range(3))
    for column, name in named:
        if name.is_time:
            times[name.stem].setdefault(column.name, column)
        elif len(column.text().levels) <= MOST_STATES:
            statuses[name.stem].setdefault(column.name, column)
        elif _BARE_TIME.fullmatch(column.name):
            bare[name.stem].setdefault(column.name, column)
    return [
        Endpoint(time, status)
        for stem, own in (bare | times).items()
        for time in own.values()
        for status in statuses[stem].values()
        if _can_pair(time.name, status.name)
    ]


def _can_pair(time: str, status: str) -> bool:
    return not _SPAN.fullmatch(time) or bool(re.search("event|cens|dea(d|th)|died|vital", status.lower()))


def endpoints(tables: Sequence[Samples]) -> list[Endpoint]:
    """The pairs that are plain. A few time points beside `status` are as likely an experiment's design."""
    named = [(column, name) for column, name in _named(tables) if name.is_plain]
    return [
        pair
        for pair in _paired(named)
        if _says_events(pair.event)
        and (pair.event.name.lower() != "status" or len(pair.time.text().levels) > 3)
    ]


def endpoint_columns(tables: Sequence[Samples], target: str) -> set[str]:
    """The names that are never features. How long a patient was followed gives away what happened."""
    named = list(_named(tables))
    found = {column.name for pair in _paired(named) for column in pair}
    for samples in tables if found else ():
        found.update(filter(_AFTERWARDS.fullmatch, samples.table.names))
    found |= {column.name for column, name in named if name.is_clinical}
    if (own := _parsed(target)) and not own.is_time:
        times = (column.name for column, name in named if name.is_time and not name.stem)
        found.update(time for time in times if _can_pair(time, target))
    return found


def is_follow_up(name: str) -> bool:
    """Whether the name alone says that it is a time to an event."""
    return bool(_BARE_TIME.fullmatch(name) or ((own := _parsed(name)) and own.is_time and own.is_clinical))


def said_of(pair: Endpoint, levels: Sequence[str]) -> list[bool | None]:
    """`happened` for each value. "Alive with relapse" is an event or not, as the endpoint's names say."""
    words = " ".join(_WORD.findall(f"{pair.time.name} {pair.event.name}")).lower()
    of_relapse = re.search(rf"\b({_OF_RELAPSE})\b", words)
    of_death = re.search(r"\b(os|overall|dss|b?css|death|vital|mortality)\b", words)
    meant = None if bool(of_relapse) == bool(of_death) else bool(of_relapse)
    return [meant if _has_relapsed(level) else happened(level) for level in levels]


def _has_relapsed(value: str) -> bool:
    alive = re.search(r"(alive|living)\W(.*)", class_key(value).replace("_", " "))
    words = alive[2] if alive else ""
    is_ill = re.search("relaps|recur|progress|metasta|disease|tumou?r|cancer", words)
    return bool(is_ill and not re.search(r"\b(no[nt]?|without|w/o|never)\b|free", words))


def happened(value: str) -> bool | None:
    """Whether a status says in words that the event happened. None for a bare code, or other words."""
    words = re.sub(r"^\d+\s*[:=]\s*", "", class_key(value))
    if re.fullmatch("(un|no[nt].?)censored", words):
        return True
    return False if _CENSORED.fullmatch(words) else True if _HAPPENED.fullmatch(words) else None


def code_of(value: str) -> str:
    """1 for "1", "1.0" and "1:DECEASED"."""
    return re.split(r"\s*[:=]", class_key(value))[0]


def _says_events(status: Column) -> bool:
    levels = status.text().levels
    if {*map(class_key, levels)} == {"t", "n"}:  # tumour and normal
        return False
    if status.name.lower() == "outcome":  # as likely any other outcome, unless its words tell
        return any(happened(level) and len(level) > 3 and level.lower() != "true" for level in levels)
    return any(happened(level) is not None or code_of(level) in ("0", "1", "2") for level in levels)
