"""From the joined tables to a Dataset."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data import measured
from palladio_ray.data.blocks import join_blocks
from palladio_ray.data.feature_labels import feature_labels
from palladio_ray.data.inference import checks
from palladio_ray.data.inference.curves import choose_pieces
from palladio_ray.data.inference.design import Given, is_coded, read_role, with_design
from palladio_ray.data.inference.features import Levels, levels_of
from palladio_ray.data.inference.names import any_of
from palladio_ray.data.inference.outcome import read_outcome
from palladio_ray.data.inference.placeholders import without_placeholders
from palladio_ray.data.inference.survival import (
    check_not_censored,
    choose_endpoint,
    follow_up_columns,
    read_survival,
)
from palladio_ray.data.inference.tissues import check_one_tissue
from palladio_ray.data.joined import Inputs, Joined, check_not_swapped, read_tables
from palladio_ray.data.others import unused_columns
from palladio_ray.data.pooling import Pooled, pooled
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.tables.table import Table
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.errors import InputError, examples


@dataclass(frozen=True)
class Study:
    """A data set, and where it came from: sample i is row `positions[i]` of `table`, or that column."""

    dataset: Dataset
    table: Table
    samples_on: Literal["rows", "columns"]
    positions: Ints
    target_is_named: bool  # else `dataset.target` is a name of ours, which no column has


def load_dataset(settings: DataSettings) -> Dataset:
    return load_study(settings).dataset


def load_study(settings: DataSettings) -> Study:
    tables = read_tables(settings)
    try:
        return assemble(tables, settings)
    except MemoryError:
        raise limits.out_of_memory(tables.data.source) from None


def assemble(tables: Inputs, settings: DataSettings, given: Given | None = None) -> Study:
    notes: list[str] = []
    return study_of(*locate(tables, settings, given, notes), notes, given)


def locate(
    tables: Inputs, settings: DataSettings, given: Given | None, notes: list[str], by: str | None = None
) -> tuple[Pooled, Joined]:
    """The samples, in every table. Cells are pooled apart where they differ in the column `by`."""
    if given and settings.pool_columns:
        raise InputError(f"With data.pool, {' and '.join(given)} must name a column of X. Put it there.")
    cells = pooled(tables, settings, notes, apart=by)
    check_not_swapped(cells.tables, cells.settings.locating)
    return cells, join_blocks(cells.tables, cells.settings.locating, notes)


def study_of(
    cells: Pooled, joined: Joined, notes: list[str], given: Given | None, aside: Collection[str] = ()
) -> Study:
    """The columns that are set `aside` are no features."""
    tables, settings = cells.tables, cells.settings
    side: Literal["rows", "columns"] = "columns" if joined.data.transposed or cells.transposed else "rows"
    endpoint = choose_endpoint(joined, settings, notes)
    target = endpoint.time if endpoint else joined.target(settings)
    # V1 in a labels file without a header has nothing to do with V1 among the features.
    is_named = target.samples.table.has_header or target.samples is joined.data
    outcome_name = target.name if is_named else "outcome"
    if settings.target is None and joined.labels is None and not endpoint:
        notes.append(f"Took {target.name!r} as the outcome; data.target chooses another.")
    if endpoint:
        kept, outcome = read_survival(endpoint, joined.ids, settings, notes)
    else:
        check_not_censored(target, settings)
        kept, outcome = read_outcome(target, joined.ids, settings, notes)
    status = outcome.spelling[:1]
    roles = [outcome_name, *status, *settings.covariates]
    if len(set(roles)) < len(roles) or settings.design_columns.intersection([target.name, *status]):
        raise InputError(
            f"A column is given two roles among the outcome ({target.name!r}), data.covariates, data.groups "
            "and data.strata. Name each covariate once, and the outcome in none of them."
        )
    joined = joined.take(kept)
    if not settings.samples:
        sheets = [own for own in (joined.labels, *joined.others) if own]
        check_one_tissue(joined.ids, outcome.values, target.samples.rows[kept], sheets)
    data = joined.data
    subjects, batches = (
        read_role(key, joined, target, settings, given or {}, notes) for key in ("groups", "strata")
    )
    covariates = [
        _covariate(joined.column("covariates", name), settings, notes) for name in settings.covariates
    ]
    pieces = choose_pieces({column.name: column for column, own in covariates if not own}, settings)
    knots = {name: (0.0,) * (count + 1) for name, count in pieces.items()}  # until the values are read
    adjusted = Variables(
        settings.covariates, {column.name: own for column, own in covariates if own}, knots=knots
    )
    named = {*subjects.columns, *batches.columns, *settings.covariates, *status, *aside}
    named |= {target.name} if endpoint else set()
    named |= follow_up_columns(joined, target.name, named, settings, notes)
    blocks = measured.choose_blocks(joined, tables, target, outcome_name, named, settings, notes)

    def build(blocks: list[measured.Block]) -> Dataset:
        X, features = (
            measured.matrix_of(blocks, adjusted.repeated(covariates), joined),
            measured.features_of(blocks),
        )
        curves = adjusted.with_knots_of(X[:, features.n_columns :])
        curves.bend(X[:, features.n_columns :])
        return Dataset(
            X=X,
            outcome=outcome,
            samples=joined.ids,
            features=features,
            lacking=measured.lacking_blocks(X, features, joined.ids),
            covariates=curves,
            decided={"data.curves": pieces or "none"} if settings.curves == "auto" else {},
            target=outcome_name,
        )

    dataset = build(blocks)
    if len(leaks := _leaks(dataset, settings, notes)):
        del dataset
        dataset = build(blocks := measured.without(blocks, leaks))
    features = replace(dataset.features, labels=feature_labels(blocks, tables, dataset.features.names))
    dataset = replace(dataset, features=features, others=unused_columns(joined, blocks, target, named))
    dataset = replace(dataset, decided=dataset.decided | cells.decided, counted=cells.counted)
    dataset = with_design(dataset, subjects, batches, notes)
    notes += measured.remarks(blocks, dataset.features, dataset.lacking)
    if data.id_column is None and data.table.format and not data.transposed:
        notes += checks.unnamed_ids(dataset)
    notes += checks.remarks(dataset)
    return Study(replace(dataset, notes=tuple(notes)), tables.data, side, data.rows, is_named)


def _covariate(column: Column, settings: DataSettings, notes: list[str]) -> tuple[Column, Levels]:
    column = without_placeholders(column, settings, notes)
    stated = column.declared == "nominal" or bool(any_of(settings.nominal, [column.name])[0])
    if not (isinstance(settings.curves, dict) and column.name in settings.curves):
        stated = stated or is_coded(column)
    levels = column.categories(notes if column.n_words else []).levels
    if not levels:
        raise InputError(f"The covariate {column.name!r} has no value for any sample. Check {column.source}.")
    if column.n_words and not stated and len(levels) == len(column.samples) > 5:
        column.numbers("As text, a covariate with another value for each sample cannot be used.")
    return column, levels_of(column, levels, stated=stated)


def _leaks(dataset: Dataset, settings: DataSettings, notes: list[str]) -> Ints:
    """The features to leave out because they copy the outcome. Other copies are only pointed out."""
    names, n_features = dataset.variables.names, len(dataset.features.names)
    copies = checks.copies_of_outcome(dataset, ranked=settings.outcome_copies == "ranked").tolist()
    leaks = [index for index in copies if index < n_features and names[index] not in settings.keep]
    if leaks and checks.mostly_markers(dataset):  # a mutation that defines the class is a finding
        leaks = [index for index in leaks if names[index] in dataset.features.levels]
    if len(leaks) == n_features or checks.could_be_chance(dataset):
        leaks = []
    if leaks:
        notes.append(
            f"Left out {len(leaks):,} feature(s) that copy the outcome: {examples(names[i] for i in leaks)}. "
            'To use one all the same, set data.keep = ["*", "its name"].'
        )
    if kept := [names[index] for index in sorted(set(copies) - set(leaks))]:
        notes.append(
            f"{len(kept):,} variable(s) in the model copy the outcome: {examples(kept)}. "
            "If one was derived from it, leave it out with data.ignore."
        )
    return np.array(leaks, dtype=np.int64)
