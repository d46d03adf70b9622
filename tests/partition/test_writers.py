import csv
import io

import arff
import numpy as np
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.data import Text
from palladio_ray.partition import writers
from palladio_ray.partition.sheet import Sheet
from palladio_ray.spreadsheet import inert_cell

words = st.text("ab1 ,;'\"%{}\\?=@-\t\né", min_size=1, max_size=5)
rows = st.lists(
    st.tuples(st.none() | st.floats(allow_nan=False, allow_infinity=False), *[st.none() | words] * 2),
    min_size=1,
    max_size=8,
).map(lambda rows: [[1.5, "a", "b"], *map(list, rows)])
NAMES = ["dose (mg)", "5'-UTR", "note, free"]


def written(file_format, rows):
    numbers, *columns = zip(*rows, strict=True)
    texts = {}
    for position, cells in enumerate(columns, 1):
        levels = tuple(sorted(set(cells) - {None}))
        texts[position] = Text(
            np.array([-1 if cell is None else levels.index(cell) for cell in cells]), levels
        )
    sheet = Sheet(NAMES, np.array([numbers] * 3, float).T, texts, frozenset([2]))
    file = io.BytesIO()
    writers.WRITERS[file_format](sheet, "my data")(file, np.arange(len(rows)))
    return file.getvalue()


@given(rows)
def test_any_values_read_back_from_arff(rows):
    loaded = arff.loads(written("arff", rows).decode())
    assert loaded["data"] == rows
    assert loaded["relation"] == "my data"
    assert [name for name, _ in loaded["attributes"]] == NAMES


@given(rows)
def test_any_values_read_back_from_parquet(rows):
    table = pq.read_table(io.BytesIO(written("parquet", rows)))
    assert table.to_pylist() == [dict(zip(NAMES, row, strict=True)) for row in rows]


@given(rows)
def test_csv_has_exact_numbers_and_no_formulas(rows):
    header, *lines = csv.reader(io.StringIO(written("csv", rows).decode(), newline=""))
    assert header == NAMES
    assert [float(line[0]) if line[0] else None for line in lines] == [row[0] for row in rows]
    assert [line[1:] for line in lines] == [[inert_cell(cell or "") for cell in row[1:]] for row in rows]


def test_blocks_of_rows_leave_no_trace(monkeypatch):
    rows = [[row / 7, "abc"[row % 3], None if row % 5 else str(row)] for row in range(50)]
    whole = written("csv", rows)
    monkeypatch.setattr(writers, "_BLOCK_CELLS", 20)
    assert written("csv", rows) == whole
