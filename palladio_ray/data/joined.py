"""The data, labels and metadata of a study, with their samples in one order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.config.data import DataSettings
from palladio_ray.data.formats import read_table
from palladio_ray.data.inference.ids import check_distinct, join, join_metadata
from palladio_ray.data.inference.names import OUTCOME_NAME, picked
from palladio_ray.data.inference.orientation import orient
from palladio_ray.data.inference.outcome import guess_target
from palladio_ray.data.tables.cells import is_number
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, examples, suggest


@dataclass(frozen=True)
class Inputs:
    data: Table
    labels: Table | None = None
    metadata: Table | None = None
    blocks: dict[str, "Inputs"] = field(default_factory=dict)  # if there are several; `data` is the first's


@dataclass(frozen=True)
class Joined:
    """`others` are the format's own annotations and the metadata.

    Where there are several `blocks`, `data` is the first of them, and each may lack some samples.
    """

    ids: tuple[str, ...]
    data: Samples
    labels: Samples | None
    others: tuple[Samples, ...]
    blocks: dict[str, Samples] = field(default_factory=dict)

    def take(self, which: Ints) -> "Joined":
        blocks = {name: block.take(which) for name, block in self.blocks.items()}
        return Joined(
            tuple(self.ids[position] for position in which.tolist()),
            next(iter(blocks.values())) if blocks else self.data.take(which),
            None if self.labels is None else self.labels.take(which),
            tuple(other.take(which) for other in self.others),
            blocks,
        )

    def find(self, name: str) -> Column | None:
        for samples in self.tables:
            if name in samples.table.names:
                return Column(samples, samples.table.position(name))
        return None

    def column(self, key: str, name: str) -> Column:
        """The column that a setting names."""
        if (found := self.find(name)) is not None:
            return found
        sources = " or ".join(dict.fromkeys(samples.table.source for samples in self.tables))
        known = dict.fromkeys(name for samples in self.tables for name in samples.table.names[:10_000])
        raise InputError(f"data.{key}: there is no column {name!r} in {sources}. {suggest(name, known)}")

    def target(self, settings: DataSettings) -> Column:
        if settings.target is not None:
            return self.column("target", settings.target)
        if self.labels is not None:
            return guess_target(self.labels, settings, among_features=False)
        if self.data.table.annotations is not None:
            return guess_target(self.others[0], settings, among_features=False)
        named = (block for block in self.blocks.values() if any(map(OUTCOME_NAME.fullmatch, block.names)))
        return guess_target(next(named, self.data), settings, among_features=True)

    @property
    def tables(self) -> list[Samples]:
        return [
            *([] if self.labels is None else [self.labels]),
            *(self.blocks.values() or [self.data]),
            *self.others,
        ]


def read_tables(settings: DataSettings) -> Inputs:
    """A sparse matrix stays in its file, until `pooling.pooled` knows which of its rows to add up."""
    if isinstance(settings.path, dict):
        return of_blocks({name: read_tables(settings.of_block(name)) for name in settings.path})
    if settings.path is None:
        raise InputError(
            "No data file is given. Name it after --data, or as `path` in the config's [data] section."
        )
    own = DataSettings(sheet=settings.labels_sheet, missing=settings.missing, encoding=settings.encoding)
    labels = None if settings.labels is None else _read_beside(settings.labels, own, settings.decimal)
    # Ids that look like numbers, such as 1.10 and 2E5, keep their spelling.
    ids = [settings.id_column, settings.labels_id_column, *(labels.names[:-1][:1] if labels else ())]
    ids += settings.pool_columns
    data = read_table(
        settings.path, settings, verbatim=[name for name in ids if name is not None], streamed=True
    )
    if settings.labels is not None and labels is not None:
        # A first line such as "S1,case" passes for a header, until the other file shows S1 to be a sample.
        if _header_is_a_sample(labels, data):
            labels = _read_beside(settings.labels, own.model_copy(update={"header": False}), settings.decimal)
        if settings.header is None and is_number(data.names[-1]) and _header_is_a_sample(data, labels):
            data = read_table(settings.path, settings.model_copy(update={"header": False}))
    return Inputs(data, labels, read_metadata(settings))


def of_blocks(blocks: dict[str, Inputs]) -> Inputs:
    return replace(next(iter(blocks.values())), blocks=blocks)


def read_metadata(settings: DataSettings) -> Table | None:
    if settings.metadata is None:
        return None
    own = DataSettings(missing=settings.missing, encoding=settings.encoding)
    return _read_beside(settings.metadata, own, settings.decimal)


def _read_beside(url: str, settings: DataSettings, decimal: str) -> Table:
    """Labels or metadata. The data's decimal mark holds for them only if their own is in doubt."""
    try:
        return read_table(url, settings, verbatim=True)
    except InputError:
        if decimal == "auto":
            raise
    return read_table(url, settings.model_copy(update={"decimal": decimal}), verbatim=True)


def _header_is_a_sample(table: Table, other: Table) -> bool:
    if not table.has_header or table.format not in ("delimited", "excel") or not table.names[0]:
        return False
    first, below = table.names[0], set(table.strings(0))
    return first not in below and any(
        first in ids and 2 * len(below & ids) > len(below)
        for ids in (set(other.names[1:]), set(other.strings(0)))
    )


def check_not_swapped(tables: Inputs, settings: DataSettings) -> None:
    """Labels that are a matrix of numbers beside data that is a column or two, where no setting says so."""
    data, labels = tables.data, tables.labels
    if labels is None or not data.format or settings.target in labels.names:
        return
    numeric = (labels.n_words == 0).sum()
    if len(data.names) < numeric and numeric > 5 and labels.values.size > 3 * data.values.size:
        raise InputError(
            f"The data and the labels seem swapped: {data.source} has {len(data.names):,} column(s), and "
            f"{labels.source} has {len(labels.names):,}. Give the measurements after --data and the outcomes "
            "after --labels, or name the outcome's column in data.target."
        )


def join_tables(tables: Inputs, settings: DataSettings, notes: list[str]) -> Joined:
    for table in (tables.data, tables.labels, tables.metadata):
        notes += table.notes if table else ()
    if tables.labels is None and tables.metadata and settings.target in tables.metadata.names:
        tables = Inputs(tables.data, tables.metadata)
    beside = [table for table in (tables.data.annotations, tables.metadata) if table]
    data, labels = orient(tables.data, tables.labels, settings, notes, beside)
    if not len(data):
        raise InputError(
            f"No column of {tables.data.source} is left as a sample. Check data.keep and data.ignore."
        )
    if tables.data.format and not data.transposed:
        by = "" if data.id_column is None else data.table.names[data.id_column]
        notes.insert(0, f"The samples are the rows of {data.table.source}{f', named by {by!r}' * bool(by)}.")
    if labels is None:
        check_distinct(data)
    else:
        labels = join(data, labels, notes, overlap=settings.overlap)
    ids = data.ids or (labels.ids if labels else None)
    sheets = [*beside, *([labels.table] if labels else [])]
    others = [join_metadata(ids, table, sheets, notes) for table in beside]
    # Without ids, a file's samples are numbered from 1 and an array's from 0.
    first = int(bool(tables.data.format))
    numbered = ids or tuple(map(str, range(first, first + len(data))))
    return _wanted(Joined(numbered, replace(data, ids=ids), labels, tuple(others)), settings.samples, notes)


def has_value(column: Column, pattern: str) -> Mask:
    codes, levels = column.text()
    return np.append(picked("samples", [pattern.strip()], levels, repr(column.name)), False)[codes]


def column_of(pattern: str) -> str | None:
    """The column of a COLUMN=VALUE in data.samples."""
    name, equals, _ = pattern.partition("=")
    return name.strip() if equals else None


def in_every_column(picks: Iterable[tuple[str | None, Mask]]) -> Mask:
    """The patterns of one column are alternatives, and each column narrows the choice."""
    by_column: dict[str | None, Mask] = {}
    for column, mask in picks:
        by_column[column] = mask | by_column.get(column, False)
    chosen: Mask = np.all(list(by_column.values()), axis=0)
    return chosen


def _wanted(joined: Joined, patterns: Sequence[str], notes: list[str]) -> Joined:
    """The samples that data.samples picks, by their ids or as COLUMN=VALUE."""

    def pick(pattern: str) -> tuple[str | None, Mask]:
        if (name := column_of(pattern)) is None or pattern in joined.ids:
            return None, picked("samples", [pattern], joined.ids, joined.data.table.source)
        return name, has_value(joined.column("samples", name), pattern.partition("=")[2])

    if not (chosen := in_every_column(map(pick, patterns))).any():
        raise InputError(f"data.samples: no sample fits all of {examples(patterns)}. Remove one of them.")
    if chosen.all():
        return joined
    listed = examples(joined.ids[sample] for sample in np.flatnonzero(~chosen))
    notes.append(f"Left out {(~chosen).sum():,} sample(s) by data.samples: {listed}.")
    return joined.take(np.flatnonzero(chosen))
