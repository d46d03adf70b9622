"""What an outcome's values mean: placeholders, controls, codes, and the positive class."""

import numpy as np
import pytest

from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_cohort
from tests.data.forms import write
from tests.data.test_meaning import noted, table
from tests.data.test_misreads import NAMES, VALUES, Y, by_feature, by_sample

WORDS = ["[Not Available]", "[Not Evaluated]", "Unknown", "not reported", "'--", "null", "[Discrepancy]"]
WORDS += ["missing: not provided"]  # as the sequence archives and Qiita write it


@pytest.mark.parametrize("word", [*WORDS, -9])
@pytest.mark.parametrize("classes", [("control", "case"), (1, 2)])
def test_a_placeholder_is_no_class(study, word, classes):
    dataset = study(table(status=[word] * 4 + [*classes] * 10))
    assert (dataset.outcome.classes, dataset.y.tolist()) == (tuple(map(str, classes)), Y[4:])


@pytest.mark.parametrize("word", [*WORDS, -9, -999])
def test_nor_is_it_a_quantity_or_a_covariates_value(study, word, tmp_path):
    ages = [word, word, *range(70, 48, -1)]
    assert study(table(status=ages)).y.tolist() == ages[2:]
    data = table(age=ages, smoker=[word, *"abb" * 7, *"ab"])
    dataset = study(data, covariates=["age", "smoker"])
    assert dataset.covariates.levels == {"smoker": ("a", "b")}
    assert np.isnan(dataset.X[:3, [1, -1]]).tolist() == [[True, True], [True, False], [False, False]]
    settings = DataSettings(path=str(write(tmp_path / "new.csv", data)))
    np.testing.assert_array_equal(load_cohort(settings, dataset.features, dataset.covariates).X, dataset.X)


@pytest.mark.parametrize(
    ("values", "more"),
    [
        (["null", "present"], {}),
        (["null", "null", "null", "null", "WT", "het"], {}),
        (["Filtered", "Raw"], {}),
        (["+", "-"], {}),
        (["unknown", "a", "b"], {"classes": ["unknown", "a", "b"]}),
        (["null", "a", "b"], {"classes": ["null", "a", "b"]}),
        (["QC", "Sample"], {}),
    ],
)
def test_values_that_only_look_like_placeholders_stay(study, values, more):
    assert set(study(table(status=(values * 12)[:24]), **more).outcome.classes) == set(values)


def test_minus_nine_among_other_negative_numbers_is_a_number(study):
    assert study(table(status=[*range(-12, 12)][::-1])).y.min() == -12
    assert len(study(table(status=[-9, -9, *VALUES[:1:-1]])).y) == 22


@pytest.mark.parametrize("write_table", [by_sample, by_feature])
def test_the_null_genotype_is_a_level_however_the_file_is_cut(study, write_table, monkeypatch, tmp_path):
    monkeypatch.setattr("palladio_ray.data.tables.source.BLOCK_BYTES", 9)
    data = write_table(id=NAMES, g=["null", *VALUES[1:]], GSTM1=["present", "null", "null"] * 8, status=Y)
    dataset = study(data)
    assert dataset.features.levels == {"GSTM1": ("null", "present")}
    assert (np.isnan(dataset.X).sum(), dataset.X[:, 1].sum()) == (1, 16)
    cohort = load_cohort(DataSettings(path=str(tmp_path / "path.csv")), dataset.features, dataset.covariates)
    np.testing.assert_array_equal(cohort.X, dataset.X)
    assert study(data, missing="null").features.levels == {"GSTM1": ("present",)}


@pytest.mark.parametrize("control", ["QC", "Pooled QC", "pool", "Blank", "QC_pool", "QC1", "Calibrator"])
def test_pooled_controls_are_no_class(study, control):
    data = table(status=["a", "b", control] * 8, kind=["sample", "sample", "qc"] * 8)
    dataset = study(data)
    assert (dataset.outcome.class_counts, dataset.features.names) == ({"a": 8, "b": 8}, ("g",))
    assert noted(dataset, repr(control), "data.classes")
    assert len(study(data, classes=["a", "b", control]).samples) == 24


def test_many_codes_in_a_column_named_class_are_classes(study):
    codes = [*range(1, 13)] * 2
    assert len(study(by_sample(id=NAMES, g=VALUES, **{"class": codes})).outcome.classes) == 12
    assert study(by_sample(id=NAMES, g=VALUES, response=codes)).outcome.task == "regression"


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("0:LIVING", "1:DECEASED"),
        ("0:DiseaseFree", "1:Recurred/Progressed"),
        ("2=control", "1=case"),
        ("1", "2"),
        ("9", "10"),
        ("HE", "GC"),
        ("Healthy donor", "AML"),
        ("healthy patient", "COPD patient"),
        ("Solid Tissue Normal", "Primary Tumor"),
        ("tumor-adjacent", "tumor"),
        ("Non-diabetic", "Diabetic"),
        ("healthy", "non-small cell"),
        ("tumor free", "recurrence"),
        ("ER-", "ER+"),
        ("living", "DOD"),
        ("Survivor", "Non-survivor"),
        ("ALL", "AML"),
    ],
)
def test_the_positive_class_does_not_depend_on_the_counts(study, negative, positive):
    for values in ([negative, positive, positive], [positive, negative, negative]):
        assert study(table(status=values * 8)).outcome.classes == (negative, positive)
