"""Which column holds the ids, and how the samples of two files are joined by them."""

from collections import Counter
from collections.abc import Collection, Sequence
from operator import ne
from typing import NamedTuple

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.data.inference import links
from palladio_ray.data.inference.names import INDEX_NAME, OUTCOME_NAME, SUBJECT_NAME, composed, is_id_name
from palladio_ray.data.tables.samples import Samples
from palladio_ray.data.tables.table import Table, has_fraction
from palladio_ray.errors import InputError, examples

_MOST_CANDIDATES = 20
_CERTAIN_NAMES = ("id", "sample", "sampleid", "sample_id", "sample id")


class Ids(NamedTuple):
    """A table's ids, and their column unless the table keeps them apart."""

    ids: tuple[str, ...]
    column: int | None = None
    rows: Ints | None = None  # each id's row, if the ids are spelled as another file has them
    note: str = ""


def ids_in(table: Table, column: int) -> Ids:
    return Ids(tuple(composed(table.strings(column))), column)


def counts_rows(values: Floats) -> bool:
    return len(values) >= 5 and values[0] in (0, 1) and bool((values[1:] == values[:-1] + 1).all())


def candidates(
    table: Table, named: str | None, taken: Collection[str | None] = (), *, bold: bool
) -> list[Ids]:
    """The columns that could name the rows, the likeliest first.

    With `bold`, a first column of distinct whole numbers counts whatever its name: a join will test it.
    """
    if named is not None:
        return [ids_in(table, table.position(named))]
    wordy = _wordy(table)
    edges = {*range(len(table.names))[:_MOST_CANDIDATES], len(table.names) - 1}
    found = [] if table.row_names is None else [Ids(tuple(composed(table.row_names)))]
    row_numbers = []
    for column in sorted({0, *wordy, *(column for column in edges if is_id_name(table.names[column]))}):
        name, values = table.names[column], table.values[:, column]
        certain = name.lower() in _CERTAIN_NAMES
        if name in taken or (has_fraction(values) and not certain and column not in wordy):
            continue
        own = ids_in(table, column)
        filled = [text for text in own.ids if text]
        share = len(set(filled)) / max(len(filled), table.n_rows / 2)
        if table.n_words[column] == 0 and (
            (INDEX_NAME.fullmatch(name) and share == 1) or (counts_rows(values) and not is_id_name(name))
        ):
            row_numbers.append(own)
        elif (
            (certain and (share > 0.2 or (name.lower() != "id" and len(set(filled)) >= 5)))
            or (is_id_name(name) and share > 0.5)
            or (column in wordy and share > (0.8 if column else 0.95) and (column == 0 or table.n_rows > 5))
            or (bold and column == 0 and share == 1 and table.has_header)
        ):
            found.append(own)
    # Two files' row numbers always match, and prove nothing.
    return found or row_numbers


def _wordy(table: Table) -> list[int]:
    return list(np.flatnonzero(2 * table.n_words > table.n_rows)[:_MOST_CANDIDATES].tolist())


def is_row_number(table: Table, ids: Ids | None) -> bool:
    return ids is not None and ids.column is not None and counts_rows(table.values[:, ids.column])


def common_key(data: Table, labels: Table, taken: Collection[str | None]) -> tuple[Ids, Ids] | None:
    """Two columns that hold the same values in another order, although neither need look like ids.

    Pairing such files by position, or by row number, would give samples each other's outcomes.
    """
    pairs = [(ours, theirs) for theirs in _wordy(labels) for ours in _wordy(data)]
    if data.has_header and labels.has_header:
        shared = set(labels.names).intersection(data.names)
        pairs += [
            (data.names.index(name), theirs) for theirs, name in enumerate(labels.names) if name in shared
        ]
    elif data.format:
        pairs.append((0, 0))
    for ours, theirs in pairs:
        name, other = labels.names[theirs], ids_in(labels, theirs)
        if name in taken or OUTCOME_NAME.fullmatch(name) or len(set(other.ids)) < max(5, labels.n_rows / 3):
            continue
        own = ids_in(data, ours)
        if overlap(list(set(own.ids)), list(set(other.ids)))[1] > 0.5 and any(map(ne, own.ids, other.ids)):
            return own, other
    return None


def overlap(ours: Sequence[str], theirs: Sequence[str]) -> tuple[int, float]:
    """How many ids two lists share, and what part of all their ids that is."""
    shared = len(set(theirs).intersection(ours) - {""})
    return shared, shared / (len(ours) + len(theirs) - shared)


def translated(
    table: Table,
    theirs: Sequence[Ids],
    ours: Sequence[Sequence[str]],
    sheets: Sequence[Table],
    data: Table | None,
) -> list[Ids]:
    """A table's ids as those of the data, where more samples are found that way than as they stand."""
    theirs = [ids for ids in theirs if _are_distinct(ids.ids)]
    pairs = [(own, ids) for own in ours for ids in theirs]
    shared = [overlap(own, ids.ids)[0] * _are_distinct(own) for own, ids in pairs]
    most, found = max(shared, default=0), []
    for (own, ids), count in zip(pairs, shared, strict=True):
        if count < most or count == min(len(own), len(ids.ids)):
            continue
        ways = [("as R rewrites names", links.by_r_names(own, ids.ids))]
        if not most:
            for sheet in [*sheets, *([data] if data else [])]:
                ways.append(
                    (f"through {sheet.source}", links.by_sheet(own, ids.ids, sheet, is_data=sheet is data))
                )
            name = "" if ids.column is None else table.names[ids.column]
            of_subjects = SUBJECT_NAME.fullmatch(name) is not None
            ways.append(("by how they start", links.by_prefix(own, ids.ids, of_subjects=of_subjects)))
        for how, places in ways:
            used = set(places.values())
            if len(places) > count and (2 * len(places) >= len(own) or 2 * len(used) >= len(ids.ids)):
                rest = [row for row in range(len(ids.ids)) if row not in used]
                sample, row = next(
                    ((name, row) for name, row in places.items() if name != ids.ids[row]), ("", 0)
                )
                note = (
                    f"Ids were matched with those of {table.source} {how}: {sample!r} has {ids.ids[row]!r}."
                )
                spelled = (*places, *(ids.ids[row] for row in rest))
                found.append(Ids(spelled, ids.column, np.array([*places.values(), *rest]), note))
                break
    return found


def _are_distinct(ids: Sequence[str]) -> bool:
    filled = [name for name in ids if name]
    return len(set(filled)) == len(filled)


def in_rows(table: Table, ids: Ids | None) -> Samples:
    rows = np.arange(table.n_rows) if ids is None or ids.rows is None else ids.rows
    return Samples(table, rows) if ids is None else Samples(table, rows, ids.ids, ids.column)


def check_distinct(samples: Samples) -> None:
    if samples.ids is None:
        return
    source = samples.table.source
    if "" in samples.ids:
        place = f"{'column' if samples.transposed else 'row'} {samples.rows[samples.ids.index('')] + 1}"
        raise InputError(f"{source}: {place} has values but no sample id. Give it one, or remove it.")
    if repeated := [name for name, count in Counter(samples.ids).items() if count > 1]:
        raise InputError(
            f"{source} has repeated sample ids: {examples(repeated)}. Give each sample its own id; "
            "for several samples of one subject, name a column of subjects in data.groups; and if each row "
            "is one measurement, name its columns in data.long."
        )


def positions_of(ids: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each id is in the other list, or -1."""
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, -1) for name in ids], dtype=np.int64)


def join(data: Samples, labels: Samples, notes: list[str], *, overlap: bool = False) -> Samples:
    """The labels in the order of the data's samples, of which some may have none."""
    ours, theirs = data.table.source, labels.table.source
    check_distinct(data)
    check_distinct(labels)
    if data.ids is None or labels.ids is None:
        if len(data) != len(labels):
            raise InputError(
                f"{ours} has {len(data):,} samples and {theirs} has {len(labels):,}, and without ids in both "
                "they can be paired only by position. Add the ids, or make the counts agree."
            )
        if data.table.format or labels.ids:  # of arrays it goes without saying
            without = ours if data.ids is None else theirs
            notes.append(f"{without} has no sample ids, so samples and labels were paired by position.")
        return labels
    found = positions_of(data.ids, labels.ids)
    only_ours = [name for name, position in zip(data.ids, found, strict=True) if position < 0]
    only_theirs = sorted(set(labels.ids).difference(data.ids))
    if only_ours and only_theirs and not overlap:
        raise InputError(
            f"The sample ids do not match: {examples(only_ours)} only in {ours}, and {examples(only_theirs)} "
            f"only in {theirs}. Ids are compared as text, so 007 is not 7. Correct them, or set "
            f"data.overlap = true to use the {len(found) - len(only_ours):,} samples that are in both."
        )
    if only_theirs:
        notes.append(
            f"Left out {len(only_theirs):,} id(s) of {theirs} that {ours} lacks: {examples(only_theirs, 20)}."
        )
    return labels.take(found)


def join_metadata(
    ids: Sequence[str] | None, table: Table, sheets: Sequence[Table], notes: list[str]
) -> Samples:
    """A further table's rows in the order of `ids`. It may lack samples, or have more."""
    found = candidates(table, None, bold=True)
    found += translated(table, found, [ids or ()], [own for own in sheets if own is not table], None)
    best = max(found, key=lambda own: overlap(own.ids, ids or ()), default=None)
    if ids is None or best is None or not overlap(best.ids, ids)[0]:
        raise InputError(
            f"No column of {table.source} holds the samples' ids"
            f"{f' ({examples(ids, 3)})' if ids else ', for the data has none'}. It is joined by id: add them."
        )
    notes += [best.note] * bool(best.note)
    samples = in_rows(table, best)
    check_distinct(samples)
    return samples.take(positions_of(ids, best.ids))
