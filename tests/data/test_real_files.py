"""Public files, against the answers that R, pandas, liac-arff and h5py give."""

import numpy as np
import pytest

from palladio_ray.data import count_missing, read_table
from palladio_ray.errors import InputError
from tests.data.forms import lines, load, write
from tests.support import shared

IRIS = {"Iris-setosa": 50, "Iris-versicolor": 50, "Iris-virginica": 50}


def real(name):
    return shared(f"data/formats/{name}")


def value(dataset, sample, feature):
    return dataset.X[dataset.samples.index(sample), dataset.features.names.index(feature)]


@pytest.mark.parametrize(
    ("name", "shape", "nominal", "missing", "classes"),
    [
        ("iris.arff", (150, 4), 0, 0, IRIS),
        ("labor.arff", (57, 16), 8, 326, {"good": 37, "bad": 20}),
        ("vote.arff", (435, 16), 16, 392, {"democrat": 267, "republican": 168}),
        ("credit-g.arff", (1000, 20), 13, 0, {"good": 700, "bad": 300}),
        ("breast-cancer.arff", (286, 9), 9, 9, {"no-recurrence-events": 201, "recurrence-events": 85}),
        ("medical-train.arff", (333, 1493), 1493, 0, {"0": 321, "1": 12}),
        ("australian-sparse.arff", (85, 14), 0, 0, {"-1": 47, "1": 38}),
        ("iris.dat", (150, 4), 0, 0, IRIS),
        ("ecoli1.dat", (336, 7), 0, 0, {"negative": 259, "positive": 77}),
        ("abalone9-18.dat", (731, 8), 1, 0, {"negative": 689, "positive": 42}),
        ("dee.dat", (365, 6), 0, 0, {}),
        ("cleveland-0_vs_4.dat", (177, 13), 0, 4, {"negative": 164, "positive": 13}),
        ("GastricCancer_NMR.xlsx", (123, 149), 0, 967, {"GC": 43, "BN": 40, "HE": 40}),
    ],
)
def test_files_that_need_no_settings(name, shape, nominal, missing, classes):
    dataset = load(real(name))
    assert (len(dataset.samples), len(dataset.features.names)) == shape
    assert (len(dataset.features.levels), count_missing(dataset)) == (nominal, missing)
    assert dataset.outcome.class_counts == classes


@pytest.mark.parametrize(
    "name", ["iris", "labor", "vote", "credit-g", "breast-cancer", "medical-train", "australian-sparse"]
)
def test_every_arff_cell_agrees_with_liac_arff(name):
    import arff

    expected, table = arff.loads(real(f"{name}.arff").read_text()), read_table(str(real(f"{name}.arff")))
    assert table.relation == expected["relation"]
    assert list(table.names) == [name for name, _ in expected["attributes"]]
    for column, cells in enumerate(zip(*expected["data"], strict=True)):
        if isinstance(levels := expected["attributes"][column][1], list):
            codes, seen = table.text(column)
            assert list(table.declared[column].levels) == levels
            assert [seen[code] if code >= 0 else None for code in codes] == list(cells)
        else:
            np.testing.assert_array_equal(table.numbers(column), np.array(cells, dtype=float))


@pytest.mark.parametrize(
    ("name", "prefix", "shape", "missing", "total", "cells"),
    [
        ("featureCounts.txt", "/home", (6, 1378), 0, 729379, {(0, "DUXAP8"): 10, (5, "ERCC-00171"): 1558}),
        ("pbmc_raw.txt", tuple("ACGT"), (80, 230), 0, 19633, {(0, "CD79B"): 1, (79, "S100B"): 0}),
        ("cervical.txt", ("N", "T"), (58, 714), 0, 13701148, {(0, "let-7a"): 865, (57, "Candidate-64"): 0}),
        ("proteinGroups.txt.gz", "LFQ intensity", (27, 1115), 0, 902660888651, {(0, "A5Z2X5"): 13233000}),
        (
            "exampleProlineABC.csv.gz",
            "abundance_",
            (12, 375),
            488,
            None,
            {(1, "sp|P0ACB7|HEMY_ECOLI"): 4807963},
        ),
        ("pxd001819_PL.xlsx", "abundance_", (27, 1186), 1240, None, {}),
    ],
)
def test_tables_of_features_with_a_labels_file(name, prefix, shape, missing, total, cells, tmp_path):
    samples = [column for column in read_table(str(real(name))).names if column.startswith(prefix)]
    rows = [("sample", "label"), *((sample, "AB"[n % 2]) for n, sample in enumerate(samples))]
    dataset = load(real(name), write(tmp_path / "labels.csv", lines(rows)))
    assert (dataset.X.shape, count_missing(dataset)) == (shape, missing)
    assert total is None or dataset.X.sum() == total
    for (sample, feature), expected in cells.items():
        assert value(dataset, samples[sample], feature) == expected
    if name.endswith("xlsx"):
        assert "P07259" in dataset.features.names[0]
        assert dataset.X[[0, -1], 0].tolist() == [174425744, 163823184]


def test_gct_with_cls():
    dataset = load(real("all_aml_train.gct"), real("all_aml_train.cls"))
    assert (dataset.X.shape, dataset.X.sum()) == ((38, 7129), 172776501)
    assert [dataset.outcome.classes[code] for code in dataset.y] == [name[:3] for name in dataset.samples]
    assert value(dataset, "AML_7", "Z78285_f_at") == -10


def test_a_geo_characteristic_is_the_target():
    path = real("GSE285754_series_matrix.txt.gz")
    dataset = load(path, target="ev treatment", strata="strain")
    assert (dataset.outcome.class_counts, dataset.outcome.positive) == ({"No": 8, "Yes": 10}, "Yes")
    assert np.bincount(dataset.strata).tolist() == [14, 4]
    assert (value(dataset, "GSM8708212", "757"), round(dataset.X.sum(), 2)) == (277.75, 6909340.48)
    with pytest.raises(InputError, match=r"'strain', 'ev treatment'.*data\.target"):
        load(path)


def test_a_file_of_an_early_anndata():
    dataset = load(real("krumsiek11.h5ad"))
    assert dataset.outcome.class_counts == {"progenitor": 320, "Mo": 80, "Ery": 80, "Mk": 80, "Neu": 80}
    gata2 = dataset.X[:, dataset.features.names.index("Gata2")]
    assert (dataset.X.shape, gata2[[0, -1]].round(4).tolist()) == ((640, 11), [0.8032, 0.0049])


def test_single_values():
    gastric = load(real("GastricCancer_NMR.xlsx"), classes=["GC", "BN", "HE", "QC"])
    assert (gastric.X.shape, count_missing(gastric)) == ((140, 149), 1069)
    assert value(gastric, "sample_140", "M149") == 202.5
    dee = load(real("dee.dat"))
    assert (dee.y.min(), dee.y.max(), dee.X[0, 0]) == (0.765853, 5.11875, 179183)


def test_the_other_labels_of_a_multi_label_file_are_pointed_out():
    assert any("named like an outcome" in note for note in load(real("medical-train.arff")).notes)
    dataset = load(real("medical-train.arff"), target="Class-44-786_07", ignore="Class-*")
    assert len(dataset.features.names) == 1449


def test_files_without_a_usable_data_set():
    with pytest.raises(InputError, match="12 samples, but its table is empty"):
        load(real("GSE99709_series_matrix.txt.gz"))
    with pytest.raises(InputError, match="outcome"):
        load(real("airline.arff"))
    airline = read_table(str(real("airline.arff")))
    assert (airline.declared[1].kind, airline.strings(1)[-1], airline.numbers(0)[-1]) == (
        "date",
        "1960-12-01",
        432,
    )


def test_groups_from_a_metadata_file():
    folder = shared("data/omics/labor_cytof")
    dataset = load(
        folder / "data.csv.gz", folder / "labels.csv", metadata=folder / "groups.csv", groups="group"
    )
    assert (dataset.outcome.task, dataset.X.shape, count_missing(dataset)) == ("regression", (150, 1502), 186)
    assert np.bincount(np.bincount(dataset.groups)).tolist() == [0, 2, 5, 46]
