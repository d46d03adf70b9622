"""Training sets for the solver's tests, which may be correlated and are free to edit."""

import numpy as np

from palladio_ray.dataset import Columns
from palladio_ray.models.path.solver import Solver
from palladio_ray.training import Training
from tests.support.trainings import outcome_of


def whole_path(scaling, model, squared=None):
    """Every fit at every penalty."""
    (path,) = Solver(scaling, model, squared).paths(model.l1_ratio[0])
    path.advance(len(path.alphas), len(path.alphas))
    return path


def simulated(seed=0, n=30, p=45, classes=2, missing=0.0, correlation=0.0, covariates=0, folds=3):
    """Unequal classes (0 for regression) with a signal in the first columns. Four rows of X are left over."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(n + 4)[:n]
    y = rng.permutation(np.arange(n) % (classes + 1) % classes) if classes else 5 + 3 * rng.normal(size=n)
    X = np.sqrt(1 - correlation) * rng.normal(size=(n + 4, p))
    X[rows, :4] += np.sqrt(1 - correlation) * ((y - y.mean()) / y.std())[:, None] / 2
    X = (X + np.sqrt(correlation) * rng.normal(size=(n + 4, 1))) * rng.uniform(0.5, 3, p) + rng.normal(size=p)
    X[rng.random(X.shape) < missing] = np.nan
    return Training(
        X, Columns.plain(p - covariates, covariates), rows, outcome_of(y, classes), np.arange(n) % folds
    )
