"""Subjects, batches and curves, as they are inferred when nothing is set."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from palladio_ray import InputError
from palladio_ray.config import validate
from palladio_ray.data import cohort_from_arrays, from_arrays, load_dataset
from palladio_ray.data.inference.replicates import linked
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.sentence import design_sentence

ROW = np.arange(60)
STATUS = ROW // 3 % 2


def frame(**columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5))).add_prefix("g").assign(**columns)


def read(X, y=STATUS, groups=None, strata=None, **data):
    settings = validate({"data": data})
    return decide(from_arrays(X, y, groups=groups, strata=strata, settings=settings.data), settings)


def same_sets(ours, theirs):
    return ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


def alike(subject, correlation, p=500, seed=0):
    shared, own = np.random.default_rng(seed).normal(size=(2, len(subject), p))
    return np.sqrt(correlation) * shared[subject] + np.sqrt(1 - correlation) * own


@pytest.mark.parametrize(
    "name",
    [
        "patient",
        "Donor ID",
        "pid",
        "PTID",
        "_PATIENT",
        "mouse",
        "USUBJID",
        "patient id:ch1",
        "Patient #",
        "Characteristics[individual]",
        "case_submitter_id",
        "ID_patient",
        "cage",
    ],
)
@pytest.mark.parametrize("values", [ROW // 3, [f"P{row // 3}" for row in ROW]], ids=["numbers", "text"])
def test_a_column_of_subjects_is_the_groups(name, values):
    dataset, settings = read(frame(**{name: values}))
    assert same_sets(dataset.groups, ROW // 3)
    assert (settings.data.groups, settings.data.strata, len(dataset.features.names)) == (name, "none", 5)


@pytest.mark.parametrize(
    "name",
    [
        "batch",
        "Plate ID",
        "SITE",
        "centre",
        "study",
        "cohort",
        "sequencing_batch",
        "batch:ch1",
        "Batch.x",
        "RNAbatch",
        "scan_date",
        "Sentrix_ID",
        "TMT plex",
    ],
)
def test_a_column_of_batches_is_the_strata_and_no_feature(name):
    dataset, settings = read(frame(**{name: ROW % 3 + 7}))
    assert [dataset.strata_names[code] for code in dataset.strata] == list(map(str, ROW % 3 + 7))
    assert (settings.data.strata, len(dataset.features.names)) == (name, 5)


@pytest.mark.parametrize(
    ("name", "values"),
    [("tumor_site", ROW % 3), ("PID1", ROW // 3), ("CENTER", ROW % 3 / 7), ("auto", ROW % 2)],
)
def test_a_feature_with_a_like_name_stays_one(name, values):
    dataset, _ = read(frame(**{name: values}))
    assert (dataset.groups, dataset.strata, dataset.features.names[-1]) == (None, None, name)


def test_codes_may_have_a_decimal_point():
    dataset, _ = read(frame(patient=101 + ROW // 3 / 1000, batch=np.where(ROW < 30, 1.1, 1.2)))
    assert same_sets(dataset.groups, ROW // 3)
    assert (dataset.strata_names, len(dataset.features.names)) == (("1.1", "1.2"), 5)


@pytest.mark.parametrize("name", ["run", "lab", "PID"])
@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_gene_among_counts_is_no_batch_or_subject(name, scale):
    X = pd.DataFrame(np.random.default_rng(0).poisson(5, (60, 99)) * scale).add_prefix("g")
    dataset, _ = read(X.rename(columns={"g50": name}))
    assert (dataset.groups, dataset.strata, dataset.features.names[50]) == (None, None, name)
    assert name in read(X.assign(**{name: ROW // 6}))[1].data.design_columns


def test_a_typed_name_means_the_column_even_if_it_is_a_keyword():
    dataset, _ = read(frame(auto=ROW // 3, none=ROW % 2), groups="auto", strata="none")
    assert same_sets(dataset.groups, ROW // 3)
    assert same_sets(dataset.strata, ROW % 2)


def test_none_turns_each_inference_off():
    X = frame(patient=ROW // 3, batch=ROW % 2, age=ROW * 0.7 % 11)
    dataset, settings = read(X, groups="none", strata="none", covariates="age", curves="none")
    assert (dataset.groups, dataset.strata, dataset.covariates.n_columns) == (None, None, 1)
    assert design_sentence(dataset, settings) == "60 independent samples, shuffled freely, allowing for age"


def test_several_batches_combine_and_the_stored_value_reads_alike():
    X = frame(
        site=np.where(ROW < 30, "Kiel", "Oslo"), plate=np.where(ROW < 56, ROW % 2, np.nan), run=ROW * 7 % 60
    )
    dataset, settings = read(X)
    assert settings.data.strata == "site + plate"
    assert dataset.strata_names == ("Kiel + 0", "Kiel + 1", "Oslo + (missing)", "Oslo + 0", "Oslo + 1")
    whole = X.fillna(2).drop(columns="run")
    assert read(whole)[0].fingerprint == read(whole, strata="site + plate")[0].fingerprint
    assert validate({"data": {"strata": ["site", "plate"]}}).data.strata == "site + plate"


def test_a_batch_for_each_subject_is_no_stratum():
    assert read(frame(patient=ROW // 3, batch=ROW // 3))[0].strata is None
    assert read(frame(batch=ROW // 3), groups=ROW // 3)[0].strata is None


def test_sites_that_are_the_groups_are_shuffled_within():
    settings = validate({"data": {"groups": "site"}})
    dataset, settings = decide(from_arrays(frame(site=ROW // 15), STATUS, settings=settings.data), settings)
    assert design_sentence(dataset, settings) == "4 sites with 15 samples each, shuffled within each site"


def test_a_word_of_a_text_is_a_feature_but_a_batch_among_mutations_is_not():
    X = (frame(hospital=ROW % 2, patient=ROW % 3, batch=ROW // 30) > 0) * 1
    dataset, settings = read(X)
    assert (settings.data.strata, dataset.features.names[-2:]) == ("batch", ("hospital", "patient"))


def test_subjects_that_seldom_repeat_or_are_unknown():
    patient = [f"P{row}" for row in ROW]
    patient[1], patient[8:12] = "P0", [None, None, "unknown", "unknown"]
    assert same_sets(read(frame(patient=patient))[0].groups, np.maximum(ROW, 1))


@pytest.mark.parametrize("where", ["labels", "metadata"])
def test_they_are_found_beside_the_data_and_are_not_taken_for_the_outcome(where, tmp_path):
    ids, design = [f"S{row}" for row in ROW], {"pid": ROW // 3, "site": ROW // 30}
    tables = {
        "path": frame(),
        "labels": pd.DataFrame({"dx": ROW // 3 % 2}),
        "metadata": pd.DataFrame(index=ROW),
    }
    tables[where] = tables[where].assign(**design)
    files = {key: str(tmp_path / f"{key}.csv") for key in ("path", "labels", where)}
    for key, path in files.items():
        tables[key].set_axis(ids).to_csv(path, index_label="sample")
    dataset = load_dataset(validate({"data": files}).data)
    assert (dataset.target, dataset.groups.max(), dataset.strata_names) == ("dx", 19, ("0", "1"))


def test_strata_can_be_an_array_or_a_series():
    X, site = frame(), pd.Series(np.where(ROW < 20, "Oslo", "Kiel"))
    for strata in (site.to_numpy(), site[::-1]):
        dataset, _ = read(X, strata=strata)
        assert [dataset.strata_names[code] for code in dataset.strata] == list(site)
    with pytest.raises(InputError, match="X has 60 samples and strata has 59"):
        read(X, strata=ROW[1:])


@pytest.mark.parametrize("correlation", [0.6, 0.8, 1])
@pytest.mark.parametrize("subject", [ROW // 2, ROW // 5, np.repeat(np.arange(20), [1, 2, 3, 4, 5] * 4)])
def test_replicates_are_found_in_any_order(subject, correlation):
    subject = np.random.default_rng(0).permutation(subject)
    dataset, settings = read(alike(subject, correlation), subject % 2)
    assert same_sets(dataset.groups, subject)
    assert settings.data.groups == "(replicates)"


def test_replicates_are_found_in_counts_with_gaps_and_batches():
    rng = np.random.default_rng(0)
    level = (
        alike(ROW // 3, 0.8, 1000) + alike(ROW % 2, 1, 1000, 1) + rng.normal(2, 2, 1000) + ROW[:, None] / 50
    )
    X = np.where(rng.random(level.shape) < 0.2, np.nan, rng.poisson(np.exp(level)))
    assert same_sets(read(X)[0].groups, ROW // 3)


@pytest.mark.parametrize("subject", [ROW // 3, ROW // 5])
def test_replicates_are_found_under_strong_patterns_in_which_they_differ(subject):
    rng = np.random.default_rng(1)
    X = alike(subject, 0.6) + 0.6 * rng.normal(size=(60, 3)) @ rng.normal(size=(3, 500))
    assert same_sets(read(X, subject % 2)[0].groups, subject)


@pytest.mark.parametrize(("size", "count"), [(3, 10), (3, 16), (4, 12), (5, 10)])
def test_replicates_are_found_under_many_patterns_and_none_are_made_up(size, count):
    rng = np.random.default_rng(1)
    patterns = 0.6 * rng.normal(size=(60, count)) @ rng.normal(size=(count, 500))
    assert same_sets(read(alike(ROW // size, 0.7) + patterns, ROW // size % 2)[0].groups, ROW // size)
    assert read(alike(ROW, 0.7) + patterns)[0].groups is None


def test_sets_that_keep_to_one_class_are_not_joined_across_classes_but_by_a_copy():
    X, y = alike(ROW // 2, 0.7), np.where(np.isin(ROW, [1, 5]), 1, ROW // 2 % 2)
    X[5] = X[4]
    assert same_sets(read(X, y)[0].groups, np.where(ROW == 1, 99, ROW // 2))
    assert same_sets(read(X, ROW % 2)[0].groups, ROW // 2)


def test_a_single_copy_is_found_among_few_columns_and_beside_named_subjects():
    X = frame()
    X.iloc[59] = X.iloc[0]
    assert same_sets(read(X)[0].groups, ROW % 59)
    assert design_sentence(*read(X)).startswith("60 samples (2 of them in 1 set of replicates), shuffled")
    dataset, settings = read(X.assign(patient=ROW // 3))
    assert same_sets(dataset.groups, ROW // 3 % 19)
    assert settings.data.groups == "patient + (replicates)"


@pytest.mark.parametrize(
    "kind", [ROW % 2, ROW % 6, np.where(ROW < 4, 0, 1)], ids=["classes", "subtypes", "rare"]
)
def test_strong_classes_and_subtypes_are_not_replicates(kind):
    assert read(alike(kind, 0.6), kind % 2)[0].groups is None


@pytest.mark.parametrize("n_columns", [2, 6, 12])
def test_rows_that_agree_by_chance_are_not_copies(n_columns):
    X = pd.DataFrame(np.random.default_rng(0).choice(["yes", "no"], (300, n_columns))).add_prefix("q")
    assert X.duplicated().any()
    for table in (X, (X == "yes") * 1.0):
        assert read(table, np.arange(300) % 2)[0].groups is None


def test_patients_who_share_rare_answers_in_a_clinical_table_are_not_replicates():
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(1, 9) ** 2
    answers = rng.choice(list("abcdefgh"), (500, 8), p=odds / odds.sum()).repeat(
        3, axis=1
    )  # as T, N and stage
    X = pd.DataFrame(np.where(rng.random(answers.shape) < 0.97, answers, "a")).add_prefix("q")
    assert read(X.assign(age=rng.normal(60, 9, 500)), np.arange(500) % 2)[0].groups is None


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=1))
def test_linked_rows_are_the_components_that_scipy_finds(pairs):
    pairs = np.array(pairs)
    _, expected = connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T)), (15, 15)))
    assert same_sets(linked(15, pairs), expected)


@pytest.mark.parametrize("pieces", [1, 2, 3, 4])
def test_a_covariate_is_a_quadratic_spline_in_training_and_in_a_new_cohort(pieces):
    X = frame(age=np.random.default_rng(1).uniform(20, 80, 60), sex=["f", "m"] * 30)
    dataset, _ = read(X, covariates=["age", "sex"], curves={"age": pieces})
    knots = np.quantile(X["age"], np.linspace(0, 1, pieces + 1))
    ours = np.column_stack([np.ones(60), dataset.X[:, 5:-2]])
    theirs = BSpline.design_matrix(X["age"], np.pad(knots, 2, "edge"), 2).toarray()
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-8)
    assert (dataset.X[:7] == cohort_from_arrays(X[:7], dataset.features, dataset.covariates).X).all()


@pytest.mark.parametrize(("shape", "pieces"), [(np.square, {1}), (lambda x: 2 * np.sin(2.5 * x), {3, 4})])
def test_a_small_study_gets_the_pieces_that_its_features_need(shape, pieces):
    age = np.random.default_rng(1).uniform(-2, 2, 60)
    X = frame(sex=["f", "m"] * 30, age=np.where(ROW == 7, np.nan, age), smoker=ROW % 3 % 2)
    X["g0"] += 0.7 * shape(age)
    covariates = ["sex", "age", "smoker"]
    dataset, settings = read(X, covariates=covariates)
    assert settings.data.curves["age"] in pieces
    stored, _ = read(X, covariates=covariates, curves=settings.data.curves)
    assert (dataset.fingerprint, dataset.covariates) == (stored.fingerprint, stored.covariates)


def test_only_a_quantity_is_curved():
    X = frame(age=ROW * 7 % 60 + 20.0, smoker=ROW % 2, sex=["f", "m"] * 30)
    assert read(X, covariates=["age", "smoker", "sex"])[1].data.curves == {"age": 1}
    with pytest.raises(InputError, match="'sex' is not a numeric covariate"):
        read(X, covariates=["sex"], curves={"sex": 1})


@pytest.mark.parametrize(
    ("columns", "y", "expected"),
    [
        ({"patient": ROW // 3}, ROW // 3 % 2, "20 patients with 3 samples each, shuffled by patient"),
        ({"mouse": ROW // 2}, ROW % 2, "30 mice with 2 samples each, shuffled within and between mice"),
        ({"batch": ROW // 20}, ROW % 2, "60 samples in 3 batches, shuffled within each batch"),
        (
            {"PTID": ROW // 7, "site": ROW // 35},
            ROW // 7 % 2,
            "9 subjects (by PTID) with 4 to 7 samples each in 2 sites, "
            "shuffled by subject, only within each site",
        ),
    ],
)
def test_the_design_in_a_sentence(columns, y, expected):
    assert design_sentence(*read(frame(**columns), y)) == expected


def test_a_numbered_batch_is_a_covariate_with_levels():
    X = frame(batch=ROW % 7 + 1, run=ROW * 7 % 60, dose=ROW % 5)
    covariates = read(X, covariates=["batch", "run", "dose"])[0].covariates
    assert covariates.levels == {"batch": tuple("1234567")}
    assert set(covariates.knots) == {"run", "dose"}
    assert not read(X, covariates=["batch"], curves={"batch": 1})[0].covariates.levels
