"""Arrays and data frames, and new cohorts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from palladio_ray.config.data import DataSettings
from palladio_ray.data import cohort_from_arrays, from_arrays, load_cohort
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError
from tests.data.forms import FORMS, load, small_study, write

X = np.random.default_rng(0).normal(size=(6, 3))
Y = ["a", "b", "a", "a", "b", "a"]
IDS = list("uvwxyz")
COLUMNS = {"p": [0.5, None, 2, 3, 4, 9], "k": [3, 1, 2, 2, None, 1], "sex": ["m", "f", None, "f", "m", "f"]}
FEATURES = Variables(("a", "sex", "b"), {"sex": ("f", "m")})


def arrays(X, y, groups=None, **settings):
    return from_arrays(X, y, groups=groups, settings=DataSettings(**settings))


def test_a_float64_array_is_not_copied():
    dataset = arrays(X, Y, groups=[9, 9, 3, 3, 5, 5])
    assert dataset.X is X
    assert (dataset.outcome.classes, dataset.y.tolist()) == (("a", "b"), [0, 1, 0, 0, 1, 0])
    assert (dataset.features.names, dataset.groups.tolist()) == (("x0", "x1", "x2"), [2, 2, 0, 0, 1, 1])


@pytest.mark.parametrize("form", [np.asfortranarray, np.ndarray.tolist, scipy.sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("vector", [np.array, tuple, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_other_forms_give_the_same(form, vector):
    dataset = arrays(form(X), vector(Y))
    assert dataset.X.flags.c_contiguous
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X.tolist(), [0, 1, 0, 0, 1, 0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_gives_what_its_file_gives(frame, tmp_path):
    columns = {"sample": IDS, **COLUMNS, "status": Y}
    pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
    pd.DataFrame(columns).set_index("sample").to_parquet(tmp_path / "data.parquet")
    expected = load(tmp_path / "data.csv", covariates="k").fingerprint
    assert arrays(frame(columns), "status", covariates="k").fingerprint == expected
    assert load(tmp_path / "data.parquet", covariates="k").fingerprint == expected
    del columns["status"]
    assert arrays(frame(columns), pd.Series(Y), covariates="k").fingerprint == expected


def test_categorical_numbers_are_nominal():
    frame = pd.DataFrame({"k": pd.Categorical([3, 1, 2, 2, None, 1]), "flag": [True, False, True] * 2})
    dataset = arrays(frame, np.array([True, False] * 3))
    assert (dataset.features.levels, dataset.outcome.classes) == ({"k": ("1", "2", "3")}, ("false", "true"))
    np.testing.assert_array_equal(dataset.X[3:5], [[0, 1, 0, 1], [np.nan, np.nan, np.nan, 0]])


@pytest.mark.parametrize("index", [IDS, None, [4, 2, 0, 1, 3, 5]])
def test_pandas_objects_are_joined_by_index(index):
    y, groups = pd.Series(Y, index, name="status"), pd.Series([1, 1, 2, 2, 3, 3], index)
    dataset = arrays(pd.DataFrame(X, index, ["a", "b", "c"]), y[::-1], groups[::-1])
    assert (dataset.y.tolist(), dataset.groups.tolist()) == ([0, 1, 0, 0, 1, 0], [0, 0, 1, 1, 2, 2])
    assert (dataset.samples, dataset.target) == (tuple(map(str, y.index)), "status")


def test_a_frame_with_samples_in_columns():
    dataset = arrays(pd.DataFrame(X.T, ["a", "b", "c"], IDS), pd.Series(Y, IDS)[::-1])
    assert (dataset.X.tolist(), dataset.features.names) == (X.tolist(), ("a", "b", "c"))


def test_samples_without_an_outcome_take_their_groups_with_them():
    dataset = arrays(X, [0.5, np.nan, 1, 2, 7, None], groups=list("abccde"))
    assert (dataset.y.tolist(), dataset.groups.tolist()) == ([0.5, 1, 2, 7], [0, 1, 1, 2])


@pytest.mark.parametrize(
    ("X", "y", "groups", "message"),
    [
        (X, Y[:5], None, "X has 6 samples and y has 5"),
        (X.T, Y, None, "X has 3 samples"),
        (X, Y, [1, 2], "groups has 2"),
        (X, Y, [1, 1, 2, 2, None, 3], "no value for '4'"),
        (X[0], Y, None, "shape"),
        (X, X, None, "one value a sample"),
        ([[1, 2], [3]], [0, 1], None, "not an array"),
        (X * 1j, Y, None, "complex"),
        (np.where(X > 1, np.inf, X), Y, None, "infinite"),
        (pd.DataFrame(X, IDS), pd.Series(Y, list("uvwxyq")), None, "'z' only in X"),
        (pd.DataFrame({"a": [1.5, 2, "x", 4, 5, 6]}), Y, None, "'a' holds 'x'"),
        (pa.table({"a": [[1]] * 6}), Y, None, "not numbers or text"),
    ],
)
def test_bad_arguments(X, y, groups, message):
    with pytest.raises(InputError, match=message):
        arrays(X, y, groups)


def test_loading_imports_nothing_heavy(tmp_path):
    files = FORMS["semicolons, Windows-1252"](small_study(), tmp_path)
    code = (
        "import sys; from palladio_ray.data import load_dataset;"
        "from palladio_ray.config.data import DataSettings;"
        "load_dataset(DataSettings(path=sys.argv[1], labels=sys.argv[2]));"
        "assert not {'polars', 'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, *files.values()], check=True)


def cohort(folder, data, labels=None, covariates=(), **trained):
    files = {"path": data, "labels": labels}
    paths = {
        key: str(write(folder / f"{key}.csv", text.replace(" / ", "\n")))
        for key, text in files.items()
        if text
    }
    return load_cohort(DataSettings(**paths), FEATURES, Variables(covariates), **trained)


@pytest.mark.parametrize(
    "data",
    [
        "id,b,extra,sex,a / n1,2,word,M,1 / n2,4,0,x,3",
        "gene,Description,n1,n2 / b,text,2,4 / extra,text,0,0 / sex,text,M,x / a,text,1,3",
    ],
)
def test_a_cohort_is_encoded_as_in_training(data, tmp_path):
    new = cohort(tmp_path, data, covariates=("age",))
    np.testing.assert_array_equal(new.X, [[1, 0, 1, 2, np.nan], [3, np.nan, np.nan, 4, np.nan]])
    assert (new.samples, new.missing, new.unseen, new.outcomes) == (
        ("n1", "n2"),
        ("age",),
        {"sex": ("x",)},
        None,
    )
    labelled = cohort(tmp_path, data, "id,age,y / n2,50,CASE", ("age",), classes=("control", "case"))
    assert (labelled.outcomes, labelled.X[1, -1]) == ((None, "case"), 50)


def test_a_cohort_of_one_sample_with_missing_features(tmp_path):
    new = cohort(tmp_path, "sample,b,score / n1,2,0.5", target="score")
    np.testing.assert_array_equal(new.X, [[np.nan, np.nan, np.nan, 2]])
    assert (new.samples, new.missing, new.outcomes.tolist()) == (("n1",), ("a", "sex"), [0.5])


def test_bad_cohorts(tmp_path):
    with pytest.raises(InputError, match="None of the model's features"):
        cohort(tmp_path, "id,p,q / n1,1,2")
    with pytest.raises(InputError, match="column 'a' holds 'high'"):
        cohort(tmp_path, "id,a,b / n1,high,2 / n2,1,2")


def test_a_cohort_in_memory():
    features = Variables(("a", "b", "c"))
    for new in (X, pd.DataFrame(X[:, ::-1], columns=["c", "b", "a"])):
        assert cohort_from_arrays(new, features, Variables()).X.tolist() == X.tolist()
    with pytest.raises(InputError, match="no feature names"):
        cohort_from_arrays(X[:, :2], features, Variables())


def test_a_bare_matrix_is_matched_by_position_only_where_that_is_certain(tmp_path):
    with pytest.raises(InputError, match="cannot be told from the features"):
        cohort_from_arrays(X, Variables(("b", "c")), Variables(("age",)))
    with pytest.raises(InputError, match="no feature names"):
        cohort_from_arrays(X, Variables(("x0", "x1")), Variables())
    assert (
        cohort_from_arrays(X, Variables(("x1", "x2")), Variables(("x0",))).X.tolist()
        == X[:, [1, 2, 0]].tolist()
    )
    features, settings = Variables(("V1", "V2", "V3")), DataSettings(path=str(tmp_path / "x.npy"))
    for saved in (X, X.T):
        np.save(settings.path, saved)
        assert load_cohort(settings, features, Variables()).X.tolist() == X.tolist()
    np.save(settings.path, X[:3])
    with pytest.raises(InputError, match="samples_on"):
        load_cohort(settings, features, Variables())
