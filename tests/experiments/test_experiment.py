import pickle
import re

import numpy as np
import pytest

from palladio_ray.errors import PalladioError
from palladio_ray.experiments.power import design_warnings
from tests.support.studies import experiments_of, planted, quick_session


def learned(result):
    search, selection = result.search, result.selection
    grid = {name: np.asarray(values).tolist() for name, values in search.grid.items()}
    return (
        grid,
        search.scores.tobytes(),
        search.chosen,
        selection.columns.tolist(),
        selection.weights.tolist(),
    )


def trainings(experiments, kind, count):
    """What the model was given, for the first items of a kind."""
    seen, model = [], experiments.model
    fit = model.fit
    model.fit = lambda training: seen.append(training) or fit(training)
    results = [experiments.run(kind, number) for number in range(count)]
    model.fit = fit
    return seen, results


@pytest.mark.parametrize("kind", ["regular", "permutation"])
@pytest.mark.parametrize(
    ("task", "sections"),
    [
        ("binary", {}),
        ("binary", {"preprocess": {"filter": "univariate", "keep": 10}}),
        ("binary", {"preprocess": {"transform": "log_cpm", "filter": "variance", "keep": 20}}),
        ("binary", {"cv": {"method": "dobscv"}, "model": {"l1_ratio": [0.3, 1]}}),
        ("binary", {"model": {"name": "svm_rfe"}}),
        ("binary", {"data": {"covariates": ["x5"]}}),
        ("multiclass", {"model": {"name": "l1l2"}}),
        ("regression", {}),
    ],
)
def test_the_test_rows_teach_the_model_nothing(kind, task, sections):
    X, y = planted(task)
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X + 10)
    original = experiments_of(X, y, **sections)
    before = original.run(kind, 0)
    other_X, other_y = X.copy(), y.copy()
    other_X[before.test] = np.random.default_rng(2).exponential(1e4, (len(before.test), X.shape[1]))
    other_y[before.test] = np.roll(y[before.test], 1)
    # What "auto" became is stored, and sees no outcome: the transform, and how many pieces a curve has.
    data = sections.get("data", {}) | {"curves": original.settings.data.curves}
    changed = experiments_of(
        other_X, other_y, **sections | {"preprocess": original.settings.preprocess, "data": data}
    )
    changed.design.outer = lambda *_: [before.test]
    after = changed.run(kind, 0)
    assert learned(after) == learned(before)
    assert (after.actual != before.actual).any()


def test_an_item_does_not_depend_on_what_ran_before():
    X, y = planted()
    items = [
        (kind, n)
        for kind in ("regular", "permutation", "relabelled", "covariates", "decoy")
        for n in (0, 1, 5)
    ]
    first, second = (experiments_of(X, y, data={"covariates": ["x9"]}) for _ in range(2))
    forward = [pickle.dumps(learned(first.run(*item))) for item in items]
    assert [pickle.dumps(learned(second.run(*item))) for item in items[::-1]][::-1] == forward


def test_splits_follow_the_seed_and_not_the_model():
    X, y = planted()
    tests = [
        experiments_of(X, y, **sections).run("regular", 5).test.tolist()
        for sections in ({}, {"model": {"name": "l1l2"}, "cv": {"folds": 3}}, {"seed": 1})
    ]
    assert tests[0] == tests[1] != tests[2]


def test_a_permutation_shuffles_the_training_labels_afresh_and_leaves_the_test_labels():
    experiments = experiments_of(*planted())
    y = experiments.dataset.y
    seen, results = trainings(experiments, "permutation", 8)
    assert len({tuple(training.outcome.values) for training in seen}) == 8
    for training, result in zip(seen, results, strict=True):
        assert sorted(training.outcome.values) == sorted(y[training.rows])
        assert (training.outcome.values != y[training.rows]).any()
        assert (result.actual == y[result.test]).all()
        assert sorted([*training.rows, *result.test]) == list(range(len(y)))


def test_a_relabelling_keeps_one_shuffle_of_all_labels_over_disjoint_test_sets():
    experiments = experiments_of(*planted())
    labels = []
    seen, results = trainings(experiments, "relabelled", 8)
    for training, result in zip(seen, results, strict=True):
        y = np.empty(48, dtype=int)
        y[training.rows], y[result.test] = training.outcome.values, result.actual
        labels.append(tuple(y))
    assert len(set(labels[:4])) == len(set(labels[4:])) == 1
    assert len({labels[0], labels[4], tuple(experiments.dataset.y)}) == 3
    assert sorted(np.concatenate([result.test for result in results[:4]])) == list(range(48))


@pytest.mark.parametrize("kind", ["regular", "permutation", "relabelled", "decoy"])
def test_a_subject_stays_on_one_side_of_every_split_with_one_label(kind):
    groups = np.arange(48) % 16
    seen, results = trainings(experiments_of(*planted(), groups=groups), kind, 4)
    for training, result in zip(seen, results, strict=True):
        own = groups[training.rows]
        assert not set(own) & set(groups[result.test])
        assert len(set(zip(own, training.folds, training.outcome.values, strict=True))) == len(set(own))


def test_with_covariates_the_outcome_stays_with_them():
    experiments = experiments_of(*planted(), data={"covariates": ["x7"]})
    (training,), (result,) = trainings(experiments, "relabelled", 1)
    X, y = (np.delete(own, result.test, axis=0) for own in (experiments.dataset.X, experiments.dataset.y))
    assert (training.outcome.values == y).all()
    assert (training.X[:, 59] == X[:, 59]).all()
    assert (training.X[:, 0] != X[:, 0]).any()


def test_a_failed_fit_names_its_experiment_and_cause():
    experiments = experiments_of(*planted())
    experiments.model.fit = lambda _: 1 / 0
    with pytest.raises(PalladioError, match="permutation 3 failed: ZeroDivisionError"):
        experiments.run("permutation", 3)


def test_a_level_that_cannot_be_reached_is_said_beforehand():
    X, y = planted()
    assert not design_warnings(experiments_of(X, y, significance={"relabellings": 19}))
    assert "to 19 or more" in design_warnings(experiments_of(X, y, significance={"relabellings": 18}))[0]
    assert not design_warnings(experiments_of(X, y, groups=np.arange(48) // 2))


IN_ORDER = {"visits": "in_order"}


@pytest.mark.parametrize(
    ("groups", "sections", "words"),
    [
        (np.r_[np.arange(40) // 2, 100:108], {"significance": IN_ORDER}, "keeps 83% .* significance.visits"),
        (np.arange(48) % 6, {}, r"relabellings \(10\) .* More groups"),
        (np.arange(48) // 2, {"significance": {"relabellings": 0, **IN_ORDER}}, "Decoys keep 100%"),
        (None, {"data": {"covariates": ["x59"]}}, "40 samples lack a covariate"),
    ],
    ids=["pairs and a few single samples", "three subjects against three", "decoys", "missing covariate"],
)
def test_a_design_whose_shuffles_change_little_is_said_beforehand(groups, sections, words):
    X, y = planted()
    X[:40, 59] = np.nan
    assert re.search(words, design_warnings(experiments_of(X, y, groups=groups, **sections))[-1])


def test_such_a_design_does_not_report_that_there_is_no_signal(tmp_path):
    summary = quick_session(*planted(), tmp_path, groups=np.arange(48) // 2, significance=IN_ORDER).summary
    assert summary["verdict"].startswith("No signal can be shown")


def test_a_signal_is_found_beside_a_covariate_when_no_two_groups_have_one_size(tmp_path):
    groups = np.repeat(np.arange(15), np.arange(1, 16))
    X = np.random.default_rng(0).normal(size=(len(groups), 30))
    X[:, :3] += 3 * (groups % 2)[:, None]
    summary = quick_session(X, groups % 2, tmp_path, groups=groups, data={"covariates": ["x9"]}).summary
    assert summary["significant"]
    assert sorted(summary["confirmed"]) == ["x0", "x1", "x2"]
