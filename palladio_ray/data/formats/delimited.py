"""Text with cells between commas, semicolons, tabs, bars or spaces."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from palladio_ray.data.formats.layout import find_table
from palladio_ray.data.formats.tokens import single_spaced, whole_rows
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError

_HEAD_LINES = 100


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Table:
    texts = source.blocks()
    first = next(texts, b"\n")
    delimiter: str = source.settings.delimiter
    if stated := re.match(rb'"?sep=([,;\t|])"?\n', first):  # Excel's hint
        first, delimiter = first[stated.end() - 1 :], stated[1].decode()
    elif delimiter == "auto":
        delimiter = ";" if _is_one_column(source, first) else _delimiter(first)
    return read_text(source, chain([first], texts), delimiter, header=source.settings.header)


def read_text(
    source: Source, texts: Iterator[bytes], delimiter: str, *, header: bool | None, line: int = 1
) -> Table:
    """The table in blocks of lines, the first of which is the file's line `line`."""
    blocks = whole_rows(source.name, texts, delimiter, line)
    first = next(chain(blocks, whole_rows(source.name, [b"\n"], delimiter)))
    return find_table(source, header, first.split(), blocks, delimiter)


def _head_lines(text: bytes) -> list[bytes]:
    return text.split(b"\n", _HEAD_LINES)[:_HEAD_LINES]


def _is_one_column(source: Source, text: bytes) -> bool:
    """Whether a name stands above values such as 2,5, which could also be R's row names and a column."""
    header, *lines = _head_lines(text.strip())
    if re.search(rb"[,;\t|]", header) or not all(
        re.fullmatch(rb"-?\d+(,\d+)?|[^\d,;\t|]*", own) for own in lines
    ):
        return False
    whole = [line.partition(b",")[0] for line in lines if re.match(rb"-?\d+,", line)]
    if not whole or whole == [b"%d" % row for row in range(1, len(lines) + 1)]:
        return False
    if len(set(whole)) == len(lines) and source.settings.decimal == "auto":
        raise InputError(
            f"{source.name}: {lines[0].decode()!r} could be one number, or an id and a value. "
            'For one number set data.decimal = ","; otherwise name both columns in the header.'
        )
    return source.settings.decimal != "."


def _delimiter(text: bytes) -> str:
    """The one that splits most lines alike. A comma may be a decimal mark, so it loses ties."""
    lines = _head_lines(re.sub(rb'"[^"]*"', b"q", b"\n".join(_head_lines(text))))
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith(b"#")] or lines

    def agreement(delimiter: str) -> int:
        counts = Counter(line.count(delimiter.encode()) for line in lines)
        return max((lines_with for count, lines_with in counts.items() if count), default=0)

    most, best = max(((agreement(mark), mark) for mark in "\t;,|"), key=lambda entry: entry[0])
    if 2 * most > len(lines):
        # R's default, spaces, with decimal commas or a bar in each id: the header tells.
        if best.encode() in b"".join(lines[:1]) or not _spaced(lines, 3):
            return best
        return " "
    return " " if _spaced(lines, 2) else best if most > 1 else "\t"


def _spaced(lines: list[bytes], least: int) -> bool:
    """Whether spaces divide the lines evenly, unlike those of one column with "grade 1" and "grade 2"."""
    rows = [single_spaced(line + b"\n").split(b" ") for line in lines]
    widths = {len(row) for row in rows[1:] or rows}
    if len(widths) != 1 or (width := widths.pop()) < least or not 0 <= width - len(rows[0]) <= 1:
        return False
    return width > 3 or rows[-1][0] == b"q" or 2 * len({row[0] for row in rows}) > len(rows)
