"""Single cells into samples (pseudobulk). What follows sees the files as if they had a row for each pool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palladio_ray.config.data import JOINER, DataSettings
from palladio_ray.data.inference.names import OUTCOME_NAME, SUBJECT_NAME, matches
from palladio_ray.data.joined import Inputs, column_of, has_value, in_every_column, of_blocks
from palladio_ray.data.pooling.cells import Cells, Pools, cells_of
from palladio_ray.data.pooling.donors import donor_columns, outcome_names
from palladio_ray.data.pooling.sums import pooled_data, pooled_sheet
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, examples, suggest

N_CELLS = "n_cells"
_FEW = 10  # cells, whose sum is mostly noise


@dataclass(frozen=True)
class Pooled:
    tables: Inputs  # with all their values in memory
    settings: DataSettings  # as they apply to those tables
    decided: dict[str, str]
    counted: tuple[str, ...] = ()  # the blocks that are sums of counts
    transposed: bool = False  # the file has its cells in columns
    names: tuple[str, ...] = ()  # the columns by which cells were pooled
    split: tuple[str, ...] = ()  # if the last of them is the one that was to be kept apart, its values


def pooled(
    tables: Inputs,
    settings: DataSettings,
    notes: list[str],
    trained: DataSettings | None = None,
    apart: str | None = None,
) -> Pooled:
    """For a new cohort, `trained` has the model's settings: its cells are pooled as those were.

    A donor has a pool for each value of the column `apart`, such as the type of cell.
    """
    blocks = dict(tables.blocks or {"": tables})
    inherited = trained is not None and "pool" not in settings.model_fields_set
    names = (trained if trained and inherited else settings).pool_columns
    automatic, found = settings.pool == "auto" and not inherited, {}
    for block, own in blocks.items():
        if automatic and not names and own.data.stream:
            found[block] = cells_of(own, settings.of_block(block), (), notes)
            names = donor_columns(found[block], own, settings)
    result = Pooled(tables, settings, {"data.pool": JOINER.join(names) or "none"} if automatic else {})
    sheets: dict[str, Any] = {}
    filters: list[str] = []
    for block, own in blocks.items():
        if not (names and _has_cells(own, names, inherited or len(blocks) > 1)):
            blocks[block] = replace(own, data=own.data.filled())
            continue
        given = settings.of_block(block)
        cells = found.get(block) or cells_of(own, given, names, notes)
        by = [name for name in names if cells.find(name)] if inherited else names
        pools = _pools(cells, by if by[:1] == names[:1] else names, notes)
        donors = [name for name in by if name != apart]
        kind = cells.find(apart) if donors else None
        if (split := bool(kind and (apart in by or pools.mixed(kind)))) and kind:
            result = replace(result, split=kind.categories([]).levels)
            pools = _pools(cells, by := [*donors, kind.name], notes)
            result.decided["data.pool"] = JOINER.join(donors)
            if "min_cells" not in settings.model_fields_set:  # every atlas has types that a donor barely has
                given = given.model_copy(update={"min_cells": _FEW})
                result = replace(result, settings=result.settings.model_copy(update={"min_cells": _FEW}))
        wanted = settings.samples or (trained.samples if trained else ())
        pools, filters = _chosen(cells, pools, wanted, given.min_cells, notes)
        _check_roles(cells, pools, by, own, settings)
        data, beside, counts = _tables(cells, pools, by, own, given, notes)
        blocks[block], sheets = replace(own, data=data), beside | sheets
        result = replace(
            result,
            settings=_as_pooled(result.settings, block, own.data, data),
            counted=result.counted + (block,) * counts,
            transposed=cells.data.transposed,
            names=tuple(by),
        )
        if len(by) - split > 1 and settings.groups == "auto" and not _has_subjects(data, beside):
            result = replace(result, settings=result.settings.model_copy(update={"groups": by[0]}))
            result.decided["data.groups"] = by[0]
    if names and not inherited and result.settings is settings:
        raise InputError(f"data.pool: no block has the column {names[0]!r}.")
    if filters or sheets:
        update: dict[str, Any] = {"samples": tuple(own for own in settings.samples if own not in filters)}
        update |= {"labels_id_column": None} if "labels" in sheets else {}
        result = replace(result, settings=result.settings.model_copy(update=update))
    blocks = {block: replace(own, **sheets) for block, own in blocks.items()}
    return replace(result, tables=blocks.get("") or of_blocks(blocks))


def _has_cells(tables: Inputs, names: Sequence[str], optional: bool) -> bool:
    """Whether to pool. Where that is `optional`, a table without the column has its samples as they are."""
    if not optional or tables.data.stream:
        return True
    sheets = [own for own in (tables.labels, tables.metadata) if own and names[0] in own.names]
    own = (*tables.data.names, *(tables.data.annotations.names if tables.data.annotations else ()))
    ids = {*tables.data.names, *(tables.data.row_names or tables.data.strings(0))}
    return names[0] in own or any(
        len(cells := ids.intersection(sheet.row_names or sheet.strings(0))) > 1
        and cells.isdisjoint(sheet.strings(sheet.position(names[0])))
        for sheet in sheets
    )


def _pools(cells: Cells, names: Sequence[str], notes: list[str]) -> Pools:
    source, columns = cells.data.table.source, []
    for name in names:
        if (column := cells.find(name)) is None:
            known = [own.name for own in cells.columns()][:10_000]
            remedy = suggest(name, known) if known else "Give a table of each cell's donor in data.metadata."
            raise InputError(
                f"data.pool: the cells of {source} have no column {name!r}. {remedy} If its rows are "
                'samples already, set data.pool = "none".'
            )
        columns.append(column)
    pools = Pools.by(columns, notes)
    if lacking := np.count_nonzero(pools.of_cell < 0):
        notes.append(f"Left out {lacking:,} cell(s) of {source} without a {' or '.join(map(repr, names))}.")
    return pools


def _chosen(
    cells: Cells, pools: Pools, patterns: Sequence[str], least: int, notes: list[str]
) -> tuple[Pools, list[str]]:
    """The pools of the cells that count. And those patterns of data.samples that pick cells, not pools."""
    if (labels := cells.sheets.get("labels")) and (
        lacking := ((labels.rows < 0) & (pools.of_cell >= 0)).sum()
    ):
        notes.append(f"Left out {lacking:,} cell(s) that are not in {labels.table.source}.")
        pools = pools.of(labels.rows >= 0)
    picked = {
        pattern: has_value(column, pattern.partition("=")[2])
        for pattern in patterns
        if (column := cells.find(column_of(pattern))) and pools.mixed(column)
    }
    if picked:
        before, pools = pools, pools.of(in_every_column((column_of(own), picked[own]) for own in picked))
        notes.append(f"Took the {pools.sizes.sum():,} cells with {', '.join(picked)} (data.samples).")
        if empty := sorted(set(before.names) - set(pools.names)):
            notes.append(f"Left out {len(empty):,} sample(s) without such a cell: {examples(empty)}.")
    if small := [name for name, size in zip(pools.names, pools.sizes, strict=True) if size < least]:
        notes.append(f"Left out {len(small):,} pool(s) of fewer than {least:,} cells: {examples(small)}.")
    if len(small) == len(pools.names):
        raise InputError(
            f"No pool of {cells.data.table.source} has {least:,} cell(s); the largest has "
            f"{pools.sizes.max(initial=0):,}. Check data.pool and data.min_cells."
        )
    return pools.of(np.append(pools.sizes, 0)[pools.of_cell] >= least), list(picked)


def _check_roles(
    cells: Cells, pools: Pools, by: Sequence[str], tables: Inputs, settings: DataSettings
) -> None:
    outcomes = outcome_names(settings)
    if not outcomes and (sheet := cells.sheets.get("labels")):
        free = [own.name for own in cells.columns() if own.samples is sheet and own.name not in by]
        outcomes = free if len(free) == 1 else list(filter(OUTCOME_NAME.fullmatch, free))
    elif not outcomes and not tables.labels:
        outcomes = [own.name for own in cells.columns() if OUTCOME_NAME.fullmatch(own.name)]
    for name in (*outcomes, *settings.covariates, *sorted(settings.design_columns)):
        if (column := cells.find(name)) and (pool := pools.mixed(column)):
            raise InputError(
                f"The cells of {pool!r} differ in {name!r}, so they cannot be one sample. Set data.pool to "
                f'"{JOINER.join([*by, name])}" for a sample of each kind, or to "none" for one of each cell.'
            )


def _tables(
    cells: Cells, pools: Pools, by: Sequence[str], tables: Inputs, settings: DataSettings, notes: list[str]
) -> tuple[Table, dict[str, Table | None], bool]:
    """The data, the labels and metadata if they were by cell, and whether the data are counts."""
    roles = {*outcome_names(settings), *settings.covariates, *settings.design_columns}
    roles |= set(filter(None, map(column_of, settings.samples)))
    idle = set(by) - roles if len(by) == 1 else set()  # it has become the id
    data, mixed, counts = pooled_data(cells.data, pools, idle, settings)
    sheets = {}
    for key, samples in cells.sheets.items():
        sheets[key], own = pooled_sheet(samples, pools, idle)
        mixed += own
    if "labels" in sheets and sheets["labels"] is None:
        raise InputError(
            f"No column of {cells.sheets['labels'].table.source} is the same for all cells of a "
            f"{by[0]!r}. Give an outcome for each, or add the outcome's column to data.pool."
        )
    about, sizes = sheets.pop("annotations", None), pools.sizes
    # So that `check` and the report say if it goes with the outcome; but it must never be taken for that.
    if (tables.labels or outcome_names(settings)) and (not about or N_CELLS not in about.names):
        about = about or Table(data.source, (), np.empty((len(sizes), 0)), row_names=pools.names)
        about = replace(about, names=(*about.names, N_CELLS), values=np.column_stack([about.values, sizes]))
    notes.append(
        f"Pooled {sizes.sum():,} cells of {data.source} into {len(sizes):,} samples, one for each "
        f"{JOINER.join(by)!r}, of {sizes.min():,} to {sizes.max():,} cells. "
        + ("Their counts were summed." if counts else "The values are not counts, so they were averaged.")
        + ' data.pool = "none" keeps the cells apart.' * (settings.pool == "auto")
    )
    if settings.min_cells == 1 and (few := np.count_nonzero(sizes < _FEW)) and sizes.mean() >= _FEW:
        notes.append(f"{few:,} sample(s) have fewer than {_FEW} cells; data.min_cells leaves such out.")
    if mixed:
        notes.append(f"Left out {len(mixed):,} column(s) that differ within a pool: {examples(mixed, 8)}.")
    return replace(data, annotations=about, has_header=tables.data.has_header), sheets, counts


def _has_subjects(data: Table, sheets: dict[str, Table | None]) -> bool:
    tables = filter(None, [data, data.annotations, *sheets.values()])
    return any(SUBJECT_NAME.fullmatch(name) for table in tables for name in table.names)


def _as_pooled(settings: DataSettings, block: str, before: Table, after: Table) -> DataSettings:
    """Without what spoke of the cells' ids, of their side, or of columns that are gone."""
    own, update = settings.of_block(block), dict[str, Any](samples_on="rows", id_column=None)
    for key in ("keep", "ignore", "nominal"):
        patterns = getattr(own, key)
        if gone := {
            p for p in patterns if matches(p, before.names).any() and not matches(p, after.names).any()
        }:
            update[key] = [pattern for pattern in patterns if pattern not in gone]
    if block:
        update = {"blocks": settings.blocks | {block: settings.blocks.get(block, {}) | update}}
    return settings.model_copy(update=update)
