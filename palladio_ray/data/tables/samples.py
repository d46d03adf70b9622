"""A table seen as a list of samples, whichever way round the file has them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.data.inference.names import class_key, composed, distinct
from palladio_ray.data.tables.table import Table, Text
from palladio_ray.errors import InputError, examples


@dataclass(frozen=True, eq=False)
class Samples:
    """Some rows of a table, a sample each. Row -1 stands for a sample that the table lacks."""

    table: Table
    rows: Ints
    ids: tuple[str, ...] | None = None
    id_column: int | None = None
    transposed: bool = False  # the file has the samples in its columns

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Ints) -> "Samples":
        """The samples at these positions; -1 gives one that the table lacks."""
        ids = None if self.ids is None else tuple(self.ids[position] for position in which.tolist())
        return replace(self, rows=np.append(self.rows, -1)[which], ids=ids)

    @cached_property
    def names(self) -> list[str]:
        return distinct(composed(self.table.names))

    @cached_property
    def n_words(self) -> Ints:
        rows, columns = self.table.words
        return np.bincount(columns[np.isin(rows, self.rows)], minlength=len(self.table.names))


class Column(NamedTuple):
    """One variable of the samples."""

    samples: Samples
    position: int

    @property
    def name(self) -> str:
        return self.samples.names[self.position]

    @property
    def source(self) -> str:
        return self.samples.table.source

    @property
    def n_words(self) -> int:
        return int(self.samples.n_words[self.position])

    @property
    def declared(self) -> str | None:
        """The kind that the file states, if it does."""
        attribute = self.samples.table.declared.get(self.position)
        return None if attribute is None else attribute.kind

    def reading(self, missing: frozenset[str]) -> "Column":
        """With other markers of a missing value."""
        samples = self.samples
        if missing == samples.table.missing:
            return self
        return Column(replace(samples, table=replace(samples.table, missing=missing)), self.position)

    def values(self) -> Floats:
        table = self.samples.table
        values = np.append(table.values[:, self.position], np.nan)[self.samples.rows]
        for marker in table.missing_numbers:
            values[values == marker] = np.nan
        return values

    def text(self, *, markers: bool = False) -> Text:
        """With the levels that these samples have, sorted."""
        codes, levels = self.samples.table.text(self.position, markers=markers)
        codes = np.append(codes, -1)[self.samples.rows]
        spelled = composed(levels)
        present = sorted({spelled[code] for code in set(codes.tolist()) - {-1}})
        rank = {level: position for position, level in enumerate(present)}
        return Text(np.array([*(rank.get(level, -1) for level in spelled), -1])[codes], tuple(present))

    def categories(self, notes: list[str]) -> Text:
        """The same, with levels that differ only in case or spaces merged under the commonest."""
        codes, levels = self.text()
        keys = [class_key(level) for level in levels]
        if len(set(keys)) == len(keys):
            return Text(codes, levels)
        spelling: dict[str, str] = {}
        for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable").tolist():
            spelling.setdefault(keys[code], levels[code])
        merged = [
            f"{level} -> {spelling[key]}"
            for level, key in zip(levels, keys, strict=True)
            if spelling[key] != level
        ]
        notes.append(f"In {self.name!r}, spellings of one value were merged: {examples(merged)}.")
        rank = {name: code for code, name in enumerate(sorted(spelling.values()))}
        return Text(np.array([*(rank[spelling[key]] for key in keys), -1])[codes], tuple(rank))

    def codes(self, levels: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
        """Each sample's position in `levels`, or -1; and the values that are not among them."""
        codes, seen = self.reading(self.samples.table.missing.difference(levels)).text()
        place = {class_key(level): index for index, level in enumerate(levels)}
        found = [place.get(class_key(level), -1) for level in seen]
        unknown = tuple(level for level, index in zip(seen, found, strict=True) if index < 0)
        return np.array([*found, -1])[codes], unknown

    def numbers(self, remedy: str = "") -> Floats:
        """The values, of which none may be a word or infinite."""
        values = self.values()
        wrong = np.isinf(values)
        if self.n_words:
            wrong |= np.isnan(values) & (self.text().codes >= 0)
        if wrong.any():
            raise self.not_a_number(int(np.argmax(wrong)), remedy)
        return values

    def not_a_number(self, sample: int, remedy: str = "") -> InputError:
        samples = self.samples
        row = int(samples.rows[sample])
        cell = samples.table.cell(row, self.position)
        own = None if samples.ids is None else repr(samples.ids[sample])
        if samples.transposed:
            place = f"row {self.position + 1} ({self.name!r}), column {own or row + 1}"
        else:
            place = f"row {row + 1}{f' ({own})' if own else ''}, column {self.name!r}"
        if cell.lower().lstrip("+-") in ("inf", "infinity") or np.isinf(
            samples.table.values[row, self.position]
        ):
            return InputError(
                f"{self.source}: {place} holds {cell!r}, an infinite value. Correct the cell or empty it."
            )
        return InputError(
            f"{self.source}: {place} holds {cell[:60]!r} where a number is expected. Correct the cell, or "
            f"list the word in data.missing if it means no value. {remedy}".strip()
        )
