"""Ways in which depth or loading could still pass for a signal, or cost one."""

import numpy as np
import pandas as pd
import pytest

from palladio_ray.experiments.shuffling import Exchange
from tests.support.assays import censored, closed, counts, intensities
from tests.support.studies import experiments_of

Y = np.arange(60) % 2


def accuracy(X, **sections):
    experiments = experiments_of(X, Y, **sections)
    results = [experiments.run("regular", number) for number in range(4)]
    return np.mean([result.actual == result.prediction.predicted for result in results])


def sparse(rng, deeper=3):
    return counts(rng, p=1000, level=0, depth=np.where(Y, deeper, 1))


def tpm(rng, deeper=1.5):
    return closed(sparse(rng, deeper) / rng.uniform(0.5, 8, 1000), 1e6)


TABLES = {
    "tpm": tpm,
    "counts with blanks for zeros": lambda rng: np.where((X := sparse(rng)) > 0, X, np.nan),
    "intensities with zeros": lambda rng: np.nan_to_num(
        censored(intensities(rng, loading=0.2) * (1 + 0.8 * Y[:, None]), 0.3)
    ),
    "counts and a size": lambda rng: np.column_stack([sparse(rng), rng.normal(300, 50, 60).round()]),
}


@pytest.mark.parametrize("name", TABLES)
def test_deeper_cases_are_not_told_apart(name):
    assert np.mean([accuracy(TABLES[name](np.random.default_rng(seed))) for seed in range(8)]) < 0.58


def test_columns_that_do_not_follow_the_depth_are_no_counts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(counts(rng, depth=1 + 2 * Y)).add_prefix("g")
    assert experiments_of(X, Y).settings.preprocess.as_given == ()
    X.insert(0, "pulse", rng.normal(70, 10, 60).round())
    X.insert(200, "albumin", rng.normal(4, 0.5, 60).round(1))
    assert experiments_of(X, Y).settings.preprocess.as_given == ("pulse", "albumin")


def test_failed_libraries_do_not_set_the_depth():
    rng = np.random.default_rng(0)
    X = counts(rng, n=12)
    X[:4] = rng.poisson(X[:4] / 3000)
    assert experiments_of(X, Y[:12]).settings.preprocess.depth > 0.95 * X[4:].sum(axis=1).min()


def test_a_faint_sample_is_set_apart():
    X = intensities(np.random.default_rng(0), loading=0.3)
    X[7] /= 5
    patterns = experiments_of(censored(X), Y).dataset.patterns
    assert 1 <= np.sum(patterns == patterns[7]) <= 15


def test_shallow_samples_trade_labels_only_among_themselves():
    rng, shallow = np.random.default_rng(0), (Y == 0) & (np.arange(60) < 24)
    X = counts(rng, depth=np.where(shallow, 0.1, 1))
    source = Exchange(experiments_of(X, Y).dataset, np.arange(60), Y).draw(rng)
    assert np.array_equal(shallow[source], shallow)
    assert np.mean(Y[source] != Y) > 0.2
    assert experiments_of(counts(rng), Y).dataset.patterns is None
    assert experiments_of(X, Y, preprocess={"transform": "log_cpm"}).dataset.patterns is None
