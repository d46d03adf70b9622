import math
import tracemalloc
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.dataset import Dataset, Variables
from palladio_ray.experiments.kinds import decoy as decoys
from palladio_ray.experiments.shuffling import Exchange, shuffled_features
from palladio_ray.outcomes import classified


def study(y, groups=None, strata=None, X=None, n_covariates=0):
    X = np.zeros((len(y), 1)) if X is None else X
    names = tuple(map(str, range(X.shape[1])))
    p = len(names) - n_covariates
    groups, strata = (None if codes is None else np.array(codes) for codes in (groups, strata))
    samples = tuple(map(str, range(len(y))))
    return Dataset(
        X,
        classified(np.array(y), ("a", "b")),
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
            replace(study([0, 1, 1, 1, 0], groups=[0, 0, 1, 1, 2]), ordered_visits=True),
            {(0, 1, 1, 1, 0), (1, 1, 0, 1, 0)},
            id="visits in order: whole vectors between groups of one size",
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
        pytest.param(
            study(
                [0] * 3 + [1] * 9,
                groups=[0] * 3 + [1] * 3 + [2] * 6,
                strata=[0, 0, 1, 0, 1, 1] + [0, 0, 1] * 2,
            ),
            {(0,) * 3 + (1,) * 9, (1,) * 6 + (0,) * 6},
            id="groups across batches trade only if they have the same shares of them",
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
    rows = np.arange(len(groups))
    source = Exchange(study(rows, groups, strata), rows).draw(np.random.default_rng(0))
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
    drawn = (features - fitted)[source]
    drawn -= design @ np.linalg.lstsq(design, drawn)[0]
    drawn *= (features - fitted).std(axis=0) / drawn.std(axis=0)
    shuffled = shuffled_features(dataset, features, source)
    np.testing.assert_allclose(shuffled, fitted + drawn, atol=1e-7, rtol=0)


def test_decoys_are_as_strong_as_real_noise_beside_many_covariates():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3010)), np.arange(30) % 2
    matrix, _, identity = decoys.with_decoys(study(y, X=X, n_covariates=10), rng)
    design = np.column_stack([np.ones(30), X[:, -10:]])
    unexplained = y - design @ np.linalg.lstsq(design, y)[0]
    strength = (unexplained @ matrix[:, :-10] / matrix[:, :-10].std(axis=0)) ** 2
    assert strength[identity >= 3000].mean() == pytest.approx(strength[identity < 3000].mean(), rel=0.1)


@pytest.mark.parametrize("groups", [None, np.arange(40) // 2])
def test_features_that_stand_in_for_a_missing_covariate_stay_where_they_are(groups):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4))
    X[:6, -1] = np.nan
    dataset = study(np.arange(40) // 20, groups, X=X, n_covariates=1)
    shuffled = shuffled_features(dataset, X[:, :3], Exchange(dataset, np.arange(40)).draw(rng))
    assert (shuffled[:6] == X[:6, :3]).all()
    assert (shuffled[6:] != X[6:, :3]).all()
    slopes = [np.polyfit(X[6:, 3], values[6:], 1) for values in (shuffled, X[:, :3])]
    np.testing.assert_allclose(*slopes)


def test_shuffled_counts_are_not_negative_and_keep_their_gaps():
    rng = np.random.default_rng(0)
    X, source = rng.lognormal(0, 2, (40, 21)).round(), rng.permutation(40)
    X[3, 0] = np.nan
    shuffled = shuffled_features(study(np.arange(40) % 2, X=X, n_covariates=1), X[:, :20], source)
    assert np.nanmin(shuffled) == 0
    assert (np.isnan(shuffled) == np.isnan(X[source, :20])).all()


def test_groups_with_one_outcome_trade_features_with_those_of_near_sizes():
    sizes = np.array([*range(1, 9), *range(20, 29)])
    groups, rng = np.repeat(np.arange(17), sizes), np.random.default_rng(0)
    exchange, trades = Exchange(study(groups % 2, groups), np.arange(len(groups))), set()
    for _ in range(200):
        source = exchange.draw(rng)
        donors = dict(zip(groups, groups[source], strict=True))
        assert sorted(donors.values()) == list(range(17))
        for group, donor in donors.items():
            assert (source[groups == group] == np.resize(np.flatnonzero(groups == donor), sizes[group])).all()
        trades |= donors.items()
    assert trades == {(a, b) for a in range(17) for b in range(17) if (a < 8) == (b < 8)}


def test_the_share_that_a_shuffle_keeps_is_its_mean_correlation():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(12), [2] * 8 + [3] * 4)
    y = np.array([0, 1] * 7 + [1, 0] + [0, 0, 1, 1, 0, 1] * 2)
    dataset = study(y, groups)
    exchange = Exchange(dataset, np.arange(len(y)), y)
    drawn = np.mean([np.corrcoef(y, y[exchange.draw(rng)])[0, 1] for _ in range(1000)])
    assert exchange.kept(dataset.outcome.columns) == pytest.approx(drawn, abs=0.02)


def test_decoys_share_one_shuffle_and_take_either_side():
    X = np.random.default_rng(0).normal(size=(20, 50))
    matrix, _, identity = decoys.with_decoys(study(np.arange(20) % 2, X=X), np.random.default_rng(1))
    real, decoy = np.split(matrix[:, np.argsort(identity)], 2, axis=1)
    assert (real == X).all()
    assert (decoy != X).any()
    assert (decoy[np.argsort(decoy[:, 0])] == X[np.argsort(X[:, 0])]).all()
    assert 10 < (identity[:50] < 50).sum() < 40


def test_a_wide_matrix_keeps_the_columns_most_associated_with_the_outcome(monkeypatch):
    dataset = study(np.arange(20) % 2, X=np.random.default_rng(0).normal(size=(20, 50)))
    whole, _, identity = decoys.with_decoys(dataset, np.random.default_rng(1))
    monkeypatch.setattr(decoys, "MOST_COLUMNS", 10)
    narrow, _, kept = decoys.with_decoys(dataset, np.random.default_rng(1))
    strongest = np.sort(np.argsort(-np.abs(np.corrcoef(whole.T, dataset.y)[-1, :-1]))[:10])
    assert (kept == identity[strongest]).all()
    assert (narrow == whole[:, strongest]).all()


def test_one_huge_group_takes_no_more_memory_than_its_rows():
    groups = np.maximum(0, np.arange(20_000) - 7999)
    dataset, rng = study(groups % 2, groups), np.random.default_rng(0)
    tracemalloc.start()
    try:
        exchange = Exchange(dataset, np.arange(len(groups)), dataset.y)
        drawn = dataset.y[exchange.draw(rng)]
        assert exchange.kept(dataset.outcome.columns) < 0.1
        assert exchange.can_draw(dataset.y, drawn)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert len(set(drawn[:8000])) == 1
