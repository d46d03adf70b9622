import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from palladio_ray.config import validate
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.errors import InputError
from palladio_ray.outcomes import Regression, classified
from palladio_ray.splits.design import Design
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import DISTANCE_METHODS, TITLES

seeds = st.integers(0, 2**32)
rng_of = np.random.default_rng
FOUR_SITES = {"y": [0] * 12 + [0, 1] * 24, "groups": np.repeat(range(4), [12, 30, 12, 6])}


def study(y, groups=None, p=3):
    y = np.asarray(y)
    classes = () if y.dtype == float else tuple("ABCDEF"[: y.max() + 1])
    outcome = classified(y, classes) if classes else Regression(y)
    X, features = rng_of(0).normal(size=(len(y), p)), Variables(tuple(map(str, range(p))))
    return Dataset(X, outcome, tuple(map(str, range(len(y)))), features, groups=groups)


def design(dataset, cv=None, **experiments):
    return Design(dataset, validate({"experiments": experiments, "cv": cv or {}}))


def of_sizes(*counts):
    return np.repeat(range(len(counts)), counts)


def nested(plan, y, rng):
    """One round's test rows, training rows and inner folds."""
    for test in plan.outer(y, rng):
        train = np.delete(np.arange(len(y)), test)
        yield test, train, plan.inner(train, y[train], rng)


@pytest.mark.parametrize(
    ("test_size", "shuffles", "folds"),
    [(0.25, 4, 4), (0.1, 10, 10), (0.15, 6, 7), (1 / 3, 3, 3), (0.8, 1, 2)],
)
def test_round_size(test_size, shuffles, folds):
    dataset = study(of_sizes(50, 50))
    for method, expected in (("shuffle", shuffles), ("scv", folds)):
        plan = design(dataset, test_size=test_size, method=method)
        assert plan.round_size == len(plan.outer(dataset.y, rng_of(0))) == expected


@given(seeds, st.lists(st.integers(3, 40), min_size=2, max_size=5), st.floats(0.05, 0.7))
def test_shuffle_is_stratified_and_as_disjoint_as_sizes_allow(seed, counts, test_size):
    rng = rng_of(seed)
    y = rng.permutation(of_sizes(*counts))
    splits = list(nested(design(study(y), {"folds": 3}, test_size=test_size), y, rng))
    for test, train, inner in splits:
        assert (np.diff(test) > 0).all()
        assert np.abs(np.bincount(y[test]) - np.multiply(counts, test_size)).max() < 1.2
        assert len(set(y[test])) == len(counts)
        assert all(len(set(y[train][inner != fold])) == len(counts) for fold in range(3))
    uses = np.bincount(np.concatenate([test for test, _, _ in splits]), minlength=len(y))
    assert all(np.ptp(uses[y == label]) <= 1 for label in range(len(counts)))


def test_each_split_of_a_round_is_uniform_over_the_stratified_samples():
    y, rng = of_sizes(6, 3), rng_of(0)
    plan = design(study(y), test_size=1 / 3)
    for draws in np.array([plan.outer(y, rng) for _ in range(1500)]).swapaxes(0, 1):
        counts = np.unique(draws, axis=0, return_counts=True)[1]
        assert len(counts) == 15 * 3 and chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("method", TITLES)
def test_a_round_of_folds_follows_the_labels_that_it_is_given(method):
    dataset = study(of_sizes(28, 12))
    relabelled = rng_of(1).permutation(dataset.y)
    tests = design(dataset, method=method).outer(relabelled, rng_of(0))
    assert sorted(np.concatenate(tests)) == list(range(40))
    assert [np.bincount(relabelled[test]).tolist() for test in tests] == [[7, 3]] * 4


@pytest.mark.parametrize("p", [3, 300])
@pytest.mark.parametrize("distance", ["heom", "euclidean"])
@pytest.mark.parametrize("method", DISTANCE_METHODS)
def test_test_rows_have_no_influence_on_inner_folds(method, distance, p):
    dataset, train = study(np.arange(40) % 2, p=p), np.arange(10, 40)
    changed = dataset.X.copy()
    changed[:10, ::2] *= 1000

    def inner(dataset, X=None):
        plan = design(dataset, {"method": method}, method=method, distance=distance)
        plan.outer(dataset.y, rng_of(0))
        return plan.inner(train, dataset.y[train], rng_of(1), X).tolist()

    assert inner(dataset) == inner(replace(dataset, X=changed)) == inner(dataset, changed)
    assert inner(dataset) != inner(dataset, dataset.X[::-1])


def test_indicator_columns_count_as_one_nominal_variable():
    X = np.array([[1, 0, 0, 0, 1, 0], [0, 0, 1, 4, 1, 0], [np.nan] * 3 + [2, 0, 1]])
    dataset = replace(
        study([0, 1, 1]),
        X=X,
        features=Variables(("colour", "size"), {"colour": ("r", "g", "b")}),
        covariates=Variables(("sex",), {"sex": ("f", "m")}),
    )
    assert Space.of(dataset).squared_distances.tolist() == [[0, 2, 2.25], [2, 0, 2.25], [2.25, 2.25, 0]]


@pytest.mark.parametrize("method", ["shuffle", "scv"])
def test_regression_is_split_at_random(method):
    y = rng_of(0).normal(size=40)
    splits = list(nested(design(study(y), method=method), study(y).outcome.labels, rng_of(0)))
    assert sorted(np.concatenate([test for test, _, _ in splits])) == list(range(40))
    assert [np.bincount(inner).tolist() for _, _, inner in splits] == [[6] * 5] * 4


@given(seeds, st.integers(4, 20), st.sampled_from(["shuffle", "scv"]), st.sampled_from([0, 0.3, 1]))
def test_groups_stay_whole_and_every_training_set_has_every_class(seed, n_groups, method, mixing):
    rng = rng_of(seed)
    groups = rng.permutation(np.repeat(range(3 * n_groups), rng.geometric(0.2, 3 * n_groups)))
    y = np.where(rng.random(len(groups)) < mixing, rng.integers(3, size=len(groups)), groups % 3)
    for test, train, inner in nested(design(study(y, groups), method=method), y, rng):
        assert not set(groups[test]) & set(groups[train])
        assert len(set(zip(groups[train], inner, strict=True))) == len(set(groups[train]))
        assert set(y[test]) == {0, 1, 2} and set(inner) == set(range(5))
        assert all(set(y[train][inner != fold]) == {0, 1, 2} for fold in range(5))


@pytest.mark.parametrize("method", ["shuffle", "scv"])
def test_equal_groups_are_stratified_exactly_and_rounds_differ(method):
    groups = np.arange(96) // 3
    y = (groups < 8).astype(int)
    plan, rng = design(study(y, groups), method=method), rng_of(0)
    rounds = [plan.outer(y, rng) for _ in range(10)]
    assert all(sorted(np.concatenate(tests)) == list(range(96)) for tests in rounds)
    assert {tuple(np.bincount(y[test])) for tests in rounds for test in tests} == {(18, 6)}
    assert len({tuple(test) for tests in rounds for test in tests}) == 40


@pytest.mark.parametrize("method", ["shuffle", "scv"])
def test_four_unequal_sites_one_of_them_with_a_single_class(method):
    dataset = study(**FOUR_SITES)
    plan, y = design(dataset, method=method), dataset.y
    assert "that many inner folds" in plan.warnings[0]
    assert any("lack a class" in warning for warning in plan.warnings) == (method == "scv")
    for seed in range(20):
        splits = list(nested(plan, y, rng_of(seed)))
        assert sum(len(set(y[test])) == 2 for test, _, _ in splits) == (4 if method == "shuffle" else 3)
        for _, train, inner in splits:
            assert set(inner) == set(range(len(set(dataset.groups[train]))))
            assert all(len(set(y[train][inner != fold])) == 2 for fold in set(inner))


def test_a_class_smaller_than_the_inner_folds_gives_a_warning():
    assert design(study(of_sizes(20, 20))).warnings == ()
    assert "'B' has 3 samples, fewer than the 5 inner folds" in design(study(of_sizes(20, 4))).warnings[0]


@pytest.mark.parametrize(
    ("dataset", "settings", "message"),
    [
        (
            study(of_sizes(20, 2, 1)),
            {},
            "at least 3 .* 'B' has 2, 'C' has 1.* data.drop_classes.*data.classes",
        ),
        (study(of_sizes(20, 6)), {"method": "scv", "test_size": 0.1}, "at least 10 .* 'B' has 6.*test_size"),
        (study(of_sizes(3, 3)), {}, "4 of the 6 samples, too few for 5 inner folds. Lower cv.folds"),
        (study(np.arange(10.0)), {"test_size": 0.1}, "fewer than 2 of the 10 samples"),
        (study(np.arange(40.0)), {"method": "dbscv"}, "experiments.method = 'dbscv' .* regression"),
        (study(**FOUR_SITES), {"cv": {"method": "dobscv"}}, "cv.method = 'dobscv' .* data.groups"),
        (study(**FOUR_SITES), {"method": "scv", "test_size": 0.2}, "4 groups cannot fill 5 folds"),
        (study(np.arange(40) % 2, np.arange(40) // 20), {}, "gives 2 groups"),
        (study(of_sizes(30, 10), np.arange(40) // 5), {}, "at least 3 groups.* 'B' has 2"),
    ],
)
def test_impossible_designs_are_refused(dataset, settings, message):
    with pytest.raises(InputError, match=message):
        design(dataset, **settings)


def test_importing_the_design_is_light():
    code = "import sys, palladio_ray.splits.design; print({'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_inner_folds_are_added_if_two_cannot_leave_every_class_in_training():
    y, groups = np.tile([0, 1, 1, 2, 2, 0], 4), np.arange(24) // 2
    inner = design(study(y, groups), {"folds": 2}).inner(np.arange(6), y[:6], rng_of(0))
    assert sorted(inner) == [0, 0, 1, 1, 2, 2]
