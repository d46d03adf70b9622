"""The parsers against the standard library, on damaged files, and at their limits."""

import csv
import gzip
import io
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray.config.data import DataSettings
from palladio_ray.data import read_table
from palladio_ray.data.formats import grid
from palladio_ray.data.formats.scan import scan
from palladio_ray.data.formats.tokens import whole_rows
from palladio_ray.data.tables.cells import parse_numbers, strings
from palladio_ray.errors import InputError
from tests.data.forms import FORMS, lines, load, small_study, write

NUMBERS = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False).map(repr),
    st.from_regex(r"-?[0-9]{1,17}(\.[0-9]{0,16})?", fullmatch=True),
    st.from_regex(r"[+-]?\.[0-9]{1,16}([eE][+-]?[0-9])?", fullmatch=True),
)
PIECES = st.sampled_from(
    [b"", b"\n", b"\r", b",", b"\t", b";", b" ", b'"', b"'", b"\\", b"{", b"}", b"%", b"#", b"@",
     b"?", b"\0", b"\xff", b"\xc2\xb2", b"-", b"e999", b"x", b"0", b"9" * 30, b"\n@data\n", b"\n\n\n"]
)  # fmt: skip


@given(
    st.lists(st.lists(st.text('ab1 ,;"\n\té', max_size=5), min_size=2, max_size=4), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(max_examples=200)
def test_cells_are_those_that_the_csv_module_wrote(rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)
    blocks = [
        block.split() for block in whole_rows("file", text.getvalue().encode().splitlines(True), delimiter)
    ]
    found = [block.row(row).to_pylist() for block in blocks for row in range(len(block))]
    assert found == [[cell.strip() for cell in row] for row in rows]


def test_quotes_that_are_only_text():
    (block,) = whole_rows("file", [b'5" disk, "a,b" ,"x" y,3\'\n'], ",")
    assert block.split().cells.to_pylist() == ['5" disk', "a,b", '"x" y', "3'"]


@given(st.lists(NUMBERS, min_size=1, max_size=30), st.sampled_from([0, 2**40]), st.sampled_from(".,"))
@settings(max_examples=100)
def test_numbers_are_rounded_as_python_rounds_them(tmp_path, monkeypatch, numbers, compiled_from, decimal):
    monkeypatch.setattr(grid, "COMPILED_FROM_BYTES", compiled_from)
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", 16)
    rows = [("id", "x"), *[("s", "0")] * 9, *(("s", number.replace(".", decimal)) for number in numbers)]
    table = read_table(str(write(tmp_path / "x.csv", lines(rows, ";"))), DataSettings(decimal=decimal))
    assert table.numbers(1)[9:].tolist() == [float(number) for number in numbers]


def test_the_compiled_scan_rounds_long_numbers_correctly():
    rng = np.random.default_rng(0)
    values = 10 ** rng.uniform(-4, 15, 50_000)
    halfway = [f"{Decimal(value) + Decimal(np.spacing(value)) / 2:f}"[:18] for value in values]
    cells = [*map(repr, values.tolist()), *halfway, "562949953421312.0625", "0.9007199254740993"]
    found, text = np.empty(len(cells)), np.frombuffer(lines(zip(cells)).encode(), np.uint8)
    scan(text, np.empty(0, np.int64), 1, ord(","), ord("."), found, np.empty(2 * len(cells), np.int64))
    parsed = ~np.isnan(found)
    assert parsed.mean() > 0.99
    assert (found == np.array([float(cell) for cell in cells]))[parsed].all()


@pytest.mark.parametrize("word", ["-", ".", "1-2", "1e", "e5", "0x10", "1_000", "1.2.3", "--1", "inf", "1d5"])
def test_words_that_look_like_numbers(word):
    np.testing.assert_array_equal(parse_numbers(strings([word, "\u22122.5"])), [np.nan, -2.5])


def test_a_table_gives_columns_as_text_or_numbers(tmp_path):
    path = str(write(tmp_path / "x.csv", "k,p,code,n\nb,0.50,007,1\nNA,,7,2\n'+,1e0,1234567890123456789,3\n"))
    table = read_table(path)
    assert (table.text(0).codes.tolist(), table.text(0).levels) == ([0, -1, 1], ("b", "+"))
    assert table.n_words.tolist() == [2, 0, 0, 0]
    assert table.strings(2) == ["007", "7", "1234567890123456789"]
    assert (table.strings(1), read_table(path, verbatim=["p"]).strings(1)) == (
        ["0.5", "", "1"],
        ["0.50", "", "1e0"],
    )
    with pytest.raises(InputError, match="row 1, column 'k' holds 'b'"):
        table.numbers(0)


def test_arff_quotes_comments_and_declared_markers(tmp_path):
    text = (
        "@relation 'a b'\n@attribute 'it\\'s' {' x, y', \"50%\", NA}\n@attribute n INTEGER % a remark\n"
        "@data\n"
        "% it's a comment\n' x, y',1 % so is this\n\"50%\", ?\nNA,3\n{1 4}\n"
    )
    table = read_table(str(write(tmp_path / "x.arff", text)))
    assert (table.relation, table.names, table.declared[0].spellings[0]) == ("a b", ("it's", "n"), "' x, y'")
    assert (table.text(0).codes.tolist(), table.text(0).levels) == ([0, 1, 2, 0], ("x, y", "50%", "NA"))
    np.testing.assert_array_equal(table.numbers(1), [1, np.nan, 3, 4])
    for row, message in (
        ("z,1", "'z', which is not among"),
        ("NA,z", "'z', which is not a finite"),
        ("{2 1}", "line 10"),
    ):
        with pytest.raises(InputError, match=message):
            read_table(str(write(tmp_path / "x.arff", text + row)))


def test_sheets_are_chosen_by_name_or_number(tmp_path):
    path = FORMS["xlsx"](small_study(), tmp_path)["path"]
    assert read_table(str(path), DataSettings(sheet=2)).n_rows == 9
    with pytest.raises(InputError, match="Did you mean 'Values'"):
        load(path, sheet="value")


def test_a_pickled_array_is_not_opened(tmp_path):
    np.save(tmp_path / "x.npy", np.array([[{}]]))
    with pytest.raises(InputError, match="Python objects"):
        load(tmp_path / "x.npy")


@pytest.mark.parametrize(
    "form", ["gzip", "xz", "zip", "xlsx", "Parquet", "npy", "GEO", "GCT and CLS", "h5ad"]
)
def test_a_file_cut_short_is_refused(form, tmp_path):
    files = FORMS[form](small_study(), tmp_path)
    content = files["path"].read_bytes()
    write(files["path"], content[: len(content) * 2 // 3])
    with pytest.raises(InputError):
        load(**files)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "form",
    ["samples in rows", "semicolons, Windows-1252", "UTF-16", "R, spaces", "untidy", "annotated",
     "outcome in a row", "npy", "ARFF", "sparse ARFF", "KEEL", "GCT and CLS", "GCT 1.3", "GEO"],
)  # fmt: skip
def test_a_damaged_file_loads_or_gives_a_clear_error(form, tmp_path, monkeypatch):
    files = FORMS[form](small_study(), tmp_path)
    contents = {path: path.read_bytes() for path in files.values()}
    contents |= {path: gzip.decompress(content) for path, content in contents.items() if path.suffix == ".gz"}
    edit = st.tuples(
        st.integers(0, 100) | st.integers(0, 3000), st.sampled_from([0, 1, 3, 40, 10**4]), PIECES
    )

    @given(st.sampled_from(list(contents)), st.lists(edit, min_size=1, max_size=4), st.booleans())
    @settings(max_examples=120)
    def damage(victim, edits, large):
        monkeypatch.setattr(grid, "COMPILED_FROM_BYTES", 0 if large else 2**40)
        monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", 200 if large else 2**20)
        for path, content in contents.items():
            for position, length, piece in edits if path == victim else ():
                position %= len(content) + 1
                content = content[:position] + piece + content[position + length :]
            write(path, content)
        with suppress(InputError):
            dataset = load(**files)
            assert dataset.X.shape == (len(dataset.samples), dataset.features.n_columns)
            assert not np.isinf(dataset.X).any()

    damage()


def _far_cell(path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def _huge_npy(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        )


def _swollen_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", b" " * 2**25)


def _sparse_file(path):
    with path.open("wb") as file:
        file.truncate(2**36)


OVERSIZED = {
    "expands to more than 300 times": lambda path: write(path, gzip.compress(b"1,2\n" * 2**22) * 200),
    "line longer than the limit": lambda path: write(path, b"1," * (2**25 + 2**20)),
    "reaches cell XFD1048576": _far_cell,
    "1,000,000 rows of 1,000,000 columns": _huge_npy,
    "expands to more than": _swollen_workbook,
    "the limit is 32 GiB": _sparse_file,
    "2,000,000,000 cells": lambda path: write(
        path, "@attribute a real\n" * 20_000 + "@data\n" + "{}\n" * 200_000
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("message", OVERSIZED)
def test_oversized_files_are_refused_under_a_memory_cap(message, tmp_path):
    OVERSIZED[message](tmp_path / "data")
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            "import sys, palladio_ray.data as d; d.read_table(sys.argv[1])",
            tmp_path / "data",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29, 3 * 2**29)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    (tmp_path / "data").unlink()
    assert message in done.stderr.partition("errors.InputError: ")[2], done.stderr


def test_h5ad_annotations_of_every_encoding(tmp_path):
    import anndata
    import pandas as pd

    obs = {"age": pd.array([30, None, 50]), "ill": [True, False, True], "site": ["Bonn", None, "Köln"]}
    obs |= {"site": pd.Categorical(obs["site"]), "dose": np.float32([0.5, 1, 2])}
    anndata.AnnData(np.eye(3), pd.DataFrame(obs, list("abc"))).write_h5ad(tmp_path / "x.h5ad")
    table = read_table(str(tmp_path / "x.h5ad")).annotations
    assert [table.strings(column) for column in range(4)] == [
        ["30", "", "50"],
        ["true", "false", "true"],
        ["Bonn", "", "Köln"],
        ["0.5", "1", "2"],
    ]


@pytest.mark.parametrize("dtype", [">i4", "u1", ">U2", "S2"])
def test_npy_labels_of_any_type_and_byte_order(dtype, tmp_path):
    np.save(tmp_path / "y.npy", np.array([1, 20, 1]).astype(dtype))
    assert read_table(str(tmp_path / "y.npy")).strings(0) == ["1", "20", "1"]
