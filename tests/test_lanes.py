"""The vector operations against numpy, and the kernels that are written with them under a bounds check."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from palladio_ray.compiled import lanes
from palladio_ray.compiled.lanes import BLOCK, ROWS, load_block, load_rows, store
from tests.support import ROOT


@numba.njit(boundscheck=True)
def operations(given, out):
    a, b = load_rows(given, (0, 1)), load_rows(given, (1, 1))
    store(out, (0, 0), lanes.fma(a, b, 2.0) - a / b + a * 3.0)
    store(out, (1, 0), lanes.rounded(lanes.root(lanes.magnitude(a)) * 9.0))
    store(out, (2, 0), lanes.larger(b, a))
    store(out, (3, 0), lanes.smaller(b, a))
    store(out, (4, 0), lanes.only(lanes.filled(a, b), 5))
    return lanes.total(b), lanes.highest(b), lanes.exceeds(a, b), lanes.lowest_bit(np.int64(40))


@numba.njit(boundscheck=True)
def copy(source, at, target, to):
    store(target, to, load_block(source, at))


@pytest.mark.parametrize("seed", range(3))
def test_operations_agree_with_numpy(seed):
    given, out = np.random.default_rng(seed).normal(size=(2, ROWS + 1)), np.empty((5, ROWS))
    given[0, 3] = np.nan
    (a, b), numbers = given[:, 1:], operations(given, out)
    first_five = np.where(np.isnan(a), b, a) * (np.arange(ROWS) < 5)
    expected = [
        a * b + 2 - a / b + a * 3,
        np.rint(abs(a) ** 0.5 * 9),
        np.fmax(a, b),
        np.fmin(a, b),
        first_five,
    ]
    np.testing.assert_allclose(out, expected)
    assert numbers == pytest.approx((b.sum(), b.max(), (a > b) @ 2 ** np.arange(ROWS), 3))


@pytest.mark.parametrize(("source", "target"), [("i2", "f4"), ("f8", "i2"), ("f8", "f4"), ("f4", "f8")])
def test_a_store_converts(source, target):
    values, out = np.arange(-16, 16, dtype=source)[None] * 1000, np.zeros((1, BLOCK), target)
    copy(values, (0, 0), out, (0, 0))
    assert np.array_equal(out, values)


@pytest.mark.parametrize("outside", [(0, 2), (2, 0), (0, -1), (-1, 0)])
def test_the_bounds_check_covers_every_lane(outside):
    source, target, last = np.ones((2, BLOCK + 1)), np.zeros((2, BLOCK + 1)), (1, 1)
    for at, to in ((outside, last), (last, outside)):
        with pytest.raises(IndexError):
            copy(source, at, target, to)
    assert not target.any()
    copy(source, last, target, last)
    assert target.sum() == BLOCK


AWKWARD_SHAPES = """
import itertools
from palladio_ray.models.path import solver
from tests.support.solver import simulated
from tests.support.survival import followed_up
from tests.support.trainings import fitted

shapes = [(9, 1), (12, 31), (24, 32), (33, 33), (48, 130), (96, 64), (13, 700)]
for seed, ((n, p), classes, large) in enumerate(itertools.product(shapes, (0, 2, 3, None), (False, True))):
    solver.LARGE, solver.MANY_ROWS, solver.GROUP_BYTES = (0, 0, 2**15) if large else (2**16, 256, 2**27)
    training = simulated(seed, n, p, classes or 0, 0.1 * (seed % 3), 0.5, seed % 5 // 4, 3 + seed % 7)
    training = followed_up(training, seed % 3) if classes is None else training
    assert fitted(training, model={"l1_ratio": [0.02, 1], "n_alphas": 12, "patience": 0}).warning is None
print(seed + 1)
"""


@pytest.mark.slow
def test_the_solver_stays_within_its_arrays(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    assert int(subprocess.check_output([sys.executable, "-c", AWKWARD_SHAPES], cwd=ROOT, env=checked)) == 56
