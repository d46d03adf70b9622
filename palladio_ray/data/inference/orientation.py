"""Whether a table's samples are its rows or its columns, and which of its columns are samples at all."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.ids import (
    Ids,
    candidates,
    common_key,
    ids_in,
    in_rows,
    is_row_number,
    overlap,
    translated,
)
from palladio_ray.data.inference.names import (
    DESIGN_NAMES,
    INDEX_NAME,
    OUTCOME_NAME,
    any_of,
    composed,
    is_id_name,
    matches,
)
from palladio_ray.data.tables.samples import Samples
from palladio_ray.data.tables.table import Table, numbered
from palladio_ray.errors import InputError, examples

_ANNOTATION = re.compile(
    r"chr(om(osome)?)?|start|end|stop|strand|pos(ition)?|(gene|effective|transcript)?[ _.]?length|width|gc"
    r"|description|entrez.*|m/?z|rt|mass|(grand )?total|sum|mean|average"
    r"|mass_to_charge|retention[ _]time|charge|taxid",
    re.IGNORECASE,
)

_FEATURE_NAME = re.compile(r"accession|(gene|protein)([ _.]?(name|symbol))?|symbol", re.IGNORECASE)


def orient(
    table: Table, labels: Table | None, settings: DataSettings, notes: list[str], sheets: Sequence[Table] = ()
) -> tuple[Samples, Samples | None]:
    """The data's samples, and those of the labels, each with the ids by which they match.

    One of the `sheets` may say which sample belongs to which of the labels' patients.
    """
    labels = labels and upright(labels, table, notes)
    side: str = table.samples_on if settings.samples_on == "auto" else settings.samples_on
    roles = {
        settings.target,
        *(settings.design_columns - {settings.groups}),
        *settings.covariates,
        *table.outputs,
    }
    label_ids = [] if labels is None else _label_ids(table, labels, settings, roles)

    def by_common_key() -> tuple[Samples, Samples] | None:
        stated = settings.id_column or settings.labels_id_column
        if labels is None or len(labels.names) == 1 or side == "columns" or stated:
            return None
        key = common_key(table, labels, roles)
        return key and (in_rows(table, key[0]), in_rows(labels, key[1]))

    if labels is None or not label_ids:
        if keyed := by_common_key():
            return keyed
        if side == "auto":
            side = (
                _side_by_outcome(table, settings)
                if labels is None
                else _side_by_count(table, labels, settings)
            )
        own = candidates(table, settings.id_column, {*roles, *_subjects(table, settings)}, bold=False)
        data = (
            _in_columns(table, (), settings, notes)
            if side == "columns"
            else in_rows(table, next(iter(own), None))
        )
        return data, None if labels is None else in_rows(labels, None)

    ours = candidates(table, settings.id_column, roles, bold=True) if side != "columns" else []
    header = composed(table.names) if side != "rows" and table.has_header else []
    rest = header[1:] if table.n_words[0] else header
    label_ids += translated(labels, label_ids, [rest, *(own.ids for own in ours)], sheets, table)
    down = [(overlap(own.ids, other.ids), own, other) for own in ours for other in label_ids]
    in_a_column, own_ids, down_ids = max(
        down, key=lambda entry: entry[0], default=((0, 0.0), None, label_ids[0])
    )
    in_header, across_ids = max(
        ((overlap(rest, other.ids), other) for other in label_ids), key=lambda e: e[0]
    )
    if in_header[0] and in_header[0] == in_a_column[0] and _too_close(in_header[1], in_a_column[1]):
        raise _ambiguous(table, f"The ids of {labels.source} are both in its header and in a column")
    if in_header[0] and in_header > in_a_column:
        if side == "auto" and _only_counts(rest, in_header[0], table.n_rows, labels):
            raise _ambiguous(table, f"The ids of {labels.source} match only numbers that count its columns")
        notes += [across_ids.note] * bool(across_ids.note)
        return _in_columns(table, across_ids.ids, settings, notes), in_rows(labels, across_ids)
    # Two files' row numbers always match, and prove nothing.
    proven = in_a_column[0] and not (is_row_number(table, own_ids) and is_row_number(labels, down_ids))
    if not proven and (keyed := by_common_key()):
        return keyed
    if own_ids and in_a_column[0]:
        if side == "auto" and _only_counts(own_ids.ids, in_a_column[0], len(table.names) - 1, labels):
            raise _ambiguous(table, f"The ids of {labels.source} match only numbers that count its rows")
        notes += [down_ids.note] * bool(down_ids.note)
        return in_rows(table, own_ids), in_rows(labels, down_ids)
    if side == "auto" and not ours:
        side = _side_by_count(table, labels, settings)
    if ours or (side == "columns" and table.has_header):
        seen = [f"its header has {examples(header, 4)}"] if header else []
        seen += [f"its rows are {examples(ours[0].ids, 4)}"] if ours else []
        raise InputError(
            f"None of the ids in {labels.source} ({examples(label_ids[0].ids, 4)}) is in {table.source}: "
            f"{', and '.join(seen)}. Ids are compared as text, so 007 is not 7. "
            "Spell them alike, or name their columns in data.id_column and data.labels_id_column."
        )
    data = _in_columns(table, (), settings, notes) if side == "columns" else in_rows(table, None)
    return data, in_rows(labels, label_ids[0])


def upright(labels: Table, table: Table, notes: list[str]) -> Table:
    """Labels that have a column for each sample, turned."""
    if len(labels.names) < max(3, 2 * labels.n_rows) or labels.row_names is not None:
        return labels
    known = {*table.names, *(table.row_names or table.strings(0))}
    first = labels.strings(0)
    if labels.has_header:
        is_turned = 2 * len(known.intersection(labels.names)) > len(labels.names) and known.isdisjoint(first)
        is_named = labels.names[0] not in known or is_id_name(labels.names[0])
    else:
        cells = labels.transposed([""] * labels.n_rows).strings(0)
        is_turned = labels.n_rows == 1 and (
            first[0] not in known or first[0] in cells[1:] or table.n_rows > 1
        )
        is_named = OUTCOME_NAME.fullmatch(first[0]) is not None
    if not is_turned:
        return labels
    notes.append(f"{labels.source} has a column for each sample.")
    body = labels.select(np.arange(int(is_named), len(labels.names)))
    turned = body.transposed(first if is_named else numbered(labels.n_rows))
    return replace(turned, has_header=is_named, row_names=body.names if labels.has_header else None)


def _subjects(table: Table, settings: DataSettings) -> set[str]:
    """The columns of subjects, which do not name the samples."""
    if settings.groups != "auto":
        return settings.design_columns
    columns = {
        name: table.names.index(name) for name in filter(DESIGN_NAMES["groups"].fullmatch, table.names)
    }
    return {name for name, column in columns.items() if len(set(table.strings(column))) < table.n_rows}


def _label_ids(table: Table, labels: Table, settings: DataSettings, roles: set[str | None]) -> list[Ids]:
    if len(labels.names) == 1 and labels.row_names is None:
        return []
    found = candidates(labels, settings.labels_id_column, roles, bold=True)
    if found or labels.has_header or labels.names[0] in roles:
        return found
    # Numbers without a header are ids if the data has them too.
    first = ids_in(labels, 0)
    return [first] if any(overlap(own, first.ids)[1] > 0.5 for own in (table.names, table.strings(0))) else []


def _only_counts(ids: Sequence[str], matched: int, other_side: int, labels: Table) -> bool:
    """Whether ids 1, 2, 3 and so on are as likely the features': labels numbered alike always match some."""
    doubtful = matched < len(ids) and (other_side == labels.n_rows or 4 * matched < len(ids))
    return doubtful and any(tuple(ids) == tuple(map(str, range(at, at + len(ids)))) for at in (0, 1))


def for_features(patterns: Sequence[str], data: Samples, table: Table) -> list[str]:
    """The patterns that pick features: with samples in columns, those that picked none of the columns."""
    return [pattern for pattern in patterns if not (data.transposed and matches(pattern, table.names).any())]


def feature_ids(table: Table, settings: DataSettings, samples: Sequence[str] = ()) -> Ids | None:
    """What names the rows, if they are features."""
    if settings.id_column is not None:
        return ids_in(table, table.position(settings.id_column))
    if table.row_names is not None:
        return Ids(table.row_names)
    wordy = 2 * table.n_words > table.n_rows
    # An export's own serial numbers mean nothing to a reader, where accessions do.
    for column in np.flatnonzero((table.n_words == table.n_rows) & ~wordy[0])[:5].tolist():
        if _FEATURE_NAME.fullmatch(table.names[column]) or (
            column == 1 and INDEX_NAME.fullmatch(table.names[0])
        ):
            return ids_in(table, column)
    named = (
        table.names[0] not in samples
        if samples
        else table.samples_on == "columns" or is_id_name(table.names[0])
    )
    return ids_in(table, 0) if wordy[0] or (named and table.has_header) else None


def _too_close(one: float, other: float) -> bool:
    """Whether neither side's ids are nearly all accounted for while the other's are not."""
    return max(one, other) < 0.5 or min(one, other) > 0.8 * max(one, other)


def _ambiguous(table: Table, reason: str) -> InputError:
    return InputError(
        f"The samples of {table.source} could be its rows or its columns. {reason}. "
        'Set data.samples_on to "rows" or "columns".'
    )


def _side_by_outcome(table: Table, settings: DataSettings) -> str:
    """Samples are in columns when the outcome is the name of a row."""
    if settings.target in table.names or not table.n_words[0]:
        return "rows"
    if settings.target is not None:
        return "columns" if settings.target in table.strings(0) else "rows"
    if any(map(OUTCOME_NAME.fullmatch, table.names)):
        return "rows"
    return "columns" if any(map(OUTCOME_NAME.fullmatch, set(table.strings(0)))) else "rows"


def _side_by_count(table: Table, labels: Table, settings: DataSettings) -> str:
    n_columns = len(_in_columns(table, (), settings, []))
    if table.n_rows == labels.n_rows == n_columns:
        raise _ambiguous(table, f"It has {labels.n_rows} of each, and no ids to tell by")
    return "columns" if n_columns == labels.n_rows else "rows"


def _in_columns(table: Table, wanted: Sequence[str], settings: DataSettings, notes: list[str]) -> Samples:
    names = composed(table.names)
    features = feature_ids(table, settings, wanted)
    chosen = np.ones(len(names), bool)
    if features is not None and features.column is not None:
        chosen[features.column] = False
    kept = any_of(settings.keep, names)
    dropped = chosen & (any_of(settings.ignore, names) | (~kept & kept.any()))
    known = set(wanted)
    annotation = _annotations(table)
    for column in np.flatnonzero(np.isnan(table.values[0]) & bool(known)).tolist():
        annotation[column] |= names[column] not in known and np.isnan(table.values[:, column]).all()
    annotation &= chosen & ~dropped & ~np.array([name in known for name in names])
    for left_out, why in (
        (dropped, "by data.keep or data.ignore"),
        (annotation, "that describe the features"),
    ):
        if left_out.any():
            listed = examples((names[column] for column in np.flatnonzero(left_out)), 8)
            notes.append(f"Left out {left_out.sum():,} column(s) {why}: {listed}.")
    columns = np.flatnonzero(chosen & ~dropped & ~annotation)
    by = "" if features is None or features.column is None else names[features.column]
    notes.insert(
        0, f"The samples are the columns of {table.source}{f', and {by!r} names the features' * bool(by)}."
    )
    ids = tuple(names[column] for column in columns.tolist()) if table.has_header else None
    return Samples(
        table.transposed(features.ids if features else numbered(table.n_rows)), columns, ids, None, True
    )


def _words_beside_numbers(table: Table) -> Ints:
    """For each column, its words outside the rows that are all text, such as the outcome's."""
    rows, columns = table.words
    textual = 2 * np.bincount(rows, minlength=table.n_rows) > len(table.names)
    textual[textual] = np.isnan(table.values[textual]).all(axis=1)
    return np.bincount(columns[~textual[rows]], minlength=len(table.names))


def _annotations(table: Table) -> Mask:
    """The columns that hold text, that are named like Length, or that come before one that does so."""
    found = np.array([_ANNOTATION.fullmatch(name) is not None for name in table.names])
    n_words = _words_beside_numbers(table)
    for column in np.flatnonzero(n_words).tolist():
        found[column] |= n_words[column] > np.count_nonzero(~np.isnan(table.values[:, column]))
    found |= [name in table.unused or name.lower().endswith(("_id", " id")) for name in table.names]
    # Annotation comes as one block before the samples; text at the far end says nothing of what precedes it.
    if found.any() and (last := int(np.flatnonzero(found)[-1])) < len(found) / 2:
        found[:last] = True
    return found
