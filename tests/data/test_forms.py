"""The same study gives the same Dataset, however it is saved."""

import csv

import fsspec
import numpy as np
import pytest

from palladio_ray.data.formats import grid
from palladio_ray.data.tables import source
from tests.data.forms import FORMS, Study, load, small_study
from tests.support import cli, shared


@pytest.fixture(scope="module")
def golub():
    with shared("data/omics/golub/gedm.csv").open() as file:
        header, *rows = csv.reader(file)
    with shared("data/omics/golub/labels.csv").open() as file:
        classes = dict(csv.reader(file))
    X = np.array([row[1:] for row in rows], dtype=float).T + 0.0
    return Study(X, header[1:], [row[0] for row in rows], [classes[name] for name in header[1:]])


def assert_same(dataset, study, form):
    assert dataset.X.flags.c_contiguous
    assert dataset.X.tobytes() == np.ascontiguousarray(study.X).tobytes()
    assert dataset.outcome.classes == ("ALL", "AML")
    assert [dataset.outcome.classes[code] for code in dataset.y] == study.classes
    if form != "npy":
        assert list(dataset.samples) == study.samples
        assert list(dataset.features.names) == study.features


@pytest.mark.parametrize("form", FORMS)
def test_awkward_names_and_values(form, tmp_path):
    study = small_study()
    assert_same(load(**FORMS[form](study, tmp_path)), study, form)


@pytest.mark.parametrize("form", FORMS)
def test_in_many_blocks_and_through_the_compiled_scan(form, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 37)
    monkeypatch.setattr(grid, "COMPILED_FROM_BYTES", 0)
    study = small_study()
    assert_same(load(**FORMS[form](study, tmp_path)), study, form)


@pytest.mark.parametrize("form", FORMS)
def test_golub(form, golub, tmp_path):
    assert_same(load(**FORMS[form](golub, tmp_path)), golub, form)


@pytest.mark.parametrize("form", ["gzip", "xlsx", "Parquet", "npy", "h5ad"])
def test_from_a_url(form, tmp_path):
    study = small_study()
    urls = {}
    for key, path in FORMS[form](study, tmp_path).items():
        urls[key] = f"memory://{tmp_path.name}/{path.name}"
        with fsspec.open(urls[key], "wb") as file:
            file.write(path.read_bytes())
    assert_same(load(**urls), study, form)


def test_golub_gives_the_same_frequencies_from_gct_as_from_csv(golub, tmp_path):
    import pyarrow.parquet as pq

    tables = []
    original = {"path": shared("data/omics/golub/gedm.csv"), "labels": shared("data/omics/golub/labels.csv")}
    for files in (original, FORMS["GCT and CLS"](golub, tmp_path)):
        out = tmp_path / str(len(tables))
        counts = ["experiments.regular=4", "experiments.permutation=2", "significance.relabellings=0"]
        settings = [f"--set={count}" for count in counts]
        cli(
            "run",
            "--data",
            files["path"],
            "--labels",
            files["labels"],
            "--out",
            out,
            "--no-report",
            "--workers=1",
            *settings,
        )
        tables.append(pq.read_table(out / "analysis/frequencies.parquet"))
    assert tables[0].equals(tables[1])
    assert sum(tables[0]["regular_count"].to_pylist()) > 0
