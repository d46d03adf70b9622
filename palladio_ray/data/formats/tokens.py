"""Delimited text into cells, a block at a time.

CSV libraries build an array for each column of each block, which takes most of their time and memory when
there are 100,000 columns. Here a block's cells are one array, however wide its rows.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from palladio_ray.arrays import Ints
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import Strings, from_bytes, to_bytes
from palladio_ray.errors import InputError

_QUOTE, _LINE_END = b'"\n'


@dataclass(frozen=True)
class Rows:
    """Rows of cells, trimmed and unquoted. Row i is `cells[bounds[i]:bounds[i + 1]]`."""

    cells: Strings
    bounds: Ints
    first_line: int = 1

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def widths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def filled(self) -> Ints:
        """For each row, how many cells are not empty."""
        return np.diff(np.searchsorted(self._full, self.bounds))

    @cached_property
    def extents(self) -> Ints:
        """For each row, its width without the empty cells at its end."""
        last = np.append(-1, self._full)[np.searchsorted(self._full, self.bounds[1:])]
        extents: Ints = np.maximum(last + 1 - self.bounds[:-1], 0)
        return extents

    @cached_property
    def _full(self) -> Ints:
        return np.flatnonzero(np.diff(to_bytes(self.cells)[0]))

    def row(self, index: int) -> Strings:
        return self.cells[self.bounds[index] : self.bounds[index + 1]]

    def between(self, start: int, end: int) -> "Rows":
        bounds = self.bounds[start : end + 1]
        return Rows(self.cells[bounds[0] : bounds[-1]], bounds - bounds[0], self.line(start))

    def line(self, index: int) -> int:
        """The line of the file on which a row starts."""
        offsets, data = to_bytes(self.cells)
        before = data[offsets[0] : offsets[self.bounds[index]]]
        return self.first_line + index + int(np.count_nonzero(before == _LINE_END))


@dataclass(frozen=True)
class Lines:
    """Whole rows of text, with the positions of the quotes that open and close their cells."""

    text: bytes
    delimiter: str
    quotes: Ints
    first_line: int
    n_lines: int

    def split(self) -> Rows:
        data = np.frombuffer(self.text, np.uint8)
        ends = np.flatnonzero((data == ord(self.delimiter)) | (data == _LINE_END))
        opens, closes = self.quotes[::2], self.quotes[1::2]
        quoted = np.searchsorted(ends, opens)
        if (ends[quoted] < closes).any():
            ends = ends[np.searchsorted(self.quotes, ends) % 2 == 0]
            quoted = np.searchsorted(ends, opens)
        edges = np.zeros(2 * len(ends), np.int64)
        edges[1::2], edges[2::2] = ends, ends[:-1] + 1
        edges[2 * quoted], edges[2 * quoted + 1] = opens + 1, closes
        bounds = np.append(0, np.flatnonzero(data[ends] == _LINE_END) + 1)
        return Rows(self.cells(edges, np.arange(len(ends))), bounds, self.first_line)

    def cells(self, edges: Ints, positions: Ints) -> Strings:
        """Some of the cells, where cell i is the text from `edges[2 i]` to `edges[2 i + 1]`."""
        cells = from_bytes(edges, self.text).take(2 * positions)
        content = to_bytes(cells)[1]
        if (content.view(np.int8) <= ord(" ")).any():  # a space, or a byte beyond ASCII
            cells = pc.utf8_trim_whitespace(cells)
        if len(self.quotes) and (content == _QUOTE).any():
            cells = pc.replace_substring(cells, '""', '"')
        if (content == ord("'")).any():  # it may have kept a spreadsheet from seeing a formula
            cells = pc.replace_substring_regex(cells, r"^'([=+@-])", r"\1")
        return cells


def whole_rows(source: str, texts: Iterable[bytes], delimiter: str, line: int = 1) -> Iterator[Lines]:
    """Blocks of whole lines, regrouped so that none ends inside quotes."""
    pending = b""
    for text in texts:
        text = pending + (single_spaced(text) if delimiter == " " else text)
        quotes, pending = _quotes(text, delimiter), b""
        while len(quotes) % 2:  # leave the unfinished row to the next block
            end = text.rfind(b"\n", 0, quotes[-1]) + 1
            text, pending, quotes = text[:end], text[end:] + pending, quotes[quotes < end]
        if text:
            n_lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == _LINE_END))
            yield Lines(text, delimiter, quotes, line, n_lines)
            line += n_lines
        if len(pending) > limits.MOST_LINE_BYTES // 4:
            break
    if pending:
        raise InputError(f'{source}: a quote (") on line {line} is never closed. Close it or remove it.')


def single_spaced(text: bytes) -> bytes:
    """Without the spaces that only align columns."""
    if b"  " in text:
        text = re.sub(rb"  +", b" ", text)
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").lstrip(b" ")


def _quotes(text: bytes, delimiter: str) -> Ints:
    if b'"' not in text:
        return np.empty(0, np.int64)
    data = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(data == _QUOTE)
    outside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    if ((outside == ord(delimiter)) | (outside == _LINE_END) | (outside == _QUOTE)).all():
        doubled = 2 * np.flatnonzero(quotes[1:-1:2] + 1 == quotes[2::2]) + 1
        return np.delete(quotes, np.concatenate([doubled, doubled + 1]))
    # Some quotes are part of the text, as in 5" disk, or have spaces around them.
    mark = re.escape(delimiter.encode())
    cell = re.compile(rb'(?:^|%b) *+(")(?:[^"]++|"")*+(?:(")(?= *(?:%b|$))|\Z)' % (mark, mark), re.MULTILINE)
    found = [match.start(group) for match in cell.finditer(text) for group in (1, 2) if match[group]]
    return np.array(found, dtype=np.int64)
