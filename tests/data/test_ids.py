"""Ids that two files spell differently, and outcomes that belong to patients."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from palladio_ray.data.inference.links import by_r_names, r_name
from palladio_ray.errors import InputError
from tests.data.test_meaning import COLUMNS, LABELS, ROWS, X, noted
from tests.data.test_misreads import VALUES, Y, by_feature, by_sample

PATIENTS = [f"TCGA-ZZ-{1000 + n}" for n in range(12)]
STATUS = [0, 1] * 6


def test_names_are_rewritten_as_r_rewrites_them():
    made = {"100-T": "X100.T", "a b": "a.b", "_x": "X_x", ".5": "X.5", ".a": ".a", "é/1": "é.1", "a_1": "a_1"}
    assert {name: r_name(name) for name in made} == made


@given(st.lists(st.text("aX1-. _", min_size=1, max_size=4), min_size=1, unique=True), st.randoms())
def test_rewritten_ids_find_their_own_and_no_other(ids, random):
    assume(len(set(map(r_name, ids))) == len(ids))
    shuffled = random.sample(ids, len(ids))
    rewritten = list(map(r_name, ids))
    assert [shuffled[by_r_names(rewritten, shuffled)[name]] for name in rewritten] == ids
    assert by_r_names(ids, rewritten) == {name: position for position, name in enumerate(ids)}


@pytest.mark.parametrize("write", [by_sample, by_feature])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("X{}.T", "{}-T"),
        ("{}-T", "X{}.T"),
        ("X{}", "{}"),
        ("S{}_L001.bam", "S{}"),
        ("TCGA-ZZ-1{}-01A-11R", "TCGA-ZZ-1{}"),
        ("TCGA.ZZ.1{}.01A", "TCGA-ZZ-1{}-01"),
        ("TCGA-ZZ-1{}-01", "TCGA-ZZ-1{}-01A"),
    ],
)
def test_ids_in_another_spelling_join(study, write, ours, theirs):
    ids = [[spelling.format(100 + 3 * n) for n in range(24)] for spelling in (ours, theirs)]
    dataset = study(write(sample=ids[0], g=VALUES), by_sample(sample=ids[1][::-1], y=Y[::-1]))
    assert (list(dataset.samples), dataset.y.tolist(), dataset.groups) == (ids[0], Y, None)
    assert noted(dataset, "Ids were matched")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["a.1", "b.1", "c.1"], ["a-1", "a 1", "b-1", "c-1"]),
        (["S1_count", "S1_tpm", "S2_count", "S2_tpm"], ["S1", "S2"]),
        (["S10", "S20", "S30"], ["S1", "S2", "S3"]),
    ],
)
def test_a_match_that_is_not_one_to_one_is_refused(study, ours, theirs):
    with pytest.raises(InputError, match="Ids are compared as text"):
        study(by_feature(gene=ours, g=VALUES[: len(ours)]), by_sample(sample=theirs, y=Y[: len(theirs)]))


@pytest.mark.parametrize("way", ["prefix", "sheet", "column of the data", "metadata"])
def test_a_patients_outcome_goes_to_their_samples_which_become_a_group(study, way):
    owners = [f"P{n // 2}" for n in range(24)]
    ids = [f"{own}_{n % 2}" if way == "prefix" else f"s{n}" for n, own in enumerate(owners)]
    data, sheet = by_feature(gene=ids, g=VALUES), by_sample(patient=owners[::-1], sample=ids[::-1])
    outcomes = by_sample(patient=owners[::-2], ill=STATUS[::-1])
    files = {
        "prefix": (data, outcomes),
        "sheet": (data, outcomes, sheet),
        "column of the data": (by_sample(sample=ids, patient=owners, g=VALUES), outcomes),
        "metadata": (data, sheet, outcomes),
    }
    dataset = study(*files[way], target="ill")
    assert (list(dataset.samples), dataset.y.tolist()) == (ids, np.repeat(STATUS, 2).tolist())
    assert (dataset.groups[::2] == dataset.groups[1::2]).all()
    assert (len(set(dataset.groups)), dataset.features.names) == (12, ("g",))
    assert study(*files[way], target="ill", groups="none").groups is None


@pytest.mark.parametrize(
    ("endings", "has_sheet", "picked"),
    [
        (("-01A", "-11A"), False, "TCGA?????????01*"),
        (("_T", "_N"), False, "*T"),
        (("a", "b"), True, "type=Tumor"),
    ],
)
def test_tumour_and_normal_do_not_both_get_the_patients_outcome(study, endings, has_sheet, picked):
    ids = [own + ending for own in PATIENTS for ending in endings]
    sheet = by_sample(sample=ids, patient=np.repeat(PATIENTS, 2), type=["Tumor", "Adjacent normal"] * 12)
    files = (
        by_feature(gene=ids, g=VALUES),
        by_sample(patient=PATIENTS, ill=STATUS),
        sheet if has_sheet else None,
    )
    with pytest.raises(InputError, match="12 patient") as error:
        study(*files)
    assert f'data.samples = "{picked}"' in str(error.value)
    assert list(study(*files, samples=picked).samples) == ids[::2]
    assert len(study(*files, samples="*").samples) == 24
    assert study(files[0], by_sample(sample=ids, tissue=["tumour", "normal"] * 12)).y.sum() == 12


def test_extra_samples_on_both_sides_need_one_setting(study):
    data, labels = f"{ROWS} / s8,0,0", f"{LABELS} / s9,case"
    with pytest.raises(InputError, match=r"data\.overlap = true to use the 4 samples"):
        study(data, labels)
    dataset = study(data, labels, overlap=True)
    assert dataset.X.tolist() == X
    assert noted(dataset, "'s8'")
    assert noted(dataset, "'s9'")


def test_a_choice_of_samples_that_picks_none_is_a_mistake(study):
    assert study(ROWS, LABELS, samples=["s[12]", "s4"]).samples == ("s1", "s2", "s4")
    with pytest.raises(InputError, match=r"data\.samples: nothing"):
        study(ROWS, LABELS, samples="t*")


@pytest.mark.parametrize("data", [ROWS, COLUMNS])
@pytest.mark.parametrize(
    "labels",
    [
        "0,1,0,1",
        "0 1 0 1",
        "no\tyes\tno\tyes",
        "status,no,yes,no,yes",
        "s4,s3,s2,s1 / yes,no,yes,no",
        "sample,s4,s3,s2,s1 / ill,1,0,1,0",
        ",s4,s3,s2,s1 / status,yes,no,yes,no",
    ],
)
def test_labels_as_one_row(study, data, labels):
    dataset = study(data, labels)
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X, [0, 1, 0, 1])
