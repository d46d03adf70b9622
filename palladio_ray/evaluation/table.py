"""From a user's table to cases, and to the rule that their options ask for."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.data import read_table
from palladio_ray.data.inference.names import class_key, composed, is_id_name
from palladio_ray.data.inference.positive import positive_class
from palladio_ray.data.tables.cells import among
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table, Text
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.evaluation.classes import Rule, evaluate_classes
from palladio_ray.evaluation.result import Evaluation
from palladio_ray.evaluation.state_columns import as_observed, given_columns, inferred_columns, sum_to_one
from palladio_ray.filesystem import file_name
from palladio_ray.metrics.cases import Cases, Combine, combine_sequences, last_rows
from palladio_ray.wording import listing

MOST_STATES = 1000
_ROUNDING = 1e-6  # a float32 probability may pass 1 by this much


@dataclass(frozen=True)
class Request:
    """The options of `palladio-ray evaluate`."""

    actual: str
    prob: Sequence[str] = ()
    positive: str | None = None
    threshold: float | None = None
    sequence: str | None = None
    sequence_rule: Literal["max", "threshold"] | None = None
    combine: Combine = "max"
    id: str | None = None
    scores: bool = False


def evaluate_table(url: str, request: Request) -> Evaluation:
    _check(request)
    named = composed([name for name in (request.sequence, request.id) if name])
    table = read_table(url, verbatim=named)
    target, *others = (table.position(name) for name in (*composed([request.actual]), *named))
    if request.sequence and others[0] == target:
        raise InputError(f"--sequence names {request.actual!r}, the actual class. Name the column of ids.")
    actual, notes = table.text(target), list(table.notes)
    _refuse_missing(table, target, actual.codes < 0, "actual class")
    _check_number(table, len(actual.levels), f"column {request.actual!r} has")
    columns = _columns(request, table, actual.levels, target, others)
    # `Ill` beside `ill` is a slip of the hand, unless each has a column of its own.
    spellings = Counter(map(class_key, actual.levels))
    if any(spellings[class_key(state)] > 1 for state in actual.levels if state not in columns):
        actual = Column(Samples(table, np.arange(table.n_rows)), target).categories(notes)
        columns = _columns(request, table, actual.levels, target, others)
    positive = request.positive and as_observed(as_observed(request.positive, actual.levels), list(columns))
    rule, positive = _rule(request, table, columns, actual, positive)

    notes += _notes(request, table, columns, actual.levels, rule, positive)
    states = (*(state for state in actual.levels if state not in columns), *columns)
    codes = np.array([states.index(state) for state in actual.levels])[actual.codes]
    cases = Cases(states, codes, _scores(table, list(columns.values()), request.scores), not request.scores)
    if request.scores and request.threshold is None and rule != "max":
        _check_zero_divides(cases)
    names, independent = None, True
    if request.sequence:
        cases, names = _sequences(table, others[0], cases, request.combine)
        if rule == "positive" and request.combine == "max" and len(names) < table.n_rows:
            notes.append(
                f"A sequence is called {positive!r} if any one of its rows is, which raises sensitivity and "
                "lowers specificity. For repeated measurements of a patient, add --combine mean."
            )
    elif found := [*others, *_id_columns(table, {target, *others, *columns.values()})]:
        names = _names(table, found[0])
        if repeated := [table.names[c] for c in found if len(pc.unique(_names(table, c))) < table.n_rows]:
            independent = False
            notes.append(
                f"Ids repeat in column {repeated[0]!r}, so the rows may not be independent, and the AUC has "
                "no interval. To make one case of the rows that share an id, add "
                f"--sequence {shlex.quote(repeated[0])} --combine mean."
            )
    about = {
        "source": file_name(table.source),
        "target": table.names[target],
        "columns": {state: table.names[column] for state, column in columns.items()},
        "n_rows": table.n_rows,
        "sequence": request.sequence,
        "combine": request.combine if request.sequence else None,
        "notes": notes,
    }
    threshold = request.threshold
    return evaluate_classes(
        cases, names, rule=rule, positive=positive, threshold=threshold, independent=independent, about=about
    )


def _check(request: Request) -> None:
    threshold = request.threshold
    if threshold is not None and not (math.isfinite(threshold) and (request.scores or 0 <= threshold <= 1)):
        wanted = "a finite number" if request.scores else "a probability, from 0 to 1"
        raise InputError(f"--threshold must be {wanted}, not {threshold:g}.")
    if request.sequence and request.id:
        raise InputError("Sequences are named by the --sequence column. Leave out --id.")
    if request.combine != "max" and not request.sequence:
        raise InputError("--combine applies to the rows of a sequence. Name their id column with --sequence.")


def _check_number(table: Table, n_states: int, what: str) -> None:
    if n_states > MOST_STATES:
        raise InputError(
            f"{table.source}: {what} {n_states:,} different states; the limit is {MOST_STATES:,}. "
            "--actual must name the column of classes."
        )


def _refuse_missing(table: Table, column: int, missing: Mask, what: str) -> None:
    if n := np.count_nonzero(missing):
        more = f", and in {n - 1:,} more" if n > 1 else ""
        raise InputError(
            f"{table.source}: the {what} in column {table.names[column]!r} is missing in row "
            f"{missing.argmax() + 1}{more}. Fill in or remove each such row."
        )


def _check_zero_divides(cases: Cases) -> None:
    """It divides logits and decision values, but would call every percentage or concentration positive."""
    low, high = cases.scores.min(), cases.scores.max()
    if low >= 0 or high <= 0:
        raise InputError(
            f"The scores run from {low:g} to {high:g}, so the default threshold of 0 does not divide them. "
            "Give a --threshold, such as 50 for percentages. The curves and the AUC do not depend on it."
        )


def _columns(
    request: Request, table: Table, observed: Sequence[str], target: int, ids: list[int]
) -> dict[str, int]:
    if request.prob:
        columns = given_columns(request.prob, table, observed)
    else:
        positive = request.positive and as_observed(request.positive, observed)
        columns = inferred_columns(table, observed, {target, *ids}, positive)
    if taken := [column for column in columns.values() if column in (target, *ids)]:
        what = "the actual class" if taken[0] == target else "the column of ids"
        raise InputError(f"--prob names {table.names[taken[0]]!r}, {what}. Name a column of probabilities.")
    _check_number(table, len(columns), "the probabilities are for")
    return columns


def _rule(
    request: Request, table: Table, columns: dict[str, int], actual: Text, positive: str | None
) -> tuple[Rule, str | None]:
    observed = actual.levels
    if positive and positive not in columns:
        raise InputError(
            f"The positive state {positive!r} has no column of probabilities. {suggest(positive, columns)} "
            f"Or add --prob {positive}=COLUMN."
        )
    without = [state for state in observed if state not in columns]
    lone = len(columns) == 1 and (bool(request.prob) or len(observed) <= 2)
    if (positive or lone) and not request.sequence_rule:
        positive = positive or next(iter(columns))
        if positive not in observed and len(without) > 1:
            raise InputError(f"{positive!r} is no state of {request.actual!r}. {suggest(positive, observed)}")
        return "positive", positive
    if without:
        raise InputError(
            f"{table.source}: no column of probabilities for the actual state{'s' * (len(without) > 1)} "
            f"{examples(without)}. Give every state a --prob STATE=COLUMN, or set one against the rest with "
            "--positive and no --sequence-rule."
        )
    if len(columns) == 1:
        raise InputError("--sequence-rule chooses among states, but only one has a column. Leave it out.")
    if len(columns) == 2 and not request.sequence_rule:
        complementary = not request.sequence and sum_to_one(table, list(columns.values()))
        if complementary or request.threshold is not None:
            states = sorted(columns)
            return "positive", states[positive_class(states, [])]
    return request.sequence_rule or "max", positive


def _notes(
    request: Request,
    table: Table,
    columns: dict[str, int],
    observed: Sequence[str],
    rule: Rule,
    positive: str | None,
) -> list[str]:
    notes = []
    if not request.prob:
        pairs = [f"{table.names[column]!r} for {state!r}" for state, column in columns.items()]
        notes.append(f"Probabilities were found by name: {listing(pairs, 3)}.")
    if rule == "positive" and not request.positive and len(columns) > 1:
        notes.append(f"The positive state is {positive!r}. To change it, use --positive.")
    if rule == "max" and request.threshold is not None:
        notes.append(
            "The most probable class is assigned, so --threshold only sets where the report's ROC curve "
            "starts. To assign by it, add --positive STATE or --sequence-rule threshold."
        )
    if len(observed) == 1:
        notes.append(f"Only the class {observed[0]!r} occurs, so the AUC is undefined.")
    elif absent := [state for state in columns if state not in observed]:
        notes.append(f"The AUC is undefined for {examples(absent)}, which no case has as its actual class.")
    return notes


def _scores(table: Table, columns: list[int], any_scale: bool) -> Floats:
    scores = np.empty((table.n_rows, len(columns)), order="F")
    for values, column in zip(scores.T, columns, strict=True):
        values[:] = table.numbers(column, "Correct or remove the row.")
        _refuse_missing(table, column, np.isnan(values), "probability")
        if not any_scale and (outside := (values < -_ROUNDING) | (values > 1 + _ROUNDING)).any():
            remedy = "For percentages add --scores --threshold 50, and for any other scale --scores."
            raise table.bad_cell(outside, column, f"but a probability is from 0 to 1. {remedy}")
    return scores if any_scale else scores.clip(0, 1, out=scores)


def _id_columns(table: Table, taken: set[int]) -> list[int]:
    """Those that name the rows, with words before numbers."""
    found = [
        column
        for column, name in enumerate(table.names)
        if is_id_name(name) or name.lower() in ("case", "sequence")
    ]
    return sorted((column for column in found if column not in taken), key=lambda c: not table.n_words[c])


def _names(table: Table, column: int) -> pa.Array:
    """The column as text, without making a Python string of each of millions of ids."""
    rows, cells = table.written.of_column(column)
    if len(rows) == table.n_rows:
        return cells.take(rows.argsort(kind="stable"))
    values = table.values[:, column]
    if not len(rows) and (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
        return pa.array(values.astype(np.int64))
    return pa.array(table.strings(column))


def _sequences(table: Table, column: int, rows: Cases, how: Combine) -> tuple[Cases, pa.Array]:
    encoded = _names(table, column).dictionary_encode()
    sequence: Ints = encoded.indices.to_numpy().astype(np.int64)
    absent = among(encoded.dictionary.cast(pa.large_string()), table.missing)
    _refuse_missing(table, column, absent[sequence], "sequence id")
    cases = combine_sequences(rows, sequence, how)
    if (differs := rows.actual != cases.actual[sequence]).any():
        row = int(differs.argmax())
        last = last_rows(sequence)[sequence[row]]
        raise InputError(
            f"{table.source}: sequence {table.cell(row, column)!r} has two actual classes, "
            f"{rows.states[rows.actual[row]]!r} in row {row + 1} and {rows.states[rows.actual[last]]!r} "
            f"in row {last + 1}. Correct the class, or give those rows different ids."
        )
    return cases, encoded.dictionary
