import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from palladio_ray.errors import InputError
from palladio_ray.splits import DBSCV, DOBSCV, MSSCV, SCV

X, y = load_iris(return_X_y=True)
each_splitter = pytest.mark.parametrize("splitter", [SCV, DBSCV, DOBSCV, MSSCV])


def held_out(cv, X=X, y=y, groups=None):
    return [test.tolist() for _, test in cv.split(X, y, groups)]


@each_splitter
def test_in_scikit_learn(splitter):
    cv = pickle.loads(pickle.dumps(splitter(3, random_state=0, n_repeats=2)))
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3, 95]}, cv=cv).fit(X, y)
    assert (search.best_params_, search.n_splits_) == ({"n_neighbors": 3}, 6)
    assert (cross_val_predict(KNeighborsClassifier(), X, y, cv=splitter(random_state=0)) == y).mean() > 0.9
    assert repr(cv).startswith(f"{splitter.__name__}(") and "n_splits=3" in repr(cv)


@each_splitter
def test_seeds_and_repeats(splitter):
    twice = held_out(splitter(random_state=7, n_repeats=2))
    assert twice[:5] == held_out(splitter(random_state=np.int64(7))) != twice[5:]
    assert twice[:5] != held_out(splitter(random_state=8))
    for state in (None, np.random.RandomState(0), np.random.default_rng(0)):
        cv = splitter(random_state=state)
        assert held_out(cv) != held_out(cv)
    for train, test in splitter().split(X, y):
        assert sorted([*train, *test]) == list(range(150))


def test_every_kind_of_table_gives_the_same_folds():
    rng = np.random.default_rng(0)
    number = np.where(rng.random(150) < 0.1, np.nan, rng.integers(50, size=150))
    level = np.where(rng.random(150) < 0.1, np.nan, rng.integers(4, size=150))
    flag = rng.random(150) < 0.5
    text = [None if np.isnan(code) else "dbca"[int(code)] for code in level]
    codes = np.column_stack([number, level, flag])
    expected = held_out(DBSCV(random_state=0, nominal=[1, 2]), codes)
    assert expected != held_out(DBSCV(random_state=0), codes)
    frame = pd.DataFrame({"number": number, "level": text, "flag": flag}, index=rng.permutation(150))
    polars = pl.DataFrame({"number": number, "level": text, "flag": flag})
    for table in (
        frame,
        frame.astype({"level": "category"}),
        frame.assign(level=pd.Categorical(level)),
        frame.assign(number=pd.to_datetime(pd.array(number, dtype="Int64"), unit="D")),
        frame.set_axis(["same"] * 3, axis=1),
        frame.convert_dtypes(),
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        pa.Table.from_pandas(frame, preserve_index=False),
        polars,
        polars.cast({"level": pl.Categorical}),
        polars.cast({"level": pl.Enum(list("abcd"))}),
    ):
        assert held_out(DBSCV(random_state=0), table, pd.Series(y).map("class {}".format)) == expected
    assert held_out(DBSCV(random_state=0, nominal="level"), frame.assign(level=level / 10)) == expected
    assert held_out(DBSCV(random_state=0), sparse.csr_array(X)) == held_out(DBSCV(random_state=0))


def test_cross_validate_on_a_frame_with_categories():
    frame = pd.DataFrame({"width": X[:, 1], "length": pd.cut(X[:, 2], 3, labels=["short", "medium", "long"])})
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["length"])), KNeighborsClassifier())
    assert cross_validate(model, frame, y, cv=DOBSCV(random_state=0))["test_score"].mean() > 0.9


def test_scv_keeps_groups_whole():
    groups = np.array([f"patient {row // 5}" for row in range(150)])
    for train, test in SCV(random_state=0).split(X, y, groups):
        assert not set(groups[train]) & set(groups[test])
        assert np.bincount(y[test]).tolist() == [10, 10, 10]


def test_a_class_smaller_than_the_folds_is_named():
    with pytest.warns(UserWarning, match="Class '2' has 2 samples"):
        assert len(held_out(DOBSCV(), X[:102], y[:102])) == 5


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"n_splits": 1}, {}, "n_splits must be a whole number of at least 2"),
        ({"n_repeats": 1.5}, {}, "n_repeats must be"),
        ({"n_splits": 151}, {}, "150 samples cannot fill 151 folds"),
        ({"distance": "euclid"}, {}, "Did you mean 'euclidean'"),
        ({"nominal": [4]}, {}, "column 4, which X does not have"),
        ({}, {"y": None}, "Pass the classes"),
        ({}, {"y": X[:, 0]}, "y is continuous"),
        ({}, {"groups": y}, "cannot be used with groups"),
        ({}, {"X": X[:, 0]}, r"shape \(150,\)"),
        ({}, {"X": np.where(X == 7.9, np.inf, X)}, "Column 0 has an infinite value"),
        ({}, {"X": pd.DataFrame({"dose": [1, "high"] * 75})}, "Column 'dose' must hold only numbers or only"),
    ],
)
def test_bad_input_is_explained(options, data, message):
    with pytest.raises(InputError, match=message):
        held_out(DOBSCV(**options), **data)
