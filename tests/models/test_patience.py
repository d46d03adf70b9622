"""Ending the path early, against the rule written out on the whole path's scores."""

from dataclasses import replace

import numpy as np
import pytest

from palladio_ray.models import elastic_net, l1l2, tuning
from tests.support.solver import simulated
from tests.support.trainings import fitted


def shuffled(training):
    return replace(training, outcome=training.outcome[np.random.default_rng(0).permutation(50)])


def row_losses(training, model, monkeypatch):
    """On the whole path, by candidate and row; and the rows' weights."""
    seen = []

    def choose(scaling, grid, outputs, simplicity, scoring, losses, tried):
        seen.append((losses(outputs), scaling.weights[-1]))
        return tuning.choose(scaling, grid, outputs, simplicity, scoring, losses, tried)

    for module in (elastic_net, l1l2):
        monkeypatch.setattr(module, "choose", choose)
    fitted(training, model=model | {"patience": 0})
    return seen[0]


def length(rows, weights, cost, alphas, patience, doubt):
    rows = rows[np.arange(len(rows)), (rows @ weights).argmin(axis=1)]
    loss = rows @ weights
    loss, cost = loss.round(10), cost.round(10)
    for step in range(len(loss)):
        best = max(step - loss[step::-1].argmin(), cost[: step + 1].argmin())
        past = step - best >= patience and alphas[step] / alphas[best] <= 0.86**patience
        rises = rows[step] - rows[step - loss[step::-1].argmin()]
        clear = (rises @ weights) ** 2 >= (doubt * weights) ** 2 @ (rises - rises @ weights) ** 2
        if past and clear and loss[step] > 1.02 * loss[: step + 1].min():
            return step + 1
    return len(loss)


@pytest.mark.parametrize("name", ["elastic_net", "l1l2"])
@pytest.mark.parametrize(("classes", "scoring"), [(0, None), (2, None), (3, None), (0, "mae"), (2, "auc")])
@pytest.mark.parametrize(
    "grid", [{}, {"l1_ratio": [0.3, 1], "n_alphas": 60}, {"alphas": np.geomspace(9, 0.01, 20).tolist()}]
)
def test_the_search_is_the_whole_one_up_to_where_the_rule_ends_it(name, classes, scoring, grid, monkeypatch):
    real, ended_early = simulated(3, 50, 120, classes), False
    monkeypatch.setattr(l1l2, "DOUBT", 1.1)  # so few samples seldom give a rise of three standard errors
    doubt = l1l2.DOUBT if name == "l1l2" else not classes
    for training in (real, shuffled(real)):
        model = {"name": name, **grid}
        rows, weights = row_losses(training, model, monkeypatch)
        whole = fitted(training, model=model | {"patience": 0}, cv={"scoring": scoring})
        ended = fitted(training, model=model | {"patience": 3}, cv={"scoring": scoring})
        shape = (len(grid.get("l1_ratio", [0.5])), -1, 5 if name == "l1l2" else 1)
        expected, alphas = whole.search.scores.copy().reshape(shape), whole.search.grid["alpha"]
        for own, losses, path in zip(expected, rows.reshape(*shape, 50), alphas.reshape(shape), strict=True):
            cost = (-own if scoring == "auc" else own).min(axis=1)
            own[length(losses, weights, cost, path[:, 0], 3, doubt) :] = np.nan
        ended_early |= np.isnan(expected).any()
        assert np.array_equal(ended.search.grid["alpha"], alphas)
        np.testing.assert_allclose(ended.search.scores, expected.ravel(), rtol=1e-4)
        if not np.isnan(expected.ravel()[whole.search.chosen]):
            assert ended.search.chosen == whole.search.chosen
            np.testing.assert_allclose(ended.selection.weights, whole.selection.weights, atol=1e-5)
    assert ended_early


def test_shuffled_labels_end_early_by_default():
    search = fitted(shuffled(simulated(1, 50, 500))).search
    assert search.chosen + 4 < np.isfinite(search.scores).sum() < 15


@pytest.mark.parametrize("classes", [0, 2])
def test_many_samples_end_as_early_and_keep_the_whole_paths_choice(classes):
    real = simulated(0, 6000, 150, classes)
    noise = replace(real, outcome=real.outcome[np.random.default_rng(0).permutation(6000)])
    for training in (real, noise):
        ended, whole = (fitted(training, model=model).search for model in ({}, {"patience": 0}))
        assert ended.chosen == whole.chosen
    assert np.isfinite(ended.scores).sum() <= 10


def test_l1l2_keeps_the_whole_paths_choice_despite_its_rough_loss():
    for seed in range(15):
        training = simulated(seed, 40, 200, correlation=0.3)
        ended, whole = (fitted(training, model={"name": "l1l2", **m}).search for m in ({}, {"patience": 0}))
        assert ended.chosen == whole.chosen
