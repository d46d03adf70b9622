"""Ids, orientation, outcome, features and design, on files small enough to read here."""

import numpy as np
import pytest

from palladio_ray.config.data import DataSettings
from palladio_ray.data import count_missing, load_dataset, load_study
from palladio_ray.errors import InputError
from tests.data.forms import lines, write

ROWS = "id,a,b / s1,1.5,2 / s2,3,4 / s3,5,6.5 / s4,7,8"
COLUMNS = "gene,s1,s2,s3,s4 / a,1.5,3,5,7 / b,2,4,6.5,8"
LABELS = "id,status / s4,case / s3,control / s2,case / s1,control"
X = [[1.5, 2], [3, 4], [5, 6.5], [7, 8]]


def noted(dataset, *words):
    return any(all(word in note for word in words) for note in dataset.notes)


def table(**columns):
    """24 samples with one ordinary feature, two classes, and these columns."""
    noise = np.random.default_rng(0).normal(size=24).round(3)
    columns = {"sample": [f"s{n}" for n in range(24)], "g": noise, "status": ["no", "yes"] * 12, **columns}
    return lines([columns, *zip(*(map(str, column) for column in columns.values()), strict=True)])


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (ROWS, LABELS),
        (COLUMNS, LABELS),
        (ROWS, "s4,case / s3,control / s2,case / s1,control"),
        (COLUMNS, "s1,0 / s2,1 / s3,0 / s4,1"),
        (ROWS.split(" / ", 1)[1], LABELS),
        (ROWS, "status,id / case,s4 / control,s3 / case,s2 / control,s1"),
        (ROWS, "status / s4,case / s3,control / s2,case / s1,control"),
        (ROWS, ",id,status / 0,s4,case / 1,s3,control / 2,s2,case / 3,s1,control"),
        (
            ",id,a,b / 0,s1,1.5,2 / 1,s2,3,4 / 2,s3,5,6.5 / 3,s4,7,8",
            ",id,y / 0,s4,1 / 1,s3,0 / 2,s2,1 / 3,s1,0",
        ),
        ("a,b,name / 1.5,2,s1 / 3,4,s2 / 5,6.5,s3 / 7,8,s4", LABELS),
        ("s1,s2,s3,s4 / 1.5,3,5,7 / 2,4,6.5,8", LABELS),
        ("# made by a tool / #OTU ID,s1,s2,s3,s4 / a,1.5,3,5,7 / b,2,4,6.5,8", LABELS),
        (f"sep=; / {COLUMNS.replace(',', ';')}", LABELS),
        (f"{COLUMNS} / Total,3.5,7,11.5,15", LABELS),
        (COLUMNS.replace(" / ", " / ,mg,mg,mg,mg / ", 1), LABELS),
    ],
)
def test_samples_are_joined_by_id(study, data, labels):
    dataset = study(data, labels)
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X, [0, 1, 0, 1])
    assert dataset.samples == ("s1", "s2", "s3", "s4")


@pytest.mark.parametrize("data", ["1.5,2 / 3,4 / 5,6.5 / 7,8", "1.5 3 5 7 / 2 4 6.5 8", ROWS, COLUMNS])
@pytest.mark.parametrize("labels", ["0 / 1 / 0 / 1", "status / no / yes / no / yes", "no / yes / no / yes"])
def test_without_ids_samples_pair_by_position(study, data, labels):
    dataset = study(data, labels)
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X, [0, 1, 0, 1])
    assert noted(dataset, "by position")


def test_numbered_features_do_not_pass_for_numbered_samples(study):
    rows = " / ".join(f"{n},{n}.1,{n}.2,{n}.3" for n in range(1, 30))
    dataset = study(f"probe,3,1,2 / {rows}", "id,y / 1,a / 2,b / 3,b")
    assert (dataset.samples, dataset.X.shape, dataset.y.tolist()) == (("3", "1", "2"), (3, 29), [1, 0, 1])


def test_extra_ids_on_one_side_are_left_out_and_listed(study):
    assert noted(study(ROWS, f"{LABELS} / s9,case"), "'s9'")
    for data in (f"{ROWS} / s9,0,0", "gene,s1,s2,s9,s3,s4 / a,1.5,3,0,5,7 / b,2,4,0,6.5,8"):
        for labels in (LABELS, f"{LABELS} / s9,NA"):
            dataset = study(data, labels)
            assert dataset.X.tolist() == X
            assert noted(dataset, "without an outcome", "'s9'")


def test_an_annotation_column_is_not_an_unmatched_sample(study):
    dataset = study("gene,Length,s1,s2,s3,s4 / a,900,1.5,3,5,7 / b,800,2,4,6.5,8", f"{LABELS} / s9,case")
    assert dataset.X.tolist() == X
    assert noted(dataset, "describe the features", "'Length'")


@pytest.mark.parametrize(
    ("data", "labels", "settings", "message"),
    [
        (ROWS, LABELS.replace("s4", "s04"), {}, r"'s4' only in path\.csv, and 's04' only in labels\.csv"),
        (COLUMNS, LABELS.replace("s4", "s04"), {}, "'s4' only in"),
        (ROWS, LABELS.replace(" s", " t"), {}, "None of the ids.*'t4'.*'s1'"),
        (COLUMNS, LABELS.replace(" s", " t"), {}, "None of the ids"),
        ("id,a / 001,1 / 002,2", "id,y / 1,a / 2,b", {}, "007 is not 7"),
        (f"{ROWS} / s1,0,0", LABELS, {}, "repeated sample ids: 's1'"),
        (ROWS, f"{LABELS} / s1,case", {}, "repeated sample ids: 's1'"),
        (COLUMNS.replace("s2", "s1"), LABELS, {}, "repeated sample ids: 's1'"),
        ("id,a,y / s1,1,a / s1,2,b / s2,3,a", None, {}, "repeated sample ids: 's1'"),
        (ROWS, "0 / 1 / 0", {}, "4 samples and labels.csv has 3"),
        ("1.5,2 / 3,4", "0 / 1", {}, "data.samples_on"),
        ("id,p,q / p,1,2 / q,3,4", "id,y / p,0 / q,1", {}, "data.samples_on"),
        (ROWS, LABELS, {"samples_on": "columns"}, "None of the ids"),
        (ROWS.replace("6.5", "high"), LABELS, {}, r"row 3 \('s3'\), column 'b' holds 'high'"),
        (COLUMNS.replace("6.5", "high"), LABELS, {}, r"row 2 \('b'\), column 's3' holds 'high'"),
        (ROWS.replace("6.5", "-Inf"), LABELS, {}, "column 'b' holds '-Inf', an infinite"),
        (ROWS.replace("6.5", "1e999"), LABELS, {}, r"row 3 \('s3'\), column 'b'.*infinite"),
        (ROWS.replace(",6.5", ""), LABELS, {}, "line 4 has 2 cell"),
        (ROWS.replace("6.5", "6,5"), LABELS, {}, "line 4 has 4 cell"),
        (ROWS.replace("s3", '"s3'), LABELS, {}, "line 4 is never closed"),
        ("id\ta / s1\t1,200 / s2\t3,400", None, {}, "decimals or thousands"),
        ("id;a / s1;1.200 / s2;987", None, {}, "decimals or thousands"),
        (ROWS, None, {}, "data.target.*--labels"),
        (ROWS, "id,y,z / s1,0,a / s2,1,a / s3,0,b / s4,1,b", {}, "Several columns.*'y', 'z'"),
        (ROWS, LABELS, {"target": "staus"}, "Did you mean 'status'"),
        (ROWS, LABELS, {"positive": "cases"}, "Did you mean 'case'"),
        (ROWS, LABELS, {"ignore": "c*"}, "data.ignore: nothing"),
        (ROWS, LABELS, {"nominal": "c"}, "data.nominal"),
        (ROWS, LABELS, {"ignore": "*"}, "no feature"),
        (ROWS, LABELS, {"drop_classes": "case"}, "1 class"),
        (ROWS, LABELS, {"task": "regression"}, "holds 'control'"),
        (ROWS, LABELS, {"target": "status", "covariates": "status"}, "two roles"),
    ],
)
def test_errors_name_their_cause(study, data, labels, settings, message):
    with pytest.raises(InputError, match=message):
        study(data, labels, **settings)


def test_a_path_is_required():
    with pytest.raises(InputError, match="--data"):
        load_dataset(DataSettings())


@pytest.mark.parametrize(
    ("values", "settings", "task", "classes"),
    [
        (["1", "1", "0"], {}, "binary", ("0", "1")),
        (["1.0", "1", "1", "-1"], {}, "binary", ("-1", "1")),
        (["TRUE", "TRUE", "FALSE"], {}, "binary", ("FALSE", "TRUE")),
        (["TRUE", "FALSE"], {"positive": False}, "binary", ("TRUE", "FALSE")),
        (["Case", "case ", "case", "other"], {}, "binary", ("other", "case")),
        (["AD", "AD", "healthy"], {}, "binary", ("healthy", "AD")),
        (["b", "b", "a"], {}, "binary", ("a", "b")),
        (["b", "b", "a"], {"positive": "A"}, "binary", ("b", "a")),
        (["None", "mild", "severe"], {}, "multiclass", ("None", "mild", "severe")),
        (["AA", "Aa", "aa"], {}, "multiclass", ("AA", "Aa", "aa")),
        (["c", "b", "a"], {"classes": ["c", "a"]}, "binary", ("a", "c")),
        (["d", "c", "b", "a"], {"drop_classes": "b"}, "multiclass", ("a", "c", "d")),
        ([3, 1, 2], {}, "multiclass", ("1", "2", "3")),
        ([3, 1, 2], {"task": "regression"}, "regression", ()),
        ([0.5, 1, 2], {}, "regression", ()),
        (list(range(30, 54)), {}, "regression", ()),
    ],
)
def test_the_task_and_the_positive_class(study, values, settings, task, classes):
    dataset = study(table(status=(values * 24)[:24]), **settings)
    assert (dataset.outcome.task, dataset.outcome.classes) == (task, classes)


def test_a_stray_word_does_not_turn_a_regression_into_classes(study):
    with pytest.raises(InputError, match=r"row 24.*'status' holds 'lost'"):
        study(table(status=[*np.arange(23) / 2, "lost"]))


@pytest.mark.parametrize(
    "cells",
    [
        ["<LOD"] * 20 + [0.1, 0.2, 0.3, 0.4],
        [0, 1] * 11 + [0, "x"],
        [f"{n}%" for n in range(24)],
        [f"{n}.5 mg" for n in range(24)],
        [f"{n}.5-" for n in range(20)] + [1.5, 2.5, 3.5, 4.5],
        ["Inf"] * 24,
    ],
)
def test_a_numeric_column_is_never_retyped_or_dropped(study, cells):
    with pytest.raises(InputError, match="column 'v' holds"):
        study(table(v=cells))


def test_nominal_features_are_one_hot_under_their_own_name(study):
    dataset = study(table(sex=["m", "F", "", "M ", "m", "m"] * 4, stage=[1, 2, 3] * 8), nominal="st*e")
    assert dataset.features.names == ("g", "sex", "stage")
    assert dataset.features.levels == {"sex": ("F", "m"), "stage": ("1", "2", "3")}
    np.testing.assert_array_equal(dataset.X[:4, 1:3], [[0, 1], [1, 0], [np.nan, np.nan], [0, 1]])
    assert dataset.X[:3, 3:].tolist() == np.eye(3).tolist()
    assert count_missing(dataset) == 4


def test_markers_of_missing_values(study):
    dataset = study(table(v=["Filtered", 0, 2.5] * 8, status=[0, 1] * 12), missing=["Filtered", 0])
    np.testing.assert_array_equal(dataset.X[:3, 1], [np.nan, np.nan, 2.5])
    assert dataset.outcome.class_counts == {"0": 12, "1": 12}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("X", range(1, 25)),
        ("Unnamed: 0", range(24)),
        ("patient_id", range(900, 60, -35)),
        ("tube", [f"t{n}" for n in range(24)]),
        ("visit", [f"2020-01-{n + 1:02}" for n in range(24)]),
        ("diagnosis", ["a", "b", "c"] * 8),
        ("ill", [5, 9] * 12),
        ("arm", ["x", "y"] * 12),
    ],
)
def test_ids_and_second_outcomes_are_left_out_with_a_note(study, name, cells):
    dataset = study(table(**{name: cells}), target="status")
    assert dataset.features.names == ("g",)
    assert noted(dataset, "Left out", repr(name))
    assert study(table(**{name: cells}), target="status", keep=["*", name]).features.names == ("g", name)


def test_genes_named_like_ids_stay(study):
    genes = {name: [3, 9, 4] * 8 for name in ("ID1", "BID", "MID1", "Y")}
    assert study(table(**genes), target="status").features.names == ("g", *genes)


def test_a_rescaled_copy_of_a_numeric_outcome_is_left_out(study):
    days = np.random.default_rng(1).integers(100, 900, 24)
    dataset = study(table(status=days, weeks=(days / 7).round(3)))
    assert dataset.features.names == ("g",)
    assert noted(dataset, "copy the outcome", "'weeks'")


def test_a_copy_that_chance_explains_is_only_pointed_out(study):
    dataset = study("id,a,b / s1,0,2 / s2,1,4 / s3,0,6 / s4,1,8", LABELS)
    assert dataset.features.names == ("a", "b")
    assert noted(dataset, "copy the outcome", "'a'")


def test_telling_levels_are_pointed_out(study):
    assert noted(study(table(subtype=list("abcd") * 6), target="status"), "one class only", "'subtype'")


def test_repeated_feature_names_stay_separate(study):
    dataset = study(f"{COLUMNS} / a,0,0,1,2 / a (2),4,3,1,1 / a,9,8,6,1", LABELS)
    assert dataset.features.names == ("a", "b", "a (3)", "a (2)", "a (4)")
    assert dataset.X[0].tolist() == [1.5, 2, 0, 4, 9]
    assert noted(dataset, "repeated", "'a (3)'")


def test_keep_and_ignore_pick_columns_or_else_features(study):
    data = "gene,score,s1,s2,s3,s4 / a,1,1.5,3,5,7 / ERCC-1,1,0,0,0,0 / b,1,2,4,6.5,8"
    assert study(data, f"{LABELS} / s9,case", keep="s?", ignore="ERCC-*").X.tolist() == X
    assert study(ROWS, LABELS, keep="b").features.names == ("b",)


def test_groups_strata_and_covariates_come_from_any_of_the_files(study):
    labels = "id,status,site / s4,case,Z / s3,control,W / s2,case,W / s1,control,Z"
    metadata = "name,patient,sex / s9,p0,f / s2,p1,m / s1,p2,f / s3,P1,f / s4,p1,"
    dataset = study(ROWS, labels, metadata, groups="patient", strata="site", covariates=["sex", "a"])
    assert (dataset.groups.tolist(), dataset.strata.tolist()) == ([1, 0, 0, 0], [1, 0, 0, 1])
    assert (dataset.features.names, dataset.covariates.levels) == (("b",), {"sex": ("f", "m")})
    np.testing.assert_array_equal(
        dataset.X, [[2, 1, 0, 1.5], [4, 0, 1, 3], [6.5, 1, 0, 5], [8, np.nan, np.nan, 7]]
    )
    with pytest.raises(InputError, match="'sex' has no value for 's4'"):
        study(ROWS, LABELS, metadata, groups="sex")
    assert study(COLUMNS, None, labels, target="site").y.tolist() == [1, 0, 0, 1]


def test_samples_map_back_to_the_rows_of_the_file(tmp_path):
    path = write(tmp_path / "data.csv", "a,y\n1.5,no\n2,\n\n3,yes\n")
    loaded = load_study(DataSettings(path=str(path)))
    assert (loaded.positions.tolist(), loaded.dataset.samples) == ([0, 2], ("1", "3"))
