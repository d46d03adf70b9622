import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import palladio_ray
from palladio_ray.store.schemas import analysis_schemas
from tests.support.browser import AWKWARD, chromium

SMALL = {
    "experiments": {"regular": 12, "permutation": 8},
    "significance": {"relabellings": 19, "splits": 2, "decoys": 5},
    "workers": 1,
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def study(kind):
    """The first four features carry the signal and have awkward names; the fifth is a twin of the first."""
    rng = np.random.default_rng(3)
    names = [*AWKWARD, *(f"gene_{n}" for n in range(4, 60))]
    X = pd.DataFrame(rng.normal(size=(48, 60)), [*AWKWARD, *(f"S{n}" for n in range(4, 48))], names)
    state = np.arange(48) % (3 if kind == "multiclass" else 2)
    if kind != "noise":
        X.iloc[:, :4] += 1.3 * (state[:, None] == np.arange(1, 5) % (state.max() + 1))
    X["gene_4"] = X.iloc[:, 0] + 0.1 * X["gene_4"]
    y, options = np.array(AWKWARD)[state], {}
    if kind == "regression":
        y = X.iloc[:, 0] - X.iloc[:, 1] + X["gene_9"] + rng.normal(size=48) / 2
        options = {"groups": np.arange(48) // 2, "data": {"covariates": ["gene_9"]}}
    if kind == "unselective":
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import FixedThresholdClassifier

        estimator = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
        options = {"estimator": estimator, "significance": {"relabellings": 0}}
    if kind == "svm":
        options = {
            "model": {"name": "svm_rfe", "sizes": [2, 5, 10]},
            "experiments": {"permutation": 0, "regular": 8},
        }
    return X, pd.Series(y, X.index, name="<b>$y_^$"), SMALL | options


@pytest.fixture(scope="session")
def sessions(tmp_path_factory):
    """A real session of each kind, and its folder, made when first asked for."""

    @cache
    def of(kind):
        X, y, options = study(kind)
        folder = tmp_path_factory.mktemp(kind)
        return palladio_ray.run(X, y, out=folder, **options), folder

    return of


@pytest.fixture
def inputs(sessions):
    def of(kind):
        session, folder = sessions(kind)
        tables = {name: session.table(name) for name in analysis_schemas(session.summary["task"])}
        return dict(session.summary), tables, json.loads((folder / "session.json").read_text())

    return of
