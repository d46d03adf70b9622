"""New samples for a trained model: their columns matched by name, and encoded as in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.data import JOINER, DataSettings
from palladio_ray.data.blocks import merged, settings_of
from palladio_ray.data.frames import as_table, blocks_of
from palladio_ray.data.inference.blocks import assign
from palladio_ray.data.inference.ids import candidates, overlap, positions_of
from palladio_ray.data.inference.names import class_key, composed, distinct
from palladio_ray.data.inference.orientation import feature_ids
from palladio_ray.data.inference.placeholders import without_placeholders
from palladio_ray.data.inference.survival import followed_cohort
from palladio_ray.data.joined import Inputs, Joined, join_tables, of_blocks, read_tables
from palladio_ray.data.measured import Block, lacking_blocks, matrix_of
from palladio_ray.data.pooling import pooled
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.tables.table import Table, missing_words
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples


@dataclass(frozen=True)
class Cohort:
    """`X` has the columns of the training set's, with NaN for a missing variable or an unseen level.

    `outcomes` is None when the files have none. Else it has a class for each sample, None where unknown,
    or else its row of `Outcome.values`, NaN where unknown.
    """

    X: Floats
    samples: tuple[str, ...]
    missing: tuple[str, ...]  # the features and covariates that the files lack
    unseen: dict[str, tuple[str, ...]]  # by variable, the levels that training did not have
    outcomes: tuple[str | None, ...] | Floats | None
    notes: tuple[str, ...]
    lacking: dict[str, tuple[str, ...]]  # by block, the samples without it
    strata: tuple[str, ...]  # each sample's, by name; empty text where the files do not say


def load_cohort(
    settings: DataSettings,
    features: Variables,
    covariates: Variables,
    *,
    classes: Sequence[str] = (),
    spelling: Sequence[str] = (),
    target: str | None = None,
    strata: str | None = None,
    trained: DataSettings | None = None,
) -> Cohort:
    """The samples of `settings.path`, all of them, whether they have an outcome or not.

    The keywords are as in training. The outcome is the column `settings.target`, else the one named
    `target`, else that of the labels file. Classes take their trained spelling, and cells are pooled as the
    `trained` settings did.
    """
    tables = read_tables(settings)
    return _cohort(
        tables, settings.locating, features, covariates, classes, target, strata, trained, spelling
    )


def cohort_from_arrays(
    X: Any, features: Variables, covariates: Variables, trained: DataSettings | None = None
) -> Cohort:
    """The same for an array or data frame with samples in rows, or a dict of them, and no outcomes."""
    blocks = {
        name: Inputs(as_table(f"X[{name!r}]" if name else "X", own))
        for name, own in (blocks_of(X) or {"": X}).items()
    }
    tables = blocks.get("") or of_blocks(blocks)
    trained = trained or DataSettings()
    settings = DataSettings(samples_on="rows", missing=trained.missing, blocks=trained.blocks)
    return _cohort(tables, settings, features, covariates, (), None, trained.strata, trained)


def _cohort(
    tables: Inputs,
    settings: DataSettings,
    features: Variables,
    covariates: Variables,
    classes: Sequence[str],
    target: str | None,
    strata: str | None,
    trained: DataSettings | None,
    spelling: Sequence[str] = (),
) -> Cohort:
    notes: list[str] = []
    cells = pooled(tables, settings, notes, trained or DataSettings())
    tables, settings = cells.tables, cells.settings
    files = tables.blocks or {"": tables}
    assigned = assign({name or _stem(own.data): own.data for name, own in files.items()}, features)
    parts, read_by = {}, {}
    for block, (name, own) in assigned.items():
        name = name if tables.blocks else ""
        # A block's markers of a missing value hold for it, whatever its file is called.
        markers = settings.of_block(name if name in settings.blocks else block).missing
        read_by[block] = settings_of(name, settings, tables).model_copy(update={"missing": markers})
        table = replace(files[name].data, missing=files[name].data.missing | missing_words(markers))
        parts[block] = _joined(replace(files[name], data=table), read_by[block], own, covariates, notes)
        notes += [f"{files[name].data.source} was taken as the block {block!r}."] * (
            block != name and bool(block)
        )
    joined = merged(parts, notes) if features.blocks else parts[""]
    blocks, missing = [], []
    for place, block in enumerate(features.blocks or [""]):
        within = np.flatnonzero(features.block == place)
        if block in assigned:
            blocks.append(_matched(block, joined, assigned[block][1], read_by[block]))
            within = within[blocks[-1].positions < 0]
        else:
            columns = features.block_columns[block]
            nowhere = np.full(columns.stop - columns.start, -1)
            blocks.append(Block(block, joined.data, np.arange(0), nowhere, {}, settings))
        missing += [features.names[feature] for feature in within.tolist()]

    def meant(column: Column | None, levels: Sequence[str]) -> Column | None:
        """What training took for a value stays one."""
        insisting = settings.model_copy(update={"classes": tuple(levels)})
        return column and without_placeholders(column, insisting, notes)

    known = {name: covariates.levels.get(name, ()) for name in covariates.names}
    more = [(meant(joined.find(name), own), own) for name, own in known.items()]
    nominal = [
        (Column(block.data, int(block.positions[place])), own)
        for block in blocks
        for place, own in block.levels.items()
        if block.positions[place] >= 0
    ]
    unseen = {
        column.name: new
        for column, own in [*nominal, *more]
        if column is not None and own and (new := column.codes(own)[1])
    }
    missing += [name for name, (column, _) in zip(covariates.names, more, strict=True) if column is None]
    outcomes: tuple[str | None, ...] | Floats | None = None
    settings = settings.model_copy(update={"covariates": covariates.names})
    if spelling:
        outcomes = followed_cohort(joined, settings, target, spelling, notes)
    elif (outcome := meant(_outcome(joined, settings, target), classes)) is not None:
        outcomes = _classes(outcome, classes, notes) if classes else outcome.numbers()
    X = matrix_of(blocks, covariates.repeated(more), joined)
    covariates.bend(X[:, features.n_columns :])
    lacking = lacking_blocks(X, features, joined.ids)
    return Cohort(
        X, joined.ids, tuple(missing), unseen, outcomes, tuple(notes), lacking, _strata(joined, strata)
    )


def _strata(joined: Joined, names: str | None) -> tuple[str, ...]:
    columns = [joined.find(name) for name in names.split(JOINER)] if names else []
    texts = [column.text() for column in columns if column is not None]
    values = [np.array([*levels, ""])[codes].tolist() for codes, levels in texts]
    return tuple(map(JOINER.join, zip(*values, strict=True))) or ("",) * len(joined.ids)


def _stem(table: Table) -> str:
    return table.source.partition(".")[0] if table.format else ""


def _joined(
    tables: Inputs, settings: DataSettings, features: Variables, covariates: Variables, notes: list[str]
) -> Joined:
    """One file's samples, whose side is known from where the features' names are."""
    tables = replace(tables, data=_named(tables.data, features, covariates, settings.samples_on, notes))
    side, id_column = _side(tables.data, features.names, settings)
    update = {"samples_on": side, "id_column": id_column, "covariates": covariates.names}
    joined = join_tables(tables, settings.model_copy(update=update), notes)
    data = joined.data
    if data.id_column is not None and data.names[data.id_column] in features.names and id_column is None:
        raise InputError(
            f"{tables.data.source}: {data.names[data.id_column]!r} is a feature of the model, but looks "
            "like the samples' ids. Add a first column of ids, and name it in data.id_column."
        )
    return joined


def _matched(name: str, joined: Joined, features: Variables, settings: DataSettings) -> Block:
    data = joined.blocks.get(name, joined.data)
    if len(rows := np.flatnonzero(data.rows >= 0)) < len(data):
        data = data.take(rows)
    positions = positions_of(features.names, data.names)
    places = positions_of(list(features.levels), features.names).tolist()
    levels = dict(zip(places, features.levels.values(), strict=True))
    for place in np.flatnonzero((positions >= 0) & (data.n_words[positions] > 0)).tolist():
        if place not in levels:
            Column(data, int(positions[place])).numbers()
    return Block(name, data, rows, positions, levels, settings)


def _named(table: Table, features: Variables, covariates: Variables, side: str, notes: list[str]) -> Table:
    """A bare matrix with the model's feature names, if there is just one way to give them by position."""
    if table.has_header or table.n_words[0]:
        return table
    names, ways = features.names, []
    # A model trained on such a matrix has positions as names. A text file may end with the outcome.
    last = table.names[-2:] if table.format == "delimited" else table.names[-1:]
    known = {*names, *covariates.names}
    if side != "columns" and set(names) <= set(table.names) and known.intersection(last):
        ways.append(table)
    elif covariates.names:  # where they stood among the features in training is not kept
        raise InputError(
            f"{table.source} has no column names, so the covariates ({examples(covariates.names)}) cannot be "
            "told from the features. Add the names."
        )
    elif side != "columns" and len(table.names) == len(names):
        ways.append(replace(table, names=names))
    if side != "rows" and table.n_rows == len(names):
        ways.append(replace(table, row_names=names, names=tuple(map(str, range(len(table.names))))))
    if len(ways) != 1:
        raise InputError(
            f"{table.source} has no feature names, and is {table.n_rows:,} x {len(table.names):,} where the "
            f"model has {len(names):,} features. Add the names{', or set data.samples_on' if ways else ''}."
        )
    notes.append(f"{table.source} has no feature names, so its features were matched by position.")
    return ways[0]


def _side(table: Table, names: Sequence[str], settings: DataSettings) -> tuple[str, str | None]:
    """Where the samples are, from where the features' names are; and the column that has the rows' names."""
    first = feature_ids(table, settings)
    columns = [*([first] if first else []), *candidates(table, settings.id_column, bold=True)]
    found = [(overlap(distinct(own.ids), names), own.column) for own in columns]
    down, column = max(found, key=lambda entry: entry[0], default=((0, 0.0), None))
    across = overlap(distinct(composed(table.names)), names)
    if not (across[0] or down[0]):
        raise InputError(
            f"None of the model's features ({examples(names, 3)}) is in {table.source}, whose header has "
            f"{examples(table.names, 3)}. Features are matched by name: name them as in training."
        )
    side = settings.samples_on if settings.samples_on != "auto" else "columns" if down > across else "rows"
    return side, table.names[column] if side == "columns" and column is not None else settings.id_column


def _outcome(joined: Joined, settings: DataSettings, target: str | None) -> Column | None:
    if settings.target is not None:
        return joined.find(settings.target) if joined.labels is None else joined.target(settings)
    trained = None if target is None else joined.find(target)
    if joined.labels is not None and (trained is None or trained.samples is not joined.labels):
        return joined.target(settings)
    return trained


def _classes(column: Column, classes: Sequence[str], notes: list[str]) -> tuple[str | None, ...]:
    codes, levels = column.categories(notes)
    trained = {class_key(name): name for name in classes}
    names = [*(trained.get(class_key(level), level) for level in levels), None]
    return tuple(names[code] for code in codes.tolist())
