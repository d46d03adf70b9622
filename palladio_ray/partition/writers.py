"""Some rows of a sheet as an ARFF, CSV or Parquet file. Each row is encoded once, for all of its files."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from palladio_ray.arrays import Ints
from palladio_ray.data.tables.cells import Strings, strings, to_bytes
from palladio_ray.partition.sheet import Sheet
from palladio_ray.spreadsheet import csv_cell

Writer = Callable[[BinaryIO, Ints], None]

_BLOCK_CELLS = 2**18
_ARFF_SPECIAL = re.compile(r"""[\s,'"%{}\\\x00-\x1f]|^\??$|^@""")
_ARFF_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def arff_writer(sheet: Sheet, relation: str) -> Writer:
    def kind(column: int) -> str:
        if column not in sheet.texts:
            return "INTEGER" if column in sheet.integers else "NUMERIC"
        if column in sheet.free_text:
            return "STRING"
        return "{" + ",".join(map(_arff_value, sheet.texts[column].levels)) + "}"

    header = sheet.arff_header.rstrip()
    if not header:
        attributes = (f"@ATTRIBUTE {_arff_name(name)} {kind(c)}\n" for c, name in enumerate(sheet.names))
        header = f"@RELATION {_arff_name(relation)}\n\n{''.join(attributes)}\n@DATA"
    words = {c: sheet.arff_levels.get(c, map(_arff_value, text.levels)) for c, text in sheet.texts.items()}
    return _text_writer(header, _lines(sheet, words, missing="?"))


def csv_writer(sheet: Sheet, relation: str) -> Writer:
    words = {column: map(csv_cell, text.levels) for column, text in sheet.texts.items()}
    return _text_writer(",".join(map(csv_cell, sheet.names)), _lines(sheet, words, missing=""))


def parquet_writer(sheet: Sheet, relation: str) -> Writer:
    def array(column: int) -> pa.Array:
        if column not in sheet.texts:
            return pa.array(sheet.values[:, column], from_pandas=True)
        codes, levels = sheet.texts[column]
        return strings(levels).take(pa.array(codes, mask=codes < 0))

    table = pa.Table.from_arrays([array(column) for column in range(len(sheet.names))], sheet.names)
    texts = [sheet.names[column] for column in sheet.texts]
    return lambda file, rows: pq.write_table(
        table.take(rows), file, use_dictionary=texts, write_statistics=False
    )


WRITERS = {"arff": arff_writer, "csv": csv_writer, "parquet": parquet_writer}


def _arff_value(text: str, quote: str = "'") -> str:
    if not _ARFF_SPECIAL.search(text):
        return text
    return quote + text.translate(str.maketrans(_ARFF_ESCAPES | {quote: "\\" + quote})) + quote


def _arff_name(name: str) -> str:
    """In a quote that needs no escape, because liac-arff undoes none in names."""
    return _arff_value(name, "'" if '"' in name else '"')


def _text_writer(header: str, lines: Strings) -> Writer:
    def write(file: BinaryIO, rows: Ints) -> None:
        file.write(f"{header}\n".encode(errors="replace"))
        offsets, text = to_bytes(lines.take(rows))
        file.write(text[offsets[0] : offsets[-1]].data)

    return write


def _lines(sheet: Sheet, levels: Mapping[int, Iterable[str]], missing: str) -> Strings:
    """Each row with its line end. Cells are picked from one pool, so a wide sheet costs no call a column."""
    words, first_word = [missing], {}
    for column, spelled in levels.items():
        first_word[column] = len(words)
        words += spelled
    pool, (comma, newline, nothing) = strings(words), strings([",", "\n", ""])
    n, width = sheet.values.shape
    step, lines = max(1, _BLOCK_CELLS // width), []
    for start in range(0, n, step):
        block = sheet.values[start : start + step]
        picks = np.where(np.isnan(block), 0, len(pool) + np.arange(block.size).reshape(block.shape))
        for column, (codes, _) in sheet.texts.items():
            own = codes[start : start + step]
            picks[:, column] = np.where(own < 0, 0, first_word[column] + own)
        # Arrow writes the shortest digits that read back as the same number.
        numbers = pa.array(block.ravel()).cast(pa.large_string())
        cells = pa.concat_arrays([pool, numbers]).take(picks.ravel())
        rows = pa.LargeListArray.from_arrays(np.arange(len(block) + 1) * width, cells)
        lines.append(pc.binary_join_element_wise(pc.binary_join(rows, comma), nothing, newline))
    return pa.concat_arrays(lines)
