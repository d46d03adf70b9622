import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.dataset import Dataset, Variables
from palladio_ray.experiments import decoys
from palladio_ray.experiments.shuffling import Exchange, shuffled_features


def study(y, groups=None, strata=None, X=None, n_covariates=0):
    X = np.zeros((len(y), 1)) if X is None else X
    names = tuple(map(str, range(X.shape[1])))
    p = len(names) - n_covariates
    groups, strata = (None if codes is None else np.array(codes) for codes in (groups, strata))
    samples = tuple(map(str, range(len(y))))
    return Dataset(
        X,
        np.array(y),
        "binary",
        ("a", "b"),
        samples,
        Variables(names[:p]),
        Variables(names[p:]),
        groups,
        strata,
    )


def relabellings(dataset, count):
    exchange, rng = Exchange(dataset, np.arange(len(dataset.y)), dataset.y), np.random.default_rng(0)
    return exchange, Counter(tuple(dataset.y[exchange.draw(rng)].tolist()) for _ in range(count))


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        pytest.param(study([0, 0, 1]), {(0, 0, 1), (0, 1, 0), (1, 0, 0)}, id="free"),
        pytest.param(
            study([0, 1, 1, 1], strata=[0, 0, 1, 1]), {(0, 1, 1, 1), (1, 0, 1, 1)}, id="within strata"
        ),
        pytest.param(
            study([1, 1, 0, 0], groups=[0, 0, 1, 2]),
            {(1, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)},
            id="one label a group, whatever its size",
        ),
        pytest.param(
            study([0, 1, 1, 1, 0], groups=[0, 0, 1, 1, 2]),
            {(0, 1, 1, 1, 0), (1, 1, 0, 1, 0)},
            id="whole vectors between groups of one size",
        ),
        pytest.param(
            study([0, 1, 0, 1], groups=[0, 0, 1, 1], strata=[0, 0, 1, 1]),
            {(0, 1, 0, 1), (1, 0, 0, 1), (0, 1, 1, 0), (1, 0, 1, 0)},
            id="matched pairs",
        ),
        pytest.param(
            study([0, 0, 1, 1, 1, 1], groups=[0, 0, 1, 1, 2, 2], strata=[0, 0, 0, 0, 1, 1]),
            {(0, 0, 1, 1, 1, 1), (1, 1, 0, 0, 1, 1)},
            id="groups within sites",
        ),
    ],
)
def test_each_allowed_relabelling_is_equally_likely(dataset, expected):
    exchange, seen = relabellings(dataset, 1200)
    assert seen.keys() == expected
    assert min(seen.values()) > 0.8 * 1200 / len(expected)
    assert math.exp(exchange.log_arrangements(dataset.y)) == pytest.approx(len(expected))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 1)), min_size=2, max_size=20))
def test_rows_move_with_their_group_and_within_their_stratum(rows):
    groups = np.array([group for group, _ in rows] + [6, 7])
    strata = np.array([stratum for _, stratum in rows] + [0, 0])
    source = Exchange(study(groups * 0, groups, strata), np.arange(len(groups))).draw(
        np.random.default_rng(0)
    )
    assert sorted(source) == list(range(len(groups)))
    assert (strata[source] == strata).all()
    assert all(len(set(groups[source][groups == group])) == 1 for group in groups)


def test_features_keep_what_the_covariates_explain():
    rng = np.random.default_rng(0)
    covariates = np.column_stack([rng.normal(1e6, 1, 30), np.eye(2)[np.arange(30) % 2], np.full(30, 0.1)])
    features, source = rng.normal(size=(30, 4)) + covariates[:, :1], rng.permutation(30)
    design = np.column_stack([np.ones(30), covariates[:, 0] - 1e6, covariates[:, 1]])
    fitted = design @ np.linalg.lstsq(design, features)[0]
    dataset = study(np.arange(30) % 2, X=np.hstack([features, covariates]), n_covariates=4)
    np.testing.assert_allclose(
        shuffled_features(dataset, features, source), fitted + (features - fitted)[source], atol=1e-7, rtol=0
    )


def test_decoys_share_one_shuffle_and_take_either_side():
    X = np.random.default_rng(0).normal(size=(20, 50))
    matrix, identity = decoys.with_decoys(study(np.arange(20) % 2, X=X), np.random.default_rng(1))
    real, decoy = np.split(matrix[:, np.argsort(identity)], 2, axis=1)
    assert (real == X).all()
    assert (decoy != X).any()
    assert (decoy[np.argsort(decoy[:, 0])] == X[np.argsort(X[:, 0])]).all()
    assert 10 < (identity[:50] < 50).sum() < 40


def test_a_wide_matrix_keeps_the_columns_most_associated_with_the_outcome(monkeypatch):
    dataset = study(np.arange(20) % 2, X=np.random.default_rng(0).normal(size=(20, 50)))
    whole, identity = decoys.with_decoys(dataset, np.random.default_rng(1))
    monkeypatch.setattr(decoys, "MOST_COLUMNS", 10)
    narrow, kept = decoys.with_decoys(dataset, np.random.default_rng(1))
    strongest = np.sort(np.argsort(-np.abs(np.corrcoef(whole.T, dataset.y)[-1, :-1]))[:10])
    assert (kept == identity[strongest]).all()
    assert (narrow == whole[:, strongest]).all()
