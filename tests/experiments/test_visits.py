"""Shuffles of pairs and visits."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palladio_ray.experiments.shuffling import Exchange
from tests.experiments.test_shuffling import relabellings, study


@pytest.mark.parametrize(
    ("y", "groups", "expected"),
    [
        pytest.param("0101", "0011", "0101 1001 0110 1010", id="pairs"),
        pytest.param("00111", "00001", "00111 11001", id="replicates move together"),
        pytest.param("0001", "0000", "0001 0010 0100 1000", id="one case among a subject's controls"),
        pytest.param("01011", "00122", "01011 10011 01100 10100", id="pairs beside others"),
    ],
)
def test_each_relabelling_is_equally_likely_in_any_order_of_the_rows(y, groups, expected):
    y, groups, *expected = (np.array(list(own), int) for own in (y, groups, *expected.split()))
    for order in (np.arange(len(y)), np.random.default_rng(1).permutation(len(y))):
        exchange, seen = relabellings(study(y[order], groups[order]), 400)
        assert seen.keys() == {tuple(own[order]) for own in expected}
        assert min(seen.values()) > 0.7 * 400 / len(expected)
        assert math.exp(exchange.log_arrangements(y[order])) == pytest.approx(len(expected))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1), st.integers(0, 1)), min_size=2, max_size=20))
def test_a_subject_takes_the_features_of_one_subject_from_the_same_strata(rows):
    groups, strata, y = np.array([*rows, (4, 0, 0), (4, 0, 1), (5, 0, 0)]).T
    source = Exchange(study(y, groups, strata), np.arange(len(y))).draw(np.random.default_rng(0))
    assert (strata[source] == strata).all()
    donors = {(group, donor) for group, donor in zip(groups, groups[source], strict=True)}
    assert len(donors) == len(set(groups)) == len({donor for _, donor in donors})


def test_a_pair_that_lacks_a_covariate_keeps_its_features():
    X = np.random.default_rng(0).normal(size=(20, 2))
    X[0, 1] = np.nan
    exchange = Exchange(study(np.arange(20) % 2, np.arange(20) // 2, X=X, n_covariates=1), np.arange(20))
    sources = np.array([exchange.draw(np.random.default_rng(seed)) for seed in range(20)])
    assert (sources == np.arange(20)).all(axis=0).tolist() == [True] * 2 + [False] * 18
