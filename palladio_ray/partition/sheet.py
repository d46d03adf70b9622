"""The rows that go into training and test files, whatever their format."""

import hashlib
import json
from dataclasses import dataclass, field

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.data import Study, Text
from palladio_ray.data.inference.names import class_key, composed, distinct
from palladio_ray.data.tables.cells import among, spelled_like_ids
from palladio_ray.dataset import Dataset
from palladio_ray.splits.distance import one_column_each


@dataclass(frozen=True)
class Sheet:
    """A row for each sample. A column is in `texts`, or else its numbers are in `values`."""

    names: list[str]
    values: Floats
    texts: dict[int, Text]
    free_text: frozenset[int]  # the texts that are not nominal, such as ids
    integers: frozenset[int] = frozenset()  # the numbers that the input declares to be whole
    arff_header: str = ""  # the input's own, if it still fits
    arff_levels: dict[int, tuple[str, ...]] = field(default_factory=dict)  # as that header spells them

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.names, self.arff_header]).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        for codes, levels in self.texts.values():
            digest.update(codes.tobytes() + json.dumps(levels).encode())
        return digest.hexdigest()[:32]


def sheet_of(study: Study) -> Sheet:
    """The file's own rows, if they hold the outcome. Otherwise ids, features, covariates and outcome."""
    table, dataset = study.table, study.dataset
    named = dataset.outcome.data_keys(dataset.target).values()
    if study.samples_on == "rows" and table.row_names is None and set(named) <= set(table.names):
        return _as_given(study)
    return _assembled(dataset)


def _as_given(study: Study) -> Sheet:
    table, dataset, rows = study.table, study.dataset, study.positions
    names, values = distinct(composed(table.names)), table.values[rows]
    nominal = {*dataset.features.levels, *dataset.covariates.levels}
    declared = {column: own.levels for column, own in table.declared.items() if own.kind == "nominal"}
    texts, free_text = {}, set()
    for column in sorted(_text_columns(study) | {c for c, name in enumerate(names) if name in nominal}):
        codes, levels = table.text(column)
        texts[column] = Text(codes[rows], levels)
        if column in declared or names[column] in nominal:
            texts[column] = _with_levels(texts[column], declared.get(column) or tuple(sorted(levels)))
        else:
            free_text.add(column)
    header = table.preamble if table.format == "arff" else ""
    target = table.position(dataset.target)
    if dataset.outcome.classes and not declared.get(target) and not header:
        texts[target] = Text(dataset.y.astype(np.int64), dataset.outcome.classes)
        free_text.discard(target)
    integers = [
        c for c, own in table.declared.items() if own.kind == "integer" and not (values[:, c] % 1 > 0).any()
    ]
    spellings = {column: table.declared[column].spellings for column in declared if header}
    return Sheet(names, values, texts, frozenset(free_text), frozenset(integers), header, spellings)


def _with_levels(text: Text, levels: tuple[str, ...]) -> Text:
    """The same column under these levels, used or not. A cell of 1.0 is the level 1."""
    place = {class_key(level): code for code, level in enumerate(levels)}
    exact = {level: code for code, level in enumerate(levels)}
    codes = [exact[level] if level in exact else place[class_key(level)] for level in text.levels]
    return Text(np.array([*codes, -1])[text.codes], levels)


def _text_columns(study: Study) -> set[int]:
    """The columns that their numbers do not stand for: words, codes such as 007, and the samples' ids."""
    table, written, samples = study.table, study.table.written, study.dataset.samples
    columns = set(np.flatnonzero(table.n_words).tolist())
    like_ids = spelled_like_ids(written.cells, table.values[written.rows, written.columns])
    columns.update(np.unique(written.columns[like_ids]).tolist())
    for column in written.columns[among(written.cells, samples[:1])].tolist()[:3]:
        if set(samples) <= set(table.strings(column)):
            columns.add(column)
    numeric = {column for column, kind in table.declared.items() if kind.kind in ("numeric", "integer")}
    return (columns | set(table.declared)) - numeric


def _assembled(dataset: Dataset) -> Sheet:
    variables = [*dataset.features.names, *dataset.covariates.names]
    levels = dataset.features.levels | dataset.covariates.levels
    n, outcome = len(dataset.samples), dataset.outcome.written(dataset.target)
    values: Floats = np.column_stack([np.zeros(n), one_column_each(dataset, dataset.X)[0], *outcome.values()])
    texts = {0: Text(np.arange(n), dataset.samples)}
    for column, own in enumerate([*map(levels.get, variables), dataset.outcome.classes], 1):
        if own:
            texts[column] = Text(np.nan_to_num(values[:, column], nan=-1).astype(np.int64), own)
    return Sheet(distinct(["sample", *variables, *outcome]), values, texts, frozenset([0]))
