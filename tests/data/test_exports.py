"""What instruments, portals and other programs write, on small files made here."""

import gzip
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from palladio_ray.config import validate
from palladio_ray.data import read_table
from palladio_ray.errors import InputError
from tests.data.forms import FORMS, Study, lines, load, save_biom, small_study, write
from tests.data.test_meaning import COLUMNS, LABELS, ROWS, X, noted
from tests.support import cli

VALUES = st.floats(allow_infinity=False) | st.just(0.0) | st.integers(0, 999).map(float)


@pytest.mark.parametrize("form", ["ADAT", "Olink", "PLINK", "BIOM 2", "qza", "10x", "rds", "h5ad, CSR"])
def test_any_matrix_comes_back_as_it_was_saved(form, tmp_path):
    @given(arrays(float, st.tuples(st.integers(2, 6), st.integers(2, 6)), elements=VALUES))
    @settings(max_examples=15)
    def round_trip(values):
        n, p = values.shape
        study = Study(values, [f"s{k}" for k in range(n)], [f"g{k}" for k in range(p)], ["ALL"] * n)
        table = read_table(str(FORMS[form](study, tmp_path)["path"]))
        assert (list(table.row_names[:n]), list(table.names[:p])) == (study.samples, study.features)
        np.testing.assert_array_equal(table.values[:n, :p], values)

    round_trip()


@given(arrays(int, (4, 3), elements=st.integers(0, 3), fill=st.nothing()).filter(np.any))
@settings(max_examples=10)
def test_biom_as_json(tmp_path, counts):
    study = Study(counts.astype(float), list("wxyz"), list("abc"), ["ALL", "AML"] * 2)
    dataset = load(**save_biom("JSON")(study, tmp_path))
    assert (dataset.X.tolist(), dataset.y.tolist()) == (counts.tolist(), [0, 1, 0, 1])


def text(rows):
    return rows.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize("block", [16, 2**20])
@pytest.mark.parametrize(
    ("encoding", "stated", "name", "note"),
    [
        ("utf-8", None, "IL-1β", ""),
        ("utf-8-sig", None, "µ", ""),
        ("utf-16", None, "IL-1β", "utf-16"),
        ("cp1252", None, "Café", "windows-1252"),
        ("cp1253", "cp1253", "IL-1β", ""),
        ("utf-16-le", "utf-16-le", "b", ""),
    ],
)
def test_a_file_has_one_encoding(tmp_path, monkeypatch, block, encoding, stated, name, note):
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", block)
    path = write(tmp_path / "x.csv", text(COLUMNS.replace("b,", f"{name},")).encode(encoding))
    dataset = load(path, write(tmp_path / "y.csv", text(LABELS.replace("case", "β"))), encoding=stated)
    assert (dataset.features.names, dataset.outcome.positive, dataset.X.tolist()) == (("a", name), "β", X)
    assert noted(dataset, "data.encoding", note) == bool(note)


def test_a_wrong_encoding_is_told(tmp_path):
    path = write(tmp_path / "x.csv", text(COLUMNS.replace("b,", "IL-1β,")).encode("cp1253"))
    assert "'IL-1â'. If that is wrong, set data.encoding" in read_table(str(path)).notes[0]
    with pytest.raises(InputError, match="is not in utf-8"):
        load(path, encoding="utf-8")
    for name in ("greek-ish", "hex"):
        with pytest.raises(InputError, match=r"data\.encoding"):
            validate({"data": {"encoding": name}})


@pytest.mark.parametrize(
    "labels",
    [
        f"#Sample Identifier,Status / #An id,Is ill / #STRING,STRING / #1,1 / {LABELS}",
        f"#Identifier,Status / {LABELS}",
        LABELS.replace(" / ", " / #q2:types,categorical / ", 1),
        LABELS.replace("id,status", "#SampleID,status / #A remark"),
    ],
)
def test_comments_about_the_columns_are_not_the_header(study, labels):
    dataset = study(COLUMNS.replace(" / ", " / #SampleID,run,run,run,run / ", 1), labels)
    assert (dataset.target, dataset.y.tolist(), dataset.X.tolist()) == ("status", [0, 1, 0, 1], X)
    assert not noted(dataset, "Left out")


def test_geo_characteristics_keep_their_own_columns(tmp_path):
    described = [
        ["treatment: drug", "treatment: none", "treatment: drug"],
        ["treatment: 1 h", "treatment: 1 h", "treatment: 6 h"],
        ["male", "female", "male"],
        ["liver", "lung", "lung"],
        ['size: 5"', 'size: a "big" one', "size: 3"],
    ]
    rows = [["!Sample_characteristics_ch1", *(f'"{cell}"' for cell in row)] for row in described]
    table = [["!series_matrix_table_begin"], ["ID_REF", *"xyz"], ["g", *"124"], ["!series_matrix_table_end"]]
    path = write(tmp_path / "x.txt", lines([*rows, *table], "\t"))
    found = read_table(str(path)).annotations
    assert {name: found.strings(found.position(name)) for name in found.names[1:]} == {
        "treatment (1)": ["drug", "none", "drug"],
        "treatment (2)": ["1 h", "1 h", "6 h"],
        "characteristics (1)": described[2],
        "characteristics (2)": described[3],
        "size": ['5"', 'a "big" one', "3"],
    }
    with pytest.raises(InputError, match=r"no column 'treatment'.*'treatment \("):
        load(path, target="treatment")


def test_gct_marks_missing_values_with_minus_666(study):
    data = "#1.3 / 2,4,0,1 / id,w,x,y,z / dose,1,2,-666,2 / a,1.5,-666,3,4 / b,2,1,0,-5".replace(",", "\t")
    dataset = study(data)
    assert dataset.samples == ("w", "x", "z")
    np.testing.assert_array_equal(dataset.X[:, 0], [1.5, np.nan, 4])
    assert study(data.replace("-5", "-700")).X[1, 0] == -666


def test_plink_has_genotypes_only_and_its_own_phenotype(study):
    rows = [f"F{n} 1 0 0 {n % 2 + 1} {code} {n % 3} NA" for n, code in enumerate([1, 2, -9, 2, 0, 1])]
    dataset = study(" / ".join(["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_T", *rows]))
    assert (dataset.features.names, dataset.outcome.classes) == (("rs1_A", "rs2_T"), ("1", "2"))
    assert (dataset.samples, dataset.y.tolist()) == (("F0_1", "F1_1", "F3_1", "F5_1"), [0, 1, 1, 0])


def test_taxa_of_one_rank_are_used(study):
    taxa = {"k__B": 9, "k__B|g__G": 9, "k__B|g__G|s__a": 4, "k__B|g__G|s__a|t__1": 4, "k__B|g__G|s__b": 5}
    data = " / ".join(["clade,s1,s2,s3,s4", *(f"{name},{n},{3 * n},{2 * n},0" for name, n in taxa.items())])
    assert study(data, LABELS).features.names == ("k__B|g__G|s__a", "k__B|g__G|s__b")
    assert study(data, LABELS, ignore="*|s__*").features.names == ("k__B|g__G",)
    assert len(study(data.replace("k__B,9", "k__B,1"), LABELS).features.names) == 5


def test_a_hidden_sheet_and_a_formatted_cell_far_away_are_passed_over(tmp_path):
    book = openpyxl.Workbook()
    hidden, shown = book.active, book.create_sheet("Values")
    for row in COLUMNS.split(" / "):
        shown.append(row.split(","))
        hidden.append([*row.replace("1.5", "0").split(","), "old"])
    hidden.sheet_state, book.active = "hidden", 1
    shown["ZZ1000000"].number_format = "0.0"
    book.save(path := tmp_path / "x.xlsx")
    labels = write(tmp_path / "y.csv", text(LABELS))
    assert load(path, labels).X.tolist() == X
    assert load(path, labels, sheet="Sheet").X[0, 0] == 0


def test_arff_as_weka_takes_it(study):
    header = "@relation r / @attribute a real / @attribute b real / @attribute c {x 'y z'} / @data"
    dataset = study(f"{header} / 1.5 2,x%first / 3,4\t'y z' / 5\t6.5  x % third / 7,8,'y z'%last")
    assert (dataset.X.tolist(), dataset.y.tolist(), dataset.outcome.classes) == (
        X,
        [0, 1, 0, 1],
        ("x", "y z"),
    )


def test_a_zip_may_hold_paperwork_but_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "x.zip", "w") as archive:
        for name in ("README.txt", "run/MD5_checksum.txt", "run/data.csv"):
            archive.writestr(name, text(ROWS) if name.endswith("csv") else "text")
    assert read_table(str(path)).names == ("id", "a", "b")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.csv", text(ROWS))
    with pytest.raises(InputError, match="holds 2 files"):
        load(path)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"#METABOLOMICS WORKBENCH STUDY_ID:ST1\nVERSION\t1\n", "mwTab"),
        (gzip.compress(b"##fileformat=VCFv4.2\n#CHROM\tPOS\n", mtime=0), "VCF"),
        (b"@read1\nACGT\n+\nIIII\n", "FASTQ"),
        (b'<?xml version="1.0"?>\n<indexedmzML>', "mzML"),
        (b"<!DOCTYPE html>\n<html>", "HTML"),
        (b"^SERIES = GSE1\n", "SOFT"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x6c\x1b\x01\xff", "PLINK"),
        (b'[{"a": 1}]', "JSON"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, content, name):
    with pytest.raises(InputError, match=f"x is .*{name}.*That format is not read. [A-Z]"):
        load(write(tmp_path / "x", content))


def test_h5ad_layers_and_raw(tmp_path):
    import anndata

    cells = anndata.AnnData(np.arange(12.0).reshape(4, 3), pd.DataFrame({"y": [0, 1] * 2}, list("wxyz")))
    cells.raw, cells.layers["twice"] = cells.copy(), 2 * cells.X
    cells[:, :2].copy().write_h5ad(path := tmp_path / "x.h5ad")
    assert noted(load(path), "'twice', 'raw'", "data.layer")
    assert (load(path, layer="twice").X[-1].tolist(), load(path, layer="raw").X[-1].tolist()) == (
        [18, 20],
        [9, 10, 11],
    )
    with pytest.raises(InputError, match="Did you mean 'raw'"):
        load(path, layer="Raw")


def test_the_objects_of_an_r_workspace(tmp_path):
    import rdata

    sheet = pd.DataFrame({"status": pd.Categorical(["no", "yes"] * 2)})
    rdata.write_rda(path := tmp_path / "x.RData", {"study": {"values": np.array(X), "sheet": sheet}, "n": 4})
    with pytest.raises(InputError, match=r"'study\$values', 'study\$sheet'. Name one in data\.sheet"):
        load(path)
    dataset = load(path, path, sheet="study$values", labels_sheet="study$sheet")
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X, [0, 1, 0, 1])


def _huge_r(folder):
    import rdata

    rdata.write_rds(path := folder / "x.rds", pd.RangeIndex(1, 123_457), compression=None)
    stored, huge = (np.array(n, ">f8").tobytes() for n in (123_456, 2e9))
    return write(path, path.read_bytes().replace(stored, huge))


def _huge_10x(folder):
    path = FORMS["10x"](small_study(), folder)["path"]
    write(path / "matrix.mtx", "%%MatrixMarket matrix coordinate real general\n100000 100000 1\n1 1 1\n")
    for names in path.glob("*.tsv*"):
        names.write_text("".join(f"n{number}\n" for number in range(100_000)))
    return path


def _huge_hdf5(form, name):
    def save(folder):
        import h5py

        with h5py.File(path := FORMS[form](small_study(), folder)["path"], "a") as file:
            del file[name]
            file.create_dataset(name, (10**10,), float, chunks=True)
        return path

    return save


@pytest.mark.parametrize(
    "save",
    [_huge_r, _huge_10x, _huge_hdf5("BIOM 2", "sample/matrix/data"), _huge_hdf5("h5ad, CSR", "X/data")],
)
def test_a_small_file_that_declares_too_much_is_refused(save, tmp_path):
    with pytest.raises(InputError, match="too large"):
        load(save(tmp_path))


@pytest.mark.parametrize(("form", "name"), [("BIOM 2", "sample/matrix/indices"), ("h5ad, CSR", "X/indices")])
def test_an_index_outside_a_sparse_matrix_is_refused(form, name, tmp_path):
    import h5py

    with h5py.File(path := FORMS[form](small_study(), tmp_path)["path"], "a") as file:
        file[name][3] = 10**8
    with pytest.raises(InputError, match="cannot be read as"):
        load(path)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    path = FORMS["rds"](small_study(), tmp_path)["path"]
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(InputError, match=r"pip install rdata$"):
        load(path)


def test_a_session_keeps_the_three_files_of_a_10x_folder(tmp_path):
    files, out = FORMS["10x"](small_study(), tmp_path), tmp_path / "session"
    counts = (
        "experiments.regular=2",
        "experiments.permutation=0",
        "significance.relabellings=0",
        "cv.folds=2",
    )
    options = ["--no-report", "--workers=1", *(f"--set={count}" for count in counts)]
    cli("run", "--data", files["path"], "--labels", files["labels"], "--out", out, *options)
    assert load(out / "input", out / "input/labels.csv").fingerprint == load(**files).fingerprint
    (out / "input/barcodes.tsv").unlink()
    with pytest.raises(InputError, match=r"barcodes\.tsv"):
        load(out / "input/matrix.mtx")


def test_an_r_array_of_three_dimensions_is_no_table(tmp_path):
    import rdata

    rdata.write_rds(tmp_path / "x.rds", np.ones((2, 2, 2)))
    with pytest.raises(InputError, match="not a matrix or data frame"):
        load(tmp_path / "x.rds")
