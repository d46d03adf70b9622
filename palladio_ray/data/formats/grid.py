"""Rows of cells into a Table: the step that every format made of text shares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.data.formats.tokens import Lines, Rows
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import (
    ALSO_VALUES,
    MISSING,
    Strings,
    among,
    from_bytes,
    matching,
    parse_numbers,
    spelled_like_ids,
    strings,
    to_bytes,
)
from palladio_ray.data.tables.memory import ahead, new_matrix
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, Written
from palladio_ray.errors import InputError

# Below this, loading numba would take longer than it saves.
COMPILED_FROM_BYTES = 2**26


def build_table(
    source: Source,
    names: Sequence[str],
    blocks: Iterable[Lines | Rows],
    *,
    decimal: str = ".",
    as_text: Iterable[int] = (),
) -> Table:
    """The table with these columns. Every row needs a cell for each, but for unnamed ones at the end."""
    limits.check_shape(source.name, 1, len(names))
    verbatim = np.full(len(names), source.verbatim is True)
    verbatim[list(as_text)] = True
    if source.verbatim is not True:
        verbatim[[names.index(name) for name in source.verbatim if name in names]] = True
    converter = _Converter(source.name, names, decimal, verbatim, source.size > COMPILED_FROM_BYTES)
    matrix, parts, n_rows = np.empty((0, len(names))), [], 0
    for values, written in ahead(converter.convert, blocks):
        parts.append(Written(written.rows + n_rows, written.columns, written.cells))
        end = n_rows + len(values)
        if end > len(matrix):
            matrix = _enlarged(matrix[:n_rows], end, source)
        matrix[n_rows:end] = values
        n_rows = end
    limits.check_shape(source.name, n_rows, len(names))
    return Table(source.name, tuple(names), matrix[:n_rows], Written.join(parts))


def columns_of(source: str, names: Sequence[str], blocks: Iterable[Lines | Rows]) -> Callable[[int], Strings]:
    """The cells of some blocks of a narrow table, by column."""
    converter = _Converter(source, names, ".", np.zeros(len(names), bool), large=False)
    parts = [converter.rectangle(block) for block in blocks]
    return lambda column: pa.concat_arrays(
        [cells.take(np.arange(column, len(cells), len(names))) for cells in parts]
    )


def _enlarged(filled: Floats, needed: int, source: Source) -> Floats:
    """With room for the rows that the part read so far foretells. Unused room takes no memory."""
    expected, width = int(needed / source.share_read()), filled.shape[1]
    limits.check_shape(source.name, expected, width)
    try:
        matrix = new_matrix(expected + expected // 4, width)
    except MemoryError:  # the forecast may be too high
        matrix = new_matrix(2 * needed, width)
    matrix[: len(filled)] = filled
    return matrix


@dataclass(frozen=True)
class _Converter:
    source: str
    names: Sequence[str]
    decimal: str
    verbatim: Mask
    large: bool

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def needed(self) -> int:
        return self.width - next((index for index, name in enumerate(reversed(self.names)) if name), 0)

    def convert(self, block: Lines | Rows) -> tuple[Floats, Written]:
        pick: Callable[[Ints], Strings]
        if self.large and isinstance(block, Lines) and (scanned := self._scanned(block)):
            values, pick = scanned
            rest = np.flatnonzero(np.isnan(values))
            cells = pick(rest)
            numbers = values[rest] = parse_numbers(cells, self.decimal)
        else:
            cells = self.rectangle(block)
            pick, rest = cells.take, np.arange(len(cells))
            numbers = values = parse_numbers(cells, self.decimal)
        others = np.flatnonzero(np.isnan(numbers))
        kept = self.verbatim.copy()
        others = others[~kept[rest[others] % self.width]]
        kept[rest[others[~among(cells.take(others), MISSING)]] % self.width] = True
        kept[rest[spelled_like_ids(cells, numbers)] % self.width] = True
        n_rows, columns = len(values) // self.width, np.flatnonzero(kept).astype(np.int32)
        rows, columns = np.tile(np.arange(n_rows, dtype=np.int32), len(columns)), np.repeat(columns, n_rows)
        markers = rest[others[among(cells.take(others), ALSO_VALUES)]]
        more = np.divmod(markers[~kept[markers % self.width]], self.width)
        rows, columns = (
            np.append(*pair).astype(np.int32) for pair in zip((rows, columns), more, strict=True)
        )
        return values.reshape(n_rows, self.width), Written(rows, columns, pick(rows * self.width + columns))

    def _scanned(self, block: Lines) -> tuple[Floats, Callable[[Ints], Strings]] | None:
        from palladio_ray.data.formats.scan import scan

        room = min(block.n_lines * self.width, len(block.text))
        values, edges = np.empty(room), np.empty(2 * room, np.int64)
        text = np.frombuffer(block.text, np.uint8)
        count = scan(text, block.quotes, self.width, ord(block.delimiter), ord(self.decimal), values, edges)
        return None if count < 0 else (values[:count], partial(block.cells, edges[: 2 * count]))

    def rectangle(self, block: Lines | Rows) -> Strings:
        """The cells of the rows that hold data, each row brought to the table's width."""
        rows = block.split() if isinstance(block, Lines) else block
        offsets, data = to_bytes(rows.cells)
        starts = offsets[rows.bounds]
        blank = starts[1:] == starts[:-1]
        if blank.all():
            return strings([])
        hashed = data.take(starts[:-1], mode="clip") == ord("#")
        if (rows.widths == self.width).all() and not (blank | hashed).any():
            return rows.cells
        misfit = (rows.widths < self.needed) | (rows.extents > self.width)
        comment = hashed & (misfit | (rows.extents == 1))
        comment &= ~matching(rows.cells.take(rows.bounds[:-1]), "^#N/?A$")
        kept = np.flatnonzero(~(blank | comment))
        if len(wrong := kept[misfit[kept]]):
            row = int(wrong[0])
            raise InputError(
                f"{self.source}: line {rows.line(row)} has {rows.widths[row]:,} cell(s) where the table has "
                f"{self.needed:,} columns. It starts with {rows.row(row)[0].as_py()[:40]!r}. "
                "Complete the line or remove it, and quote any text that holds the delimiter."
            )
        limits.check_shape(self.source, len(kept), self.width, limits.MOST_WORKBOOK_CELLS)
        padded = from_bytes(np.append(offsets, offsets[-1]), data)
        columns = np.arange(self.width)
        positions = np.where(
            columns < rows.widths[kept, None], rows.bounds[kept, None] + columns, len(rows.cells)
        )
        return padded.take(positions.ravel())
