"""Files that could pass for something they are not."""

import numpy as np
import openpyxl
import pytest

from palladio_ray.config.data import DataSettings
from palladio_ray.data import from_arrays
from palladio_ray.errors import InputError
from tests.data.forms import lines, load
from tests.data.test_meaning import noted, table

NAMES = [f"s{n}" for n in range(24)]
NUMBERS = list(range(500, 524))
VALUES = np.random.default_rng(0).normal(size=24).round(3).tolist()
Y = [0, 1] * 12


def by_sample(delimiter=",", **columns):
    return lines([columns, *zip(*(map(str, column) for column in columns.values()), strict=True)], delimiter)


def by_feature(**rows):
    return lines([name, *map(str, row)] for name, row in rows.items())


def headless(text):
    return text.partition("\n")[2]


DOTTED = [f"{n // 2 + 1}.{n % 2 + 1}" for n in range(24)]


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (by_sample(id=DOTTED, g=VALUES), by_sample(id=DOTTED[::-1], y=Y[::-1])),
        (by_sample(well=DOTTED, g=VALUES), by_sample(well=DOTTED[::-1], y=Y[::-1])),
        (by_sample(g=VALUES, tube=NUMBERS), by_sample(tube=NUMBERS[::-1], y=Y[::-1])),
        (by_sample(g=VALUES, tube=NUMBERS), by_sample(y=Y[::-1], tube=NUMBERS[::-1])),
        (
            by_sample(id=range(24), sample=NAMES, g=VALUES),
            by_sample(id=range(24), sample=NAMES[::-1], y=Y[::-1]),
        ),
        (
            by_sample(index=range(24), tube=NUMBERS, g=VALUES),
            by_sample(index=range(24), tube=NUMBERS[::-1], y=Y[::-1]),
        ),
        (by_sample(id=NUMBERS, g=VALUES), headless(by_sample(id=NUMBERS[::-1], y=Y[::-1]))),
        (headless(by_sample(id=NUMBERS, g=VALUES)), by_sample(id=NUMBERS[::-1], y=Y[::-1])),
        (by_feature(gene=NUMBERS, g=VALUES), headless(by_sample(id=NUMBERS[::-1], y=Y[::-1]))),
    ],
    ids=range(9),
)
def test_ids_that_do_not_look_like_ids_still_join(study, data, labels):
    dataset = study(data, labels)
    assert (dataset.X.tolist(), dataset.y.tolist()) == ([[value] for value in VALUES], Y)


@pytest.mark.parametrize("ids", [NAMES, NUMBERS])
def test_a_repeated_id_does_not_lead_to_pairing_by_position(study, ids):
    repeated = [*ids[:22], *ids[:2]]
    for ours, theirs in ((repeated, ids), (ids, repeated)):
        with pytest.raises(InputError, match="repeated sample ids"):
            study(by_sample(tube=ours, g=VALUES), by_sample(tube=theirs[::-1], y=Y))


@pytest.mark.parametrize("write", [by_sample, by_feature])
def test_numbered_features_are_not_taken_for_samples_whose_ids_were_changed(study, write):
    data = write(id=[f"X{n}" for n in range(1, 25)], **{str(n): VALUES for n in range(1, 40)})
    with pytest.raises(InputError, match="only numbers that count"):
        study(data, by_sample(id=range(1, 25), y=Y))


@pytest.mark.parametrize("cells", [range(101, 125), [n for n in range(1, 28) if n % 9]])
def test_serial_numbers_are_left_out(study, cells):
    for write in (by_sample, by_feature):
        dataset = study(write(id=NAMES, g=VALUES, order=cells, status=Y))
        assert dataset.features.names == ("g",)
        assert noted(dataset, "only number the samples", "'order'")


def test_what_may_be_an_id_or_an_outcome_is_pointed_out(study):
    tubes = np.random.default_rng(0).permutation(9000)[:24]
    assert noted(study(by_sample(tube=tubes, g=VALUES, status=Y)), "'tube'", "data.id_column")
    assert study(by_sample(g=VALUES, StudyID=tubes, status=Y)).features.names == ("g",)
    dataset = study(table(os_status=[0, 0, 1] * 8, er_status=[0, 1, 1] * 8, label2=VALUES))
    assert noted(dataset, "like an outcome", "er_status", "label2")
    assert noted(dataset, "Left out", "follow-up", "os_status")
    assert noted(study(table(arm=["b", *"bab", *"ab" * 10])), "one class only, or nearly", "'arm'")


def test_a_mutation_that_defines_the_class_stays_among_mutations(study):
    mutations = {f"m{n}": row for n, row in enumerate(np.random.default_rng(0).integers(0, 2, (20, 24)))}
    dataset = study(table(BCR_ABL=Y, arm=["x", "y"] * 12, **mutations))
    assert dataset.features.names == ("g", "BCR_ABL", *mutations)
    assert noted(dataset, "in the model copy the outcome", "'BCR_ABL'")


@pytest.mark.parametrize("write", [by_sample, by_feature])
def test_swapped_files_are_named_as_such(study, write):
    with pytest.raises(InputError, match="swapped"):
        study(by_sample(id=NAMES, status=Y), write(id=NAMES, **{f"g{n}": VALUES for n in range(10)}))


def test_a_name_in_two_files_is_offered_once(study):
    with pytest.raises(InputError, match=r"Choose from 'id', 'y', 'g'\."):
        study(by_sample(id=NAMES, g=VALUES), by_sample(id=NAMES, y=Y), groups="patient")


@pytest.mark.parametrize("ids", [[f"1.{n}" for n in range(1, 25)], [f"{n}E1" for n in range(1, 25)]])
def test_ids_that_read_as_numbers_keep_their_spelling(study, ids):
    joined = study(by_sample(well=ids, g=VALUES), by_sample(well=ids[::-1], y=Y[::-1]))
    alone = study(by_sample(g=VALUES, well=ids, y=Y), id_column="well")
    assert (joined.samples, alone.samples, joined.y.tolist()) == (tuple(ids), tuple(ids), Y)


def test_columns_that_pandas_numbered_all_stay(study):
    data = by_sample(**{"": range(24), "0": VALUES, "1": VALUES})
    assert study(data, by_sample(**{"": range(24), "0": Y})).features.names == ("0", "1")


@pytest.mark.parametrize(("one", "zero"), [(f"{1:.18e}", f"{0:.18e}"), ("1,0", "0,0")])
def test_1_is_positive_however_it_is_written(study, one, zero):
    assert (
        study(
            by_sample(id=NAMES, g=VALUES), by_sample(";", id=NAMES, y=[one, one, zero] * 8)
        ).outcome.positive
        == one
    )


def test_the_logarithm_of_the_outcome_is_left_out(study):
    days = np.random.default_rng(1).integers(100, 900, 24)
    assert noted(study(table(status=days, v=np.log(days).round(4))), "Left out", "copy the outcome", "'v'")


def test_sex_is_not_taken_for_the_outcome(study):
    with pytest.raises(InputError, match=r"data\.target"):
        study(by_sample(id=NAMES, g=VALUES, sex=["m", "m", "f"] * 8, ill=Y))


def test_a_score_is_a_quantity_and_codes_1_and_2_are_pointed_out(study):
    dataset = study(table(status=[12, 25, 30, 28, 29, 30] * 4))
    assert dataset.outcome.task == "regression"
    assert noted(dataset, "taken as a quantity")
    assert noted(study(table(status=[1, 2] * 12)), "Took '2'")


def test_a_number_that_marks_missing_values_holds_for_outcome_and_covariates(study):
    data = table(status=[*VALUES[::-1][:23], "-999.0"], age=[-999, *range(60, 37, -1)])
    dataset = study(data, missing=-999, covariates="age")
    assert dataset.y.tolist() == VALUES[::-1][:23]
    np.testing.assert_array_equal(dataset.X[:2, 1], [np.nan, 60])


def test_one_column_of_labels_with_decimal_commas(study):
    data = by_sample(";", id=NAMES, g=[f"{n % 7},5" for n in range(24)])
    assert study(data, by_sample(y=["1,5", "2", "0,25"] * 8)).y.tolist() == [1.5, 2, 0.25] * 8
    doubtful = by_sample(y=[f"{n},{n % 3}" for n in NUMBERS])
    with pytest.raises(InputError, match="one number, or an id and a value"):
        study(data, doubtful)
    assert study(data, doubtful, decimal=",").y[:2].tolist() == [500.2, 501]


@pytest.mark.parametrize(
    "cells",
    [
        ["0,5", "1,5", "2,5"] * 8,
        ["ND", "BLQ", "<LOD"] * 7 + ["ND", 1.2, 3.4],
        [f"{n}.5g" for n in range(24)],
    ],
)
def test_numbers_in_disguise_are_neither_levels_nor_free_text(study, cells):
    with pytest.raises(InputError, match="column 'v' holds"):
        study(by_sample(";", id=NAMES, g=VALUES, h=VALUES, v=cells, status=Y))


def test_rows_of_text_do_not_make_samples_into_annotation(study):
    dataset = study(by_feature(id=NAMES, sex=["m", "f", "f"] * 8, g=VALUES, status=["a", "b"] * 12))
    assert (dataset.samples, dataset.features.names) == (tuple(NAMES), ("sex", "g"))


def test_counts_of_unassigned_reads_are_not_genes(study):
    rows = {"N_unmapped": VALUES, "g": VALUES, "__no_feature": VALUES, "__ambiguous": VALUES}
    assert study(by_feature(id=NAMES, **rows), by_sample(id=NAMES, y=Y)).features.names == ("g",)


def test_a_column_of_the_labels_can_be_ignored(study):
    labels = by_sample(id=NAMES, ill=Y, age=VALUES)
    assert study(by_sample(id=NAMES, g=VALUES), labels, ignore="age").target == "ill"


def test_error_cells_of_a_sheet_mean_what_they_do_in_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "g", "y"], ["a", 1.5, 0], ["b", "#N/A", 1], ["c", "#DIV/0!", 0], ["d", 2, 1]):
        book.active.append(row)
    assert book.active["B4"].data_type == "e"
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(InputError, match=r"row 3 \('c'\), column 'g' holds '#DIV/0!'"):
        load(tmp_path / "x.xlsx")
    np.testing.assert_array_equal(
        load(tmp_path / "x.xlsx", missing="#DIV/0!").X.T, [[1.5, np.nan, np.nan, 2]]
    )


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="one length"):
        from_arrays({"a": [1, 2], "b": [1]}, [0, 1], settings=DataSettings())
