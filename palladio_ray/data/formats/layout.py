"""Where a table starts in a sheet or a text file, what its header is, and how it writes decimals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

import numpy as np

from palladio_ray.arrays import Mask
from palladio_ray.data.formats.grid import build_table, columns_of
from palladio_ray.data.formats.long import Batch, pivoted
from palladio_ray.data.formats.tokens import Lines, Rows
from palladio_ray.data.inference.names import is_id_name
from palladio_ray.data.tables.cells import MISSING, among, matching, parse_numbers, to_bytes
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, numbered
from palladio_ray.errors import InputError

_HEAD_ROWS = 200
_BLOCKS_A_BATCH = 8
_DECIMAL = r"^[+\-\x{2212}]?[0-9]*%s[0-9]+([eE][+-]?[0-9]+)?$"
_THOUSANDS = r"^[+\-\x{2212}]?[1-9][0-9]{0,2}[,.][0-9]{3}$"


def find_table(
    source: Source, header: bool | None, first: Rows, rest: Iterable[Lines] = (), delimiter: str = ""
) -> Table:
    """The table in these rows, below any title and without empty rows and columns."""
    head = first.between(0, _HEAD_ROWS)
    if not head.filled.any():
        raise InputError(f"{source.name} is empty. Check the export that made it.")
    decimal = decimal_mark(source, first, delimiter)
    start, commented = _top_row(head, decimal)
    remarks = int(start + 1 < len(head) and _describes_header(head, start + 1))
    below = [row for row in range(start + 1 + remarks, len(head)) if head.filled[row]]
    if header is None:
        header = commented or bool(remarks) or _is_header(head, start, below, decimal)
    notes = []
    if titles := [row for row in range(start) if head.filled[row] and not _is_comment(head, row)]:
        notes.append(
            f"{source.name}: skipped {len(titles)} line(s) above the table on line {head.line(start)}."
        )
    if header:
        names = _names(head, start, below)
        if not names[0] and head.row(start)[0].as_py() and head.widths[start] >= len(names):
            notes.append(f"{source.name}: the header ends a cell early, so was moved right, as R means it.")
    else:
        names = list(numbered(int(head.extents[[start, *below]].max())))
        notes.append(f"{source.name} has no header: its columns are called V1, V2 and so on.")
    body = first.between(start + header * (1 + remarks), len(first))
    if source.is_data and any(head.filled[below]) and (header or source.settings.long != "auto"):
        start_of = cache(partial(columns_of, source.name, names, [body]))
        batches = _batches(source.name, names, chain([body], rest))
        if long := pivoted(
            source.name, names, lambda own: start_of()(own), batches, source.settings, decimal
        ):
            return replace(long, notes=(*notes, *long.notes))
    # Among ids, NA is a name, so their spelling is kept even in a block that has no other word.
    ids = [0] if is_id_name(names[0]) or (below and _words(head, below[0], decimal)[0][0]) else []
    table = build_table(source, names, chain([body], rest), decimal=decimal, as_text=ids)
    empty = [
        column
        for column, name in enumerate(names)
        if not name and not table.n_words[column] and np.isnan(table.values[:, column]).all()
    ]
    if empty:
        table = table.select(np.delete(np.arange(len(names)), empty))
    return replace(table, has_header=header, notes=tuple(notes), is_wide=True)


def _batches(source: str, names: list[str], blocks: Iterator[Lines | Rows]) -> Iterator[Batch]:
    while some := list(islice(blocks, _BLOCKS_A_BATCH)):
        yield partial(columns_of, source, names, some)


def _is_comment(head: Rows, row: int) -> bool:
    text = head.row(row)[0].as_py()
    return bool(text.startswith("#") and text not in MISSING)


def _describes_header(head: Rows, row: int) -> bool:
    """Whether a row is a second header, such as QIIME's "#q2:types" or MetaPhlAn's "#SampleID"."""
    text = head.row(row)[0].as_py()
    named = text.startswith("#q2:") or (text[:1] == "#" and len(text) > 1 and is_id_name(text[1:].strip()))
    return named and not _has_number(head, row)


def _top_row(head: Rows, decimal: str) -> tuple[int, bool]:
    """The table's first row, and whether it is a header written as a comment, such as "#OTU ID"."""
    used = [row for row in range(len(head)) if head.filled[row]]
    plain = [row for row in used if not _is_comment(head, row)] or used
    # A title, or a note such as "Exported by, Ann", fills less of its row than the table's rows do.
    usual = int(np.sort(head.filled[plain])[len(plain) // 2])
    width = int(np.sort(head.widths[plain])[len(plain) // 2])
    least = min(usual, max(3, usual // 2 + 1))
    start = next(
        row
        for row in plain
        if head.filled[row] >= least
        or (head.filled[row] == usual - 1 > 0 and _lacks_corner(head, row, usual))
        or (head.widths[row] == width and head.extents[row] >= max(usual, 3))
    )
    comments = [
        row
        for row in used
        if row < start
        and _is_comment(head, row)
        and head.widths[row] == width
        and head.extents[row] >= max(2, head.extents[start])
    ]
    # cBioPortal describes its columns in several comments, one of which gives their types.
    typed = any(among(head.row(row)[1:], ("STRING", "NUMBER", "BOOLEAN")).any() for row in comments)
    first = head.row(start)[0].as_py()
    below = [row for row in plain if row > start]
    if not comments or typed or (first and is_id_name(first)):
        return start, False
    if _has_word_above_numbers(head, start, below, decimal):
        return start, False
    named = [row for row in comments if is_id_name(head.row(row)[0].as_py().lstrip("# "))]
    return (named[0] if named else comments[-1]), True


def _lacks_corner(head: Rows, row: int, width: int) -> bool:
    """Whether a row is a narrow table's header without a name for the ids."""
    if head.extents[row] == width:
        return True
    alone = row + 1 < len(head) and head.filled[row + 1] == width
    single_word = width > 2 or " " not in head.row(row)[0].as_py()
    return bool(
        alone and single_word and width == 2 and not is_id_name(head.row(row + 1)[0].as_py())
    ) or bool(alone and width > 2 and head.widths[row] < width and _has_number(head, row + 1))


def _has_number(head: Rows, row: int) -> bool:
    return not np.isnan(parse_numbers(head.row(row))).all()


def _words(head: Rows, row: int, decimal: str) -> tuple[Mask, Mask]:
    """Which of a row's cells are words, and which are numbers."""
    number = ~np.isnan(parse_numbers(head.row(row), decimal))
    return ~number & ~among(head.row(row), MISSING), number


def _has_word_above_numbers(head: Rows, row: int, below: list[int], decimal: str) -> bool:
    words = _words(head, row, decimal)[0]
    for other in below[:3]:
        numbers = _words(head, other, decimal)[1]
        if (words[: len(numbers)] & numbers[: len(words)]).any():
            return True
    return False


def _is_header(head: Rows, row: int, below: list[int], decimal: str) -> bool:
    cells = head.row(row)[: head.extents[row]]
    if not below:  # labels in one row are numbers, or repeat
        return len(cells.unique()) == len(cells) and not _words(head, row, decimal)[1][1:].any()
    if head.widths[row] < head.widths[below[0]] or _has_word_above_numbers(head, row, below, decimal):
        return True
    words, numbers = (mask[: len(cells)] for mask in _words(head, row, decimal))
    if words.any():
        # Beside numbers, or alone, a word that comes again further down is a value.
        column = int(np.flatnonzero(words)[-1])
        lower = {head.row(other)[column].as_py() for other in below if head.widths[other] > column}
        return not ((numbers.any() or len(cells) == 1) and cells[column].as_py() in lower)
    if not cells[0].as_py() and all(head.row(other)[0].as_py() for other in below):
        return True
    # Numbers name columns when they count them, or rise steadily as wavelengths do.
    values = parse_numbers(cells, decimal)
    counting = len(values) > 2 and values[0] in (0, 1) and (values[1:] == values[:-1] + 1).all()
    return bool(
        counting
        or (len(values) >= 12 and ((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()))
    )


def _names(head: Rows, row: int, below: list[int]) -> list[str]:
    names: list[str] = head.row(row).to_pylist()
    names[0] = re.sub(r"^#\s+", "", names[0])
    extent = int(head.extents[row])
    # R writes no name above the row names, so its header is one cell short.
    if below and np.median(head.extents[below]) == extent + 1 and names[0] and not is_id_name(names[0]):
        return ["", *names[:extent]]
    return names[: max(extent, int(head.extents[[row, *below]].max()))]


def decimal_mark(source: Source, rows: Rows, delimiter: str) -> str:
    if source.settings.decimal != "auto":
        return source.settings.decimal
    cells = rows.cells
    if not (to_bytes(cells)[1] == ord(",")).any() and delimiter != ";":
        return "."
    commas, points = (cells.filter(matching(cells, _DECIMAL % mark)) for mark in (",", r"\."))
    mark, marked = (".", points) if len(points) > len(commas) else (",", commas)
    if not len(marked):
        return "," if delimiter == ";" else "."
    # Semicolons go with decimal commas, and then 1.234 beside 987 may well be a thousand and more.
    doubtful = (
        delimiter != ";" if mark == "," else delimiter == ";" and matching(cells, r"^-?[0-9]{3}$").any()
    )
    if doubtful and matching(marked, _THOUSANDS).all():
        raise InputError(
            f"{source.name}: the {mark!r} in {marked[0].as_py()!r} could mark decimals or thousands. For "
            f'decimals set data.decimal = "{mark}"; otherwise save the numbers without thousands separators.'
        )
    return mark
