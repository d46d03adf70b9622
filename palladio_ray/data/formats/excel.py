"""Spreadsheets: xlsx, xls and ods. A sheet's cells go the same way as those of a text file."""

import datetime
import io
import re
import zipfile
from typing import Any

import numpy as np

from palladio_ray.data.formats.layout import find_table
from palladio_ray.data.formats.tokens import Rows
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import spell, strings
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, examples, suggest

_FILLED_CELL = rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>\s*<(?!/)'


def recognises(source: Source) -> bool:
    return source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(source: Source) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = source.content(limits.MOST_WORKBOOK_BYTES)
    if content.startswith(b"PK"):
        _check_archive(source.name, content)
    wanted = source.settings.sheet
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names
        if wanted is not None and wanted not in names:
            if wanted not in map(str, range(1, len(names) + 1)):
                raise InputError(f"{source.name} has no sheet {wanted!r}. {suggest(wanted, names)}")
            wanted = names[int(wanted) - 1]
        shown = [own.name for own in workbook.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in (shown if wanted is None else [wanted])
        ]
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
        cells = [] if sheet is None else sheet.to_python(preserve_errors=True)
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again as xlsx."
        ) from None
    if sheet is None or not cells:
        where = "" if wanted is None else f" on the sheet {wanted!r}"
        raise InputError(f"{source.name} is empty{where}. Check the export that made it.")
    # Numbers pass through their shortest spelling, which loses nothing.
    decimal = source.settings.decimal.replace("auto", ".")
    texts = [_text(cell, decimal) for row in cells for cell in row]
    rows = Rows(strings(texts), np.arange(len(cells) + 1) * len(cells[0]), (sheet.start or (0,))[0] + 1)
    table = find_table(source, source.settings.header, rows)
    if wanted is None and (hidden := [name for name in names if name not in shown]):
        source.notes.append(f"{source.name}: passed over the hidden sheet(s) {examples(hidden)}.")
    if others := [other.name for other in sheets if other.height and other is not sheet]:
        source.notes.append(
            f"{source.name}: read the largest sheet, {sheet.name!r}, and not {examples(others)}. "
            "data.sheet chooses another, or for labels data.labels_sheet."
        )
    return table


def _text(cell: Any, decimal: str) -> str:
    if type(cell) is float:
        return spell(cell).replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return str(getattr(cell, "value", cell)).strip()  # an error's value is its text, such as #DIV/0!


def _check_archive(source: str, content: bytearray) -> None:
    """The reader holds each sheet whole, from its first cell to its last, however empty in between."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    limits.check_size(source, size, len(content), limits.MOST_WORKBOOK_BYTES)
    for name in archive.namelist():
        start = archive.open(name).read(4096) if name.startswith("xl/worksheets/") else b""
        corner = re.search(rb'dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,9})"', start)
        if corner and _column_number(corner[1]) * int(corner[2]) > limits.MOST_WORKBOOK_CELLS:
            # That corner may only be formatted. The reader passes over cells without content.
            letters, row = b"A", 1
            for cell in re.finditer(_FILLED_CELL, archive.read(name)):
                letters, row = max(letters, cell[1], key=_column_number), max(row, int(cell[2]))
                label = f"{source}, with a sheet that reaches cell {letters.decode()}{row},"
                limits.check_shape(label, row, _column_number(letters), limits.MOST_WORKBOOK_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
