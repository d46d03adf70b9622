import numpy as np
import pytest
from scipy.stats import energy_distance

from palladio_ray.splits import shift
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import TITLES, assign_folds
from tests.splits import naive


def test_prior_shift_by_hand():
    labels, folds = np.array([0, 0, 0, 1, 1, 1]), np.array([[0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 2]])
    assert shift.prior_shift(labels, folds).tolist() == [[0.75, 0, 0.75], [0, 0, 0]]


def test_covariate_shift_is_the_energy_distance_under_heom():
    rng = np.random.default_rng(0)
    rows, nominal = naive.mixed_rows(rng, 25, 5)
    squares, folds = naive.squared_distances(rows, nominal), rng.permutation(25) % 3
    expected = [
        naive.energy(squares, np.flatnonzero(folds == k), np.flatnonzero(folds != k)) for k in range(3)
    ]
    assert shift.covariate_shift(naive.space(rows, nominal), folds[None])[0] == pytest.approx(expected)


def test_one_column_agrees_with_scipy_exactly_and_when_sampled():
    x, folds = np.linspace(0, 1, 3000) ** 2, np.arange(3000) // 1000
    expected = [energy_distance(x[folds == k], x[folds != k]) ** 2 for k in range(3)]
    space = Space(x[:, None], np.zeros(1, bool))
    assert shift.exact_energy(space, folds[None])[0] == pytest.approx(expected)
    assert shift.covariate_shift(space, folds[None])[0] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("missing", [0, 0.1, 0.5])
def test_sampling_keeps_the_methods_apart(missing):
    rng = np.random.default_rng(3)
    space, labels = naive.space(*naive.mixed_rows(rng, 800, 8, missing)), rng.integers(2, size=800)
    folds = np.array([assign_folds(method, labels, 2, 0, 0, space=space) for method in TITLES])
    assert shift.sampled_energy(space, folds) == pytest.approx(shift.exact_energy(space, folds), rel=0.15)
