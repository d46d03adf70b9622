import csv
import json

import arff
import numpy as np
import pandas as pd
import pytest

from benchmarks import shift
from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_dataset
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.partition.options import PartitionOptions, names_of
from palladio_ray.partition.steps import partition_files
from palladio_ray.splits import DOBSCV
from tests.partition.files import clinic, contents
from tests.support import shared


def partition(path, out, method="dobscv", folds=3, data=None, **options):
    request = PartitionOptions(method, folds, **options)
    return partition_files([str(path)], DataSettings(**data or {}), request, Folder(out))["data_sets"][0]


def folds_in(out):
    return pd.read_parquet(out / "folds.parquet")


@pytest.mark.parametrize("name", [name for name in shift.FILES if name.endswith(".arff")])
def test_real_arff_files_read_back_unchanged(name, tmp_path):
    path = shared(f"data/formats/{name}")
    partition(path, tmp_path, folds=2, data={"target": shift.FILES[name]})
    original, folds = arff.loads(path.read_text()), folds_in(tmp_path)
    assert folds.row.tolist() == list(range(len(original["data"])))
    for part, fold in (("1tst", 0), ("1tra", 1), ("2tst", 1), ("2tra", 0)):
        rows = [original["data"][row] for row in folds.row[folds.fold == fold]]
        assert arff.loads((tmp_path / f"{path.stem}-2-{part}.arff").read_text()) == original | {"data": rows}


@pytest.mark.parametrize("name", ["iris", "ecoli1", "abalone9-18", "cleveland-0_vs_4", "dee"])
def test_real_keel_files_become_arff(name, tmp_path):
    path = shared(f"data/formats/{name}.dat")
    partition(path, tmp_path, "scv")
    header = sum(line.startswith("@") for line in path.read_text().splitlines())
    rows = pd.read_csv(path, skiprows=header, header=None, skipinitialspace=True, na_values="<null>")
    rows = rows.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    expected = rows.astype(object).where(rows.notna(), None)[folds_in(tmp_path).fold == 0]
    assert arff.loads((tmp_path / f"{name}-3-1tst.arff").read_text())["data"] == expected.to_numpy().tolist()


@pytest.mark.parametrize("name", shift.FILES)
def test_balanced_methods_shift_less_than_scv_on_real_files_and_msscv_more(name):
    shared(f"data/formats/{name}")
    scv, dbscv, dobscv, msscv = next(shift.mean_shifts(name, (2,), 30)).mean(axis=1)
    assert max(dbscv, dobscv) < scv < msscv


def test_arff_levels_are_written_as_declared(tmp_path):
    header = "@relation r\n@attribute job {' Private',' Self emp',unused}\n@attribute n integer\n"
    header += "@attribute class {1,2}\n@data\n"
    lines = [f"' {['Private', 'Self emp'][row % 3 > 0]}',{row**2},{row % 2 + 1}" for row in range(12)]
    (tmp_path / "adult.arff").write_text(header + "\n".join(lines).replace(",0,1", ",0,1.0"))
    partition(tmp_path / "adult.arff", tmp_path)
    rows = [lines[row] for row in np.flatnonzero(folds_in(tmp_path).fold == 0)]
    assert (tmp_path / "adult-3-1tst.arff").read_text() == header + "\n".join(rows) + "\n"


def test_folds_are_those_of_the_splitter_with_the_same_seed(tmp_path):
    frame = pd.read_csv(clinic(tmp_path), dtype={"id": str})
    partition(clinic(tmp_path), tmp_path, repeats=2, seed=5)
    folds = folds_in(tmp_path)
    assert folds.columns.tolist() == ["row", "sample", "repeat", "fold"]
    assert folds["sample"].tolist() == frame.id.tolist() * 2
    splits = DOBSCV(3, random_state=5, n_repeats=2).split(frame[["age", "dose", "smoking"]], frame.status)
    assert [rows.tolist() for _, rows in folds.groupby(["repeat", "fold"]).row] == [
        list(t) for _, t in splits
    ]
    assert (tmp_path / "clinic-r2-3-3tra.arff").exists()


@pytest.mark.parametrize("file_format", ["arff", "csv", "parquet"])
def test_written_files_load_as_the_same_data(file_format, tmp_path):
    path = clinic(tmp_path, classes=("-", "+"), levels=("=1+1", "@home", "a, b"))
    partition(path, tmp_path, format=file_format)
    whole, rows = load_dataset(DataSettings(path=str(path))), np.flatnonzero(folds_in(tmp_path).fold != 0)
    part = load_dataset(DataSettings(path=str(tmp_path / f"clinic-3-1tra.{file_format}")))
    assert (part.features, part.outcome.classes) == (whole.features, whole.outcome.classes)
    assert part.samples == tuple(whole.samples[row] for row in rows)
    np.testing.assert_array_equal(part.X, whole.X[rows])
    np.testing.assert_array_equal(part.y, whole.y[rows])


def test_rows_keep_their_numbers_when_others_are_left_out(tmp_path):
    path = clinic(tmp_path, classes=("ill", "well", "", "unsure"))
    partition(path, tmp_path, data={"drop_classes": "unsure", "ignore": "dose"}, format="csv")
    folds, lines = folds_in(tmp_path), path.read_text().splitlines()
    assert folds.row.tolist() == [row for row in range(60) if row % 4 < 2]
    expected = [lines[0], *(lines[row + 1] for row in folds.row[folds.fold == 2])]
    assert (tmp_path / "clinic-3-3tst.csv").read_text().splitlines() == expected


def test_samples_in_columns_with_labels_and_groups_in_another_file(tmp_path):
    ids = [f"S{number}" for number in range(24)]
    genes = pd.DataFrame(np.random.default_rng(0).random((4, 24)), list("ABCD"), ids).rename_axis("gene")
    genes.to_csv(tmp_path / "genes.csv")
    labels = pd.DataFrame({"status": ["ill", "well"] * 12, "patient": np.arange(24) // 4}, ids)
    labels[::-1].rename_axis("sample").to_csv(tmp_path / "labels.csv")
    data = {"labels": str(tmp_path / "labels.csv"), "groups": "patient"}
    partition(tmp_path / "genes.csv", tmp_path, "scv", data=data, format="csv")
    folds = folds_in(tmp_path)
    assert (folds.row.tolist(), folds["sample"].tolist()) == (list(range(24)), ids)
    assert folds.groupby(folds.row // 4).fold.nunique().tolist() == [1] * 6
    with (tmp_path / "genes-3-1tst.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["sample", "A", "B", "C", "D", "status"]
    assert rows == [[s, *map(str, genes[s]), labels.status[s]] for s in folds["sample"][folds.fold == 0]]


def test_comparison_reports_each_method_and_leaves_the_folds_alone(tmp_path):
    path = clinic(tmp_path)
    alone = partition(path, tmp_path / "alone", repeats=4, format="none")
    compared = partition(path, tmp_path / "all", repeats=4, format="none", compare=True)
    assert folds_in(tmp_path / "alone").equals(folds_in(tmp_path / "all"))
    assert compared["shift"]["dobscv"] == pytest.approx(alone["shift"]["dobscv"])
    means = pd.read_parquet(tmp_path / "all/shift.parquet").groupby("method").covariate_shift.mean()
    assert means.to_dict() == pytest.approx(
        {name: own["covariate"] for name, own in compared["shift"].items()}
    )
    assert means["dobscv"] < means["scv"]
    assert {*contents(tmp_path / "all")} - {*contents(tmp_path / "alone")} == {"shift.png", "shift.pdf"}


def test_regression_gets_random_folds_and_no_prior_shift(tmp_path):
    summary = partition(clinic(tmp_path), tmp_path, "scv", data={"target": "age"})
    assert (summary["fold_sizes"], summary["shift"]["scv"]["prior"]) == ([20, 20, 20], None)
    json.dumps(summary, allow_nan=False)


def test_the_same_request_again_writes_only_what_is_missing(tmp_path):
    partition(clinic(tmp_path), tmp_path)
    (tmp_path / "clinic-3-1tst.arff").write_text("edited")
    before = contents(tmp_path)
    (tmp_path / "clinic-3-2tra.arff").unlink()
    partition(clinic(tmp_path), tmp_path)
    assert contents(tmp_path) == before


def test_other_files_are_never_replaced(tmp_path):
    path = clinic(tmp_path)
    partition(path, tmp_path / "a")
    for name in ("b/CLINIC-3-2tst.arff", "c/partition.json"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    for out, options in (("a", {"seed": 1}), ("a", {"data": {"ignore": "age"}}), ("b", {}), ("c", {})):
        with pytest.raises(InputError, match=r"already holds .* Choose another --out"):
            partition(path, tmp_path / out, **options)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 61}, "clinic: 60 samples cannot fill 61 folds"),
        ({"data": {"target": "age"}}, "DOB-SCV works class by class, and 'age' is a regression outcome"),
        ({"data": {"groups": "smoking"}}, "cannot be used with groups"),
        ({"method": "scv", "folds": 4, "data": {"groups": "smoking"}}, "3 groups cannot fill 4 folds"),
        ({"distance": "euclidean"}, "not defined with missing values"),
        ({"folds": 50, "repeats": 2000}, "200,000 files .* --format none"),
    ],
)
def test_a_refusal_leaves_nothing_behind(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        partition(clinic(tmp_path), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_names():
    urls = ["data/iris.arff.gz", "v1.2.csv", "s3://key:secret@bucket/plain?token=1", "a/...csv"]
    assert names_of(urls) == ["iris", "v1.2", "plain", "data"]
    with pytest.raises(InputError, match="would both be named 'Iris'"):
        names_of(["iris.arff", "Iris.dat"])
