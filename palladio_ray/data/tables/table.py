"""A file's table, whatever its format: numbers in one matrix, and beside it the cells that are text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.data.tables.cells import MISSING, Strings, among, is_number, parse_numbers, spell, strings
from palladio_ray.errors import InputError, suggest

if TYPE_CHECKING:
    from palladio_ray.data.tables.entries import Stream

ColumnType = Literal["numeric", "integer", "nominal", "string", "date"]
Positions = NDArray[np.integer]


@dataclass(frozen=True)
class Attribute:
    """A column's type, as its file declares it."""

    kind: ColumnType
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()  # the levels as an ARFF header writes them, quotes included


class Text(NamedTuple):
    """A column as text: for each row a position in `levels`, or -1 where the value is missing."""

    codes: Ints
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Written:
    """Some of a table's cells as the file spells them, each with its place. Every word is among them."""

    rows: Positions = field(default_factory=lambda: np.empty(0, np.int32))
    columns: Positions = field(default_factory=lambda: np.empty(0, np.int32))
    cells: Strings = field(default_factory=lambda: strings([]))

    @staticmethod
    def join(parts: Sequence["Written"]) -> "Written":
        parts = [Written(), *parts]
        return Written(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.columns for part in parts]),
            pa.concat_arrays([part.cells for part in parts]),
        )

    def of_column(self, column: int) -> tuple[Positions, Strings]:
        order, columns = self._by_column
        start, end = np.searchsorted(columns, np.array([column, column + 1], columns.dtype))
        return self.rows[order[start:end]], self.cells.take(order[start:end])

    @cached_property
    def _by_column(self) -> tuple[Positions, Positions]:
        order = np.argsort(self.columns, kind="stable")
        return order, self.columns[order]


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of cells. `values` has each cell's number, and NaN for a word or a missing value.

    A method that takes a column takes its position; `position` finds it from a name.
    """

    source: str  # the file, as messages name it
    names: tuple[str, ...]
    values: Floats
    written: Written = field(default_factory=Written)
    declared: dict[int, Attribute] = field(default_factory=dict)  # the types that the file states
    missing: frozenset[str] = MISSING
    has_header: bool = True
    notes: tuple[str, ...] = ()

    # What only some formats say.
    format: str = ""
    samples_on: Literal["auto", "rows", "columns"] = "auto"
    is_wide: bool = False  # its reader has seen to it that no row is a single measurement
    row_names: tuple[str, ...] | None = None  # kept apart from the columns, as a data frame's index is
    annotations: "Table | None" = None  # a row for each sample, with its id first or as its name
    stream: "Stream | None" = None  # the values, if they are still in the file; see `filled`
    relation: str = ""
    preamble: str = ""  # an ARFF or KEEL header as written, through its @data line
    outputs: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()  # declared, but as neither input nor output

    @property
    def n_rows(self) -> int:
        return len(self.values)

    def filled(self) -> "Table":
        """With its values in memory."""
        if self.stream is None:
            return self
        from palladio_ray.data.tables.row_sums import row_sums

        values = row_sums(self.source, self.stream, np.arange(self.n_rows), len(self.names))
        return replace(self, values=values, stream=None)

    def position(self, name: str) -> int:
        found = self.names.count(name)
        if found > 1:
            raise InputError(f"{self.source} has {found} columns named {name!r}. Rename all but one.")
        if not found:
            raise InputError(f"{self.source} has no column {name!r}. {suggest(name, self.names)}")
        return self.names.index(name)

    def numbers(self, column: int, remedy: str = "Correct the cell or empty it.") -> Floats:
        """The column's values, NaN where missing. A word or an infinite value is an error."""
        values = np.ascontiguousarray(self.values[:, column])
        if self.n_words[column] or np.isinf(values).any():
            wrong = np.isinf(values) | (np.isnan(values) & (self.text(column).codes >= 0))
            raise self.bad_cell(wrong, column, f"which is not a finite number. {remedy}")
        return values

    def bad_cell(self, wrong: Mask, column: int, fault: str) -> InputError:
        """The error for the first of a column's `wrong` cells."""
        row = int(wrong.argmax())
        place = f"row {row + 1}, column {self.names[column]!r}"
        return InputError(f"{self.source}: {place} holds {self.cell(row, column)[:60]!r}, {fault}")

    def text(self, column: int, *, markers: bool = False) -> Text:
        """The column as text. With `markers`, only an empty cell is missing: NA is a name like any other."""
        rows, cells = self.written.of_column(column)
        encoded = cells.dictionary_encode()
        levels = encoded.dictionary.to_pylist()
        codes = np.full(self.n_rows, -1)
        codes[rows] = encoded.indices
        if len(rows) < self.n_rows:
            rest = np.flatnonzero(codes < 0)
            numbers = pa.array(self.values[rest, column]).dictionary_encode()
            codes[rest] = numbers.indices.to_numpy() + len(levels)
            levels += map(spell, numbers.dictionary.to_pylist())
        absent = {""} if markers else self.missing
        if self.missing_numbers and not markers:
            absent = {
                *absent,
                *(own for own in levels if is_number(own) and float(own) in self.missing_numbers),
            }
        kept: dict[str, int] = {}
        recoded = [-1 if level in absent else kept.setdefault(level, len(kept)) for level in levels]
        return Text(np.array(recoded, dtype=np.int64)[codes], tuple(kept))

    def strings(self, column: int) -> list[str]:
        """Each cell of the column as text, markers of missing values included."""
        rows, cells = self.written.of_column(column)
        if np.array_equal(rows, np.arange(self.n_rows)):
            return list(cells.to_pylist())
        codes, levels = self.text(column, markers=True)
        return list(np.array([*levels, ""], dtype=object)[codes])

    def cell(self, row: int, column: int) -> str:
        rows, cells = self.written.of_column(column)
        found = np.flatnonzero(rows == row)
        return str(cells[int(found[0])].as_py()) if len(found) else spell(float(self.values[row, column]))

    @cached_property
    def missing_numbers(self) -> list[float]:
        return [float(marker) for marker in self.missing if is_number(marker)]

    @cached_property
    def n_words(self) -> Ints:
        """For each column, how many cells are neither a number nor missing."""
        return np.bincount(self.words[1], minlength=len(self.names))

    @cached_property
    def words(self) -> tuple[Positions, Positions]:
        """The row and the column of each word."""
        rows, columns = self.written.rows, self.written.columns
        words = np.isnan(self.values[rows, columns]) & ~among(self.written.cells, self.missing)
        return rows[words], columns[words]

    def select(self, columns: Positions) -> "Table":
        """The given columns alone."""
        moved = np.full(len(self.names), -1, np.int32)
        moved[columns] = np.arange(len(columns))
        kept = np.flatnonzero(moved[self.written.columns] >= 0)
        adjacent = len(columns) > 0 and bool((np.diff(columns) == 1).all())
        return replace(
            self,
            names=tuple(self.names[column] for column in columns.tolist()),
            values=self.values[:, columns[0] : columns[-1] + 1] if adjacent else self.values[:, columns],
            written=Written(
                self.written.rows[kept], moved[self.written.columns[kept]], self.written.cells.take(kept)
            ),
            declared={int(moved[old]): kind for old, kind in self.declared.items() if moved[old] >= 0},
        )

    def take(self, rows: Positions) -> "Table":
        """The given rows alone."""
        turned = self.transposed([""] * self.n_rows).select(rows).transposed(self.names)
        names = self.row_names and tuple(self.row_names[row] for row in rows.tolist())
        return replace(turned, declared=self.declared, row_names=names)

    def transposed(self, names: Sequence[str]) -> "Table":
        """A view in which each row is a column with the given name."""
        written = Written(self.written.columns, self.written.rows, self.written.cells)
        return replace(
            self, names=tuple(names), values=self.values.T, written=written, declared={}, row_names=None
        )


def missing_words(markers: Sequence[str]) -> frozenset[str]:
    """The user's markers that hold for every column: a 0 that marks a missing feature may be a class."""
    return frozenset(marker for marker in markers if not (is_number(marker) and float(marker) == 0))


def has_fraction(values: Floats) -> bool:
    return bool((values > np.floor(values)).any())


def text_table(source: str, names: Sequence[str], columns: Sequence[Sequence[str]]) -> Table:
    """A small table from its columns' cells."""
    cells = strings([cell.strip() for column in columns for cell in column])
    shape = len(columns), len(columns[0])
    column_of, row_of = np.indices(shape, np.int32).reshape(2, -1)
    return Table(
        source, tuple(names), parse_numbers(cells).reshape(shape).T, Written(row_of, column_of, cells)
    )


def numbered(count: int) -> tuple[str, ...]:
    """Names for columns that have none."""
    return tuple(f"V{number}" for number in range(1, count + 1))
