import numpy as np
import pytest
from sklearn.linear_model import ElasticNet
from sklearn.metrics import balanced_accuracy_score

from tests.support.trainings import fitted, inner_splits, simulate, unseen


def naive(training, positions, alpha, l1_ratio, ridge):
    """The two stages with scikit-learn and least squares: the selected features, and outputs for all of X."""
    X, y, k = training.X, training.outcome.values[positions], len(training.outcome.classes)
    rows, p = training.rows[positions], X.shape[1] - training.columns.n_covariates
    weights = 1 / np.bincount(y)[y] if k else np.ones(len(y))
    weights /= weights.sum()
    targets = np.where(y[:, None] == np.arange(k == 2, k), 1.0, -1.0) if k else y[:, None]
    X = X - weights @ X[rows]
    X = X / np.sqrt(weights @ X[rows] ** 2)
    free, roots = np.column_stack([np.ones(len(X)), X[:, p:]]), np.sqrt(weights)[:, None]

    def residuals(values):
        return values - free[rows] @ np.linalg.lstsq(roots * free[rows], roots * values)[0]

    selected = np.zeros(p, dtype=bool)
    for target in targets.T:
        deviation = np.sqrt(np.cov(target, aweights=weights, ddof=0))
        net = ElasticNet(alpha / deviation, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5)
        net.fit(residuals(X[rows, :p]), residuals(target[:, None] / deviation)[:, 0], sample_weight=weights)
        selected |= np.abs(net.coef_) > 1e-10
    design = np.hstack([X[:, :p][:, selected], free])
    penalty = np.sqrt(ridge) * np.eye(design.shape[1])[: selected.sum()]
    padded = np.vstack([roots * targets, np.zeros((len(penalty), targets.shape[1]))])
    coefficients = np.linalg.lstsq(np.vstack([roots * design[rows], penalty]), padded)[0]
    return np.flatnonzero(selected), coefficients[: selected.sum()], design @ coefficients, targets


@pytest.mark.parametrize(("classes", "covariates"), [(2, 0), (3, 0), (0, 0), (2, 2), (0, 1)])
def test_it_is_selection_then_ridge(classes, covariates):
    training = simulate(p=60, classes=classes, covariates=covariates)
    model = {"name": "l1l2", "alphas": [9, 0.4, 0.05], "l1_ratio": [0.2, 0.9], "ridge": [0.01, 1]}
    fit, y = fitted(training, model=model), training.outcome.values
    candidates = list(zip(*fit.search.grid.values(), strict=True))
    selected, weights, outputs, targets = naive(training, np.arange(len(y)), *candidates[fit.search.chosen])
    assert fit.selection.columns.tolist() == selected.tolist()
    assert fit.selection.weights == pytest.approx(weights, abs=1e-8)
    prediction = fit.predict(training.X, unseen(training))
    ours = prediction.scores if classes else prediction.predicted[:, None]
    assert ours == pytest.approx(outputs[unseen(training)])

    errors = np.empty((len(candidates), len(y)))
    for error, candidate in zip(errors, candidates, strict=True):
        for train, test in inner_splits(training):
            held = naive(training, train, *candidate)[2][training.rows[test]]
            error[test] = ((held - targets[test]) ** 2).sum(axis=1)
    expected = np.average(errors, axis=1, weights=1 / np.bincount(y)[y] if classes else None)
    assert len(candidates) == 12
    assert fit.search.scores == pytest.approx(expected)
    assert expected[fit.search.chosen] == pytest.approx(expected.min())


def test_cv_scoring_is_the_mean_over_folds():
    training = simulate()
    fit = fitted(
        training, model={"name": "l1l2", "alphas": 0.3, "ridge": 1}, cv={"scoring": "balanced_accuracy"}
    )
    scores = [
        balanced_accuracy_score(
            training.outcome.values[test], naive(training, train, 0.3, 0.5, 1)[2][training.rows[test]] >= 0
        )
        for train, test in inner_splits(training)
    ]
    assert fit.search.scores == pytest.approx([np.mean(scores)])


def test_the_default_grid_starts_where_the_first_class_selects():
    training = simulate(classes=3)
    first = fitted(training, model={"name": "l1l2"}).search.grid["alpha"][0]
    everyone = np.arange(len(training.outcome.values))
    assert len(naive(training, everyone, first * 1.001, 0.5, 1)[0]) == 0
    assert len(naive(training, everyone, first * 0.999, 0.5, 1)[0]) > 0
