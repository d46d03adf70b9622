"""Small simulated training sets, and models to fit on them."""

import numpy as np

from palladio_ray.config import validate
from palladio_ray.dataset import Columns
from palladio_ray.models import build_model, custom_code
from palladio_ray.outcomes import OUTCOMES, Regression, classified
from palladio_ray.training import Training

TEST_ROWS = 10


def outcome_of(y, classes):
    """Regression where there are 0 classes."""
    return classified(y, tuple(map(str, range(classes)))) if classes else Regression(y)


def simulate(seed=0, n=36, p=40, classes=2, covariates=0, missing=0.0, folds=3):
    """The first three columns carry the signal. Classes are unequal, and X is read-only."""
    rng = np.random.default_rng(seed)
    total = n + TEST_ROWS
    X = rng.normal(size=(total, p + covariates))
    rows = rng.permutation(total)[:n]
    y = np.zeros(total, np.int64) if classes else X[:, :3].sum(axis=1) + 5 + rng.normal(size=total) / 2
    if classes:
        y[rows] = np.arange(n) // folds % (classes + 1) % classes
        X[:, :3] += 1.5 * (y[:, None] == (np.arange(3) % (classes - 1) + 1))[:, : X.shape[1]]
    X = X * rng.uniform(0.5, 3, X.shape[1]) + rng.normal(size=X.shape[1])
    X[rng.random(X.shape) < missing] = np.nan
    X.flags.writeable = False
    return Training(
        X, Columns.plain(p, covariates), rows, outcome_of(y[rows], classes), np.arange(n) % folds, 7
    )


def unseen(training):
    return np.setdiff1d(np.arange(len(training.X)), training.rows)


def inner_splits(training):
    folds = training.folds
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def model_for(task, estimator=None, **sections):
    if estimator is not None:
        sections["model"] = {"name": "sklearn", **sections.get("model", {})}
    settings = validate(sections)
    return build_model(settings, OUTCOMES[task], custom_code(settings, estimator))


def fitted(training, estimator=None, **sections):
    return model_for(training.outcome.task, estimator, **sections).fit(training)
