"""A survival outcome: whether the study has one, and each sample's time and event."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.endpoints import (
    MOST_STATES,
    Endpoint,
    code_of,
    endpoint_columns,
    endpoints,
    is_follow_up,
    said_of,
)
from palladio_ray.data.inference.names import OUTCOME_NAME, any_of, class_key
from palladio_ray.data.inference.outcome import Labelled
from palladio_ray.data.inference.placeholders import without_placeholders
from palladio_ray.data.joined import Joined
from palladio_ray.data.tables.samples import Column
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.outcomes import Survival
from palladio_ray.wording import count

_NAME_BOTH = "Name the time's column in data.time, and the status's in data.event"
# In R's data sets 1 in `cens` is an event; in CDISC's CNSR it is the opposite.
_TWO_FACED = re.compile(r"cens|cnsr|alive|living|surviv(ed|or)|(survival|free)$|^no[ _.-]", re.IGNORECASE)
_BARE = re.compile(r"(\d+\s*[:=]\s*)?(.?|true|false|yes|no)")


def choose_endpoint(joined: Joined, settings: DataSettings, notes: list[str]) -> Endpoint | None:
    """None if the outcome is of another type."""
    if settings.time or settings.event or settings.task == "survival":
        return _stated(joined, settings)
    if settings.task != "auto" or settings.classes or settings.drop_classes:
        return None
    if settings.target is not None:
        own = [pair for pair in endpoints(joined.tables) if pair.time.name == settings.target]
        if own:
            notes.append(
                f"{settings.target!r} is a censored time, so the outcome is survival, with "
                f'{own[0].event.name!r}. To take it as a plain number, set data.task = "regression".'
            )
        return _only(own) if own else None
    tables = [joined.labels] if joined.labels else joined.tables
    taken = {*settings.design_columns, *settings.covariates}
    found = [
        pair
        for pair in endpoints(tables)
        if taken.isdisjoint(names := [column.name for column in pair])
        and not any_of(settings.ignore, names).any()
    ]
    taken |= {*settings.ignore, *(column.name for pair in found for column in pair)}
    rivals = {
        name for own in tables for name in (*own.table.outputs, *filter(OUTCOME_NAME.fullmatch, own.names))
    }
    if not found or (rivals - taken and not joined.labels):
        return None
    if rivals := rivals - taken:
        raise InputError(
            f"The outcome could be {examples(sorted(rivals))}, or survival: {found[0]}. Name the one in "
            "data.target, or the time in data.time."
        )
    pair = _only(found)
    notes.append(f"Took {pair} as a survival outcome; data.time or data.target chooses another.")
    return pair


def _stated(joined: Joined, settings: DataSettings) -> Endpoint:
    if settings.task not in ("auto", "survival") or settings.classes or settings.drop_classes:
        raise InputError(
            "data.time and data.event give a survival outcome, which has no other data.task, and no "
            "data.classes or data.drop_classes. Remove one or the other."
        )
    names = {"time": settings.time, "event": settings.event}
    if settings.target not in (None, *names.values()) and all(names.values()):
        raise InputError("data.target names one outcome, and data.time another. Remove one of them.")
    given = {key: joined.column(key, name) for key, name in names.items() if name}
    if len(given) == 2:
        if settings.time == settings.event:
            raise InputError(f"data.time and data.event are both {settings.time!r}. {_NAME_BOTH}.")
        return Endpoint(**given)
    found = [
        pair
        for pair in endpoints(joined.tables)
        if all(name in (None, column.name) for name, column in zip(names.values(), pair, strict=True))
        and settings.target in (None, pair.time.name, pair.event.name)
    ]
    if not found:
        raise InputError(f"A survival outcome needs two columns, and no pair is plain. {_NAME_BOTH}.")
    return _only(found)


def _only(found: Sequence[Endpoint]) -> Endpoint:
    if len(found) > 1:
        listed = "; ".join(map(str, found[:8]))
        raise InputError(f"{found[0].time.source} has several endpoints: {listed}. {_NAME_BOTH}.")
    return found[0]


def check_not_censored(target: Column, settings: DataSettings) -> None:
    """For an outcome that has no status beside it."""
    if settings.task == "auto" and is_follow_up(target.name) and len(target.text().levels) > MOST_STATES:
        raise InputError(
            f"{target.name!r} looks like a time to an event, which for some samples may not have come. "
            f'{_NAME_BOTH}; or if none is censored, set data.task = "regression".'
        )


def follow_up_columns(
    joined: Joined, target: str, taken: Collection[str], settings: DataSettings, notes: list[str]
) -> set[str]:
    """The endpoints' columns that have no role. They are no features, unless data.keep names them."""
    found = endpoint_columns(joined.tables, target).difference(taken, settings.keep, [target])
    blocks = joined.blocks.values() or [joined.data]
    if left_out := [name for block in blocks for name in block.names if name in found]:
        notes.append(
            f"Left out {len(left_out):,} column(s) of follow-up, which give outcomes away: "
            f"{examples(left_out, 8)}. data.keep takes one as a feature."
        )
    for pair in endpoints(joined.tables) if found else ():
        if pair.event.name == target:
            notes.append(
                f"{target!r} alone ignores how long each sample was followed. For survival, set data.time = "
                f'"{pair.time.name}" in place of data.target.'
            )
    return found


def read_survival(pair: Endpoint, ids: Sequence[str], settings: DataSettings, notes: list[str]) -> Labelled:
    values, spelling = times_and_events(pair, ids, settings, notes)
    known = ~np.isnan(values.sum(axis=1))
    if not values[known, 1].any():
        raise InputError(
            f"No sample has both a time in {pair.time.name!r} and an event in {pair.event.name!r}. If "
            "another value marks the event, name it in data.positive."
        )
    gaps = [~known[values[:, 1] == event] for event in (0, 1)]
    for what, lacking, opposite in zip(("censored samples", "events"), gaps, gaps[::-1], strict=True):
        if 2 * lacking.sum() > len(lacking) > 4 and 2 * opposite.sum() < len(opposite):
            raise InputError(
                f"{pair.time.name!r} is empty for {lacking.sum():,} of the {len(lacking):,} {what}, and "
                "leaving them out would bias the study. Make one column with the time of the event where "
                "there is one, and else of the last follow-up."
            )
    if not known.all():
        listed = examples((ids[sample] for sample in np.flatnonzero(~known).tolist()), 20)
        events = f", {gaps[1].sum():,} of them with the event" * bool(gaps[1].any())
        notes.append(f"Left out {(~known).sum():,} sample(s) without a time or a status{events}: {listed}.")
    outcome = Survival(values[known], spelling=spelling)
    if np.ptp(outcome.times) == 0:
        raise InputError(
            f"{pair.time.name!r} is {outcome.times[0]:g} for every sample. To predict the status alone, "
            f"name {pair.event.name!r} in data.target."
        )
    others = f", and {examples(spelling[2:])} is censored" * (len(spelling) > 2)
    notes.append(
        f"In {pair.event.name!r}, {spelling[1]!r} is the event ({count(outcome.n_events, 'sample')})"
        f"{others}; data.positive names another."
    )
    return Labelled(np.flatnonzero(known), outcome)


def followed_cohort(
    joined: Joined, settings: DataSettings, time: str | None, spelling: Sequence[str], notes: list[str]
) -> Floats | None:
    """New samples' outcomes: in the columns that are named, else in training's, else in the labels' own."""
    trained = [column for name in (time, spelling[0]) if name and (column := joined.find(name))]
    if settings.target is None and len(trained) == 2:
        pair = Endpoint(*trained)
    elif settings.target is None and joined.labels is None:
        return None
    else:
        pair = _stated(joined, settings)
        if pair.time.name != time:
            notes.append(f"Took {pair} as the outcome. Its times must be in the unit of {time!r}.")
    values, own = times_and_events(pair, joined.ids, settings, notes, spelling)
    notes.append(f"In {own[0]!r}, {own[1]!r} is the event.")
    return values


def times_and_events(
    pair: Endpoint, ids: Sequence[str], settings: DataSettings, notes: list[str], trained: Sequence[str] = ()
) -> tuple[Floats, tuple[str, ...]]:
    """`Survival.values` with NaN where unknown, and its `spelling`. A cohort may be spelled as `trained`."""
    times = without_placeholders(pair.time, settings, notes).numbers("A time is a duration, not a date.")
    if len(negative := np.flatnonzero(times < 0).tolist()):
        listed = examples(f"{ids[sample]} ({times[sample]:g})" for sample in negative)
        raise InputError(
            f"{pair.time.source}: {pair.time.name!r} is negative for {listed}. Correct it, or empty the cell "
            "to leave the sample out; if the number means no value, list it in data.missing."
        )
    codes, levels = without_placeholders(pair.event, settings, notes).categories(notes)
    keys, as_trained = list(map(class_key, levels)), list(map(class_key, trained[1:]))
    # Under another name, the same codes may mean the opposite.
    same = trained and class_key(trained[0]) == class_key(pair.event.name)
    if settings.positive is None and same and set(keys) <= set(as_trained):
        event = trained[1]
    else:
        event = _event(pair, levels, settings.positive)
    is_event = [float(key == class_key(event)) for key in keys]
    others = [level for level, own in zip(levels, is_event, strict=True) if not own]
    return np.column_stack([times, np.append(is_event, np.nan)[codes]]), (pair.event.name, event, *others)


def _event(pair: Endpoint, levels: Sequence[str], stated: str | None) -> str:
    """The value that marks an event. It is never guessed: the wrong one gives a result that looks sound."""
    column, codes = pair.event, list(map(code_of, levels))
    if stated is not None:
        for level, code in zip(levels, codes, strict=True):
            if class_key(stated) in (class_key(level), code):
                return level
        raise InputError(f"data.positive: {column.name!r} has no value {stated!r}. {suggest(stated, levels)}")
    said = said_of(pair, levels)
    bare = all(_BARE.fullmatch(class_key(level)) for level in levels)
    if not (bare and _TWO_FACED.search(column.name)):
        if said.count(True) == 1 and (None not in said or len(levels) == 2):
            return levels[said.index(True)]
        if sorted(codes) in (["0", "1"], ["1", "2"], ["1"]) and said[codes.index(max(codes))] is not False:
            return levels[codes.index(max(codes))]
        if said.count(False) == len(levels) or codes == ["0"]:
            return "(none)"
    raise InputError(
        f"It is not plain which value of {column.name!r} marks the event: {examples(levels, 12)}. Name it "
        "in data.positive, and the others count as censored. If several do, make one column of 0 and 1."
    )
