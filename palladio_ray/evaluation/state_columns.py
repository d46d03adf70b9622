"""Which column holds each state's probability."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from palladio_ray.data.inference.names import composed
from palladio_ray.data.tables.cells import is_number, spell
from palladio_ray.data.tables.table import Table, has_fraction
from palladio_ray.errors import InputError, examples

_SCORE = r"(?:p|pr|prob|proba|probability|score)"
_WORD = rf"(?:{_SCORE}|\.?pred)"
# Not `pred` or `y_pred`, which usually hold the predicted class.
_LONE = re.compile(rf"(?:(?:y|pred|predicted)[ _.-])?{_SCORE}", re.IGNORECASE)
# What stands before and after the state: P(A), P(class = A | x), p_A, prob_class_A, p1, A_prob, and A alone.
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"({_WORD} ?[(\[] *(?:\w[\w .]*= *)?)(.+?)( *(?:\|.*)?[)\]])",
        rf"({_WORD}[ _.:-])(.+)()",
        rf"({_WORD}[ _.-]class[ _.-]?)(.+)()",
        rf"({_WORD})(\d+)()",
        rf"()(.+)([ _.-]{_WORD})",
        r"()(.+)()",
    )
]
_NOT_STATES = re.compile(r"val(ue)?|adj|class|label|max|sum|total", re.IGNORECASE)
_BARE = ("", "")
_REMEDY = "Name each state's column with --prob STATE=COLUMN."


def as_observed(state: str, observed: Sequence[str]) -> str:
    """The state as the actual column spells it, if the two differ only as True from true, or 1.0 from 1."""
    if state in observed:
        return state
    alike = [name for name in observed if _plain(name) == _plain(state)]
    return alike[0] if len(alike) == 1 else state


def _plain(state: str) -> str:
    """R and SQL write a space in a column's name as a dot or an underscore."""
    return spell(float(state)) if is_number(state) else re.sub("[._]", " ", composed([state])[0].casefold())


def given_columns(pairs: Sequence[str], table: Table, observed: Sequence[str]) -> dict[str, int]:
    """From STATE=COLUMN. Either may hold an equals sign of its own, as in >=50K=P(>=50K)."""
    columns: dict[str, int] = {}
    for pair in composed(pairs):
        readings = [(pair[:at].strip(), pair[at + 1 :].strip()) for at, c in enumerate(pair) if c == "="]
        if not (readings := [(state, name) for state, name in readings if state and name]):
            raise InputError(f"--prob takes STATE=COLUMN, such as --prob tumour=p_tumour, not {pair!r}.")
        state, name = next((reading for reading in readings if reading[1] in table.names), readings[0])
        state, column = as_observed(state, observed), table.position(name)
        if state in columns or column in columns.values():
            twice = f"state {state!r}" if state in columns else f"column {name!r}"
            raise InputError(f"--prob names the {twice} twice. Give each state one column of its own.")
        columns[state] = column
    return columns


def inferred_columns(
    table: Table, observed: Sequence[str], taken: Collection[int], positive: str | None
) -> dict[str, int]:
    """The columns that are named alike and cover most of the observed states, in the table's order."""
    spelling = {_plain(state): state for state in observed} | {state: state for state in observed}
    families: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for column, name in enumerate(table.names):
        for match in (pattern.fullmatch(name) for pattern in _SPELLINGS if column not in taken):
            if match:
                state = spelling.get(match[2]) or spelling.get(_plain(match[2]), match[2])
                families[match[1].lower(), match[3].lower()].append((state, column))
    coverage = {
        family: len({state for state, _ in found} & {*observed}) for family, found in families.items()
    }
    most = max(coverage.values(), default=0)
    best = [family for family in families if coverage[family] == most and (most or family != _BARE)]
    if not most:
        return _without_a_match(table, observed, positive, [families[family] for family in best])
    if len(best) > 1:
        rivals = (table.names[next(c for s, c in families[family] if s in observed)] for family in best)
        raise InputError(f"{table.source} has rival columns of probabilities: {examples(rivals)}. {_REMEDY}")
    found = families[best[0]]
    if twice := [state for state, n in Counter(s for s, _ in found).items() if n > 1 and state in observed]:
        raise InputError(f"{table.source} has several columns for the state {twice[0]!r}. {_REMEDY}")

    unseen = [
        c for s, c in found if s not in observed and not _NOT_STATES.fullmatch(s) and _could_be(table, c)
    ]
    seen = [column for state, column in found if state in observed]
    if best[0] == _BARE:
        # Any column has a bare name. Only a sum of 1 shows that it is a state that never occurs.
        unseen = [column for column in unseen if _is_real(table, column)]
        unseen = unseen if not sum_to_one(table, seen) and sum_to_one(table, seen + unseen) else []
    elif unseen and sum_to_one(table, seen):
        unseen = [column for column in unseen if sum_to_one(table, [*seen, column])]
    return {state: column for state, column in found if state in observed or column in unseen}


def _without_a_match(
    table: Table, observed: Sequence[str], positive: str | None, families: list[list[tuple[str, int]]]
) -> dict[str, int]:
    """A lone column such as `probability` or `p_tumour` is that of the state named as positive."""
    lone = [column for column, name in enumerate(table.names) if _LONE.fullmatch(name)]
    lone += [column for found in families for state, column in found if state == positive]
    if positive and len(lone) == 1:
        return {positive: lone[0]}
    if len(lone) == 1:
        raise InputError(
            f"{table.source} does not say which state the column {table.names[lone[0]]!r} is for. "
            f"Name one of {examples(observed)} with --positive."
        )
    raise InputError(
        f"No column of {table.source} is named after the states {examples(observed)}, as in "
        f"p_{observed[0]} or P({observed[0]}). It has {examples(table.names, 8)}. {_REMEDY}"
    )


def _is_real(table: Table, column: int) -> bool:
    declared = table.declared.get(column)
    return declared.kind == "numeric" if declared else has_fraction(table.values[:, column])


def _could_be(table: Table, column: int) -> bool:
    values = table.values[:, column]
    return not table.n_words[column] and bool((values >= 0).any() and not ((values < 0) | (values > 1)).any())


def sum_to_one(table: Table, columns: list[int]) -> bool:
    """In every complete row, to within what rounding to two decimals does."""
    total = sum((table.values[:, column] for column in columns), np.zeros(table.n_rows))
    return not (np.abs(total - 1) > 0.0051 * len(columns)).any()
