import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from palladio_ray.errors import InputError
from palladio_ray.splits import distance
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import DISTANCE_METHODS, TITLES, assign_folds
from tests.splits import naive

seeds = st.integers(0, 2**32)
rng_of = np.random.default_rng


@pytest.fixture(params=["scan", "table"])
def either_route(request, monkeypatch):
    monkeypatch.setattr(distance, "_FEWEST_COLUMNS_TABULATED", 10**9 if request.param == "scan" else 0)


@pytest.mark.usefixtures("either_route")
@given(seeds, st.integers(6, 24), st.integers(1, 4), st.integers(2, 6), st.sampled_from(distance.DISTANCES))
def test_methods_equal_their_definitions_ties_included(seed, n, p, k, kind):
    rng = rng_of(seed)
    rows, nominal = naive.mixed_rows(rng, n, p, missing=0.15 * (kind == "heom"))
    labels, squares = rng.integers(3, size=n), naive.squared_distances(rows, nominal, kind)
    space = naive.space(rows, nominal, kind)
    for method in DISTANCE_METHODS:
        expected = naive.folds(method, squares, labels.tolist(), k, rng_of(seed))
        assert space.folds(method, labels, k, rng_of(seed)).tolist() == expected


@given(seeds, st.integers(6, 40), st.integers(2, 6))
def test_scv_equals_its_definition(seed, n, k):
    labels = np.array([0, 1, *rng_of(seed).integers(3, size=n)])
    rng = rng_of(np.random.SeedSequence(seed, spawn_key=(3,)))
    assert assign_folds("scv", labels, k, seed, 3).tolist() == naive.folds("scv", None, labels, k, rng)


@pytest.mark.usefixtures("either_route")
@pytest.mark.parametrize(("n", "p"), [(1100, 3), (40, 700)])
def test_more_samples_or_columns_than_one_tile(n, p):
    rng = rng_of(1)
    X, labels = rng.integers(9, size=(n, p)).astype(float), rng.integers(2, size=n)
    X[:2] = [[0], [8]]
    squares = cdist(X, X, "sqeuclidean").tolist()
    for method in DISTANCE_METHODS:
        folds = Space(X, np.zeros(p, bool)).folds(method, labels, 5, rng_of(2))
        assert folds.tolist() == naive.folds(method, squares, labels.tolist(), 5, rng_of(2))


@pytest.mark.usefixtures("either_route")
@given(seeds, st.sampled_from(DISTANCE_METHODS), st.sampled_from(distance.DISTANCES))
def test_folds_of_some_rows_are_those_of_a_data_set_without_the_others(seed, method, kind):
    rng = rng_of(seed)
    X, nominal = rng.standard_cauchy((30, 300)), np.zeros(300, bool)
    rows, labels = rng.permutation(30)[:20], rng.integers(2, size=20)
    among = Space(X, nominal, kind).folds(method, labels, 3, rng_of(seed), rows)
    assert among.tolist() == Space(X[rows], nominal, kind).folds(method, labels, 3, rng_of(seed)).tolist()


@given(
    seeds,
    st.lists(st.integers(1, 30), min_size=2, max_size=6),
    st.integers(2, 10),
    st.sampled_from([*TITLES]),
)
def test_sizes_differ_by_at_most_one_in_each_class_and_overall(seed, counts, k, method):
    rng = rng_of(seed)
    labels = rng.permutation(np.repeat(range(len(counts)), counts))
    k = min(k, len(labels))
    folds = assign_folds(
        method, labels, k, seed, 0, space=naive.space(*naive.mixed_rows(rng, len(labels), 3))
    )
    for chosen in (folds, *(folds[labels == label] for label in range(len(counts)))):
        assert np.ptp(np.bincount(chosen, minlength=k)) <= 1


def test_heom_by_hand():
    rows = [[0, 0, 7, None], [10, 2, 7, None], [None, 0, 7, None], [2.5, None, 7, None]]
    squares = naive.space(rows, np.array([False, True, False, False])).squared_distances
    assert squares[0].tolist() == [0, 1 + 1 + 0 + 1, 1 + 0 + 0 + 1, 0.25**2 + 1 + 0 + 1]


@pytest.mark.parametrize("method", DISTANCE_METHODS)
def test_units_column_order_and_class_names_change_nothing(method):
    rng = rng_of(0)
    X, labels, numeric = rng.integers(5, size=(200, 4)), rng.integers(3, size=200), np.zeros(4, bool)
    plain = assign_folds(method, labels, 5, 0, 0, space=Space(X, numeric))
    converted = Space(X[:, ::-1] * [1.8, 1e-9, -2.54, 1e12] + [32, 0, 0, 0], numeric)
    assert assign_folds(method, 2 - labels, 5, 0, 0, space=converted).tolist() == plain.tolist()


def test_no_fold_of_dobscv_collects_the_central_samples():
    X = rng_of(0).normal(size=(1000, 200))
    folds = assign_folds("dobscv", np.zeros(1000, int), 5, 0, 0, space=Space(X, np.zeros(200, bool)))
    radius = np.linalg.norm(X, axis=1)
    assert np.ptp([radius[folds == fold].mean() for fold in range(5)]) < 0.3 * radius.std()


def test_euclidean_distance_refuses_missing_values():
    with pytest.raises(InputError, match=r"missing values, and the data has 1\. .*'heom'"):
        Space(np.array([[1.0], [np.nan]]), np.zeros(1, bool), "euclidean")
