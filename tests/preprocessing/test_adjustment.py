"""Low values, batches and prevalence: what is learned from a training set without its outcome."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palladio_ray.errors import InputError
from palladio_ray.preprocessing.batches import Batches
from palladio_ray.preprocessing.imputation import low_values
from tests.support.assays import censored, counts, intensities, lost_at_random
from tests.support.studies import experiments_of

Y, SITE = np.arange(60) % 2, np.arange(60) % 3


def adjustment_of(bench, rows):
    return bench.adjuster.learn(bench.dataset.X, rows, bench.dataset.columns)


def test_a_low_value_lies_further_down_the_more_often_it_is_needed():
    values = np.array([[1, 3, 1, 3], [1, 3, np.nan, np.nan], [5, np.nan, np.nan, np.nan], [np.nan] * 4]).T
    np.testing.assert_allclose(
        low_values(values, np.arange(4), np.ones(4, bool)), [1, 1 - 8 / 2, 5 - 8 * 3 / 4, np.nan]
    )


def test_values_that_all_features_lose_alike_are_left_to_the_median():
    rng = np.random.default_rng(0)
    values = lost_at_random(rng, rng.normal(size=(60, 400)))
    values[Y == 0, 0] = np.nan
    low = low_values(values, np.arange(60), np.ones(400, bool))
    assert low[0] < np.nanmin(values[:, 0])
    assert np.isnan(low[1:]).mean() > 0.97


def test_a_sample_without_a_block_is_not_low_in_it():
    rng = np.random.default_rng(0)
    protein = censored(intensities(rng))
    protein[:10] = np.nan
    bench, rows = experiments_of({"rna": counts(rng), "protein": protein}, Y), np.arange(60)
    adjustment = adjustment_of(bench, rows)
    values = adjustment.apply(bench.dataset.X, rows)[:, 400:][:, ~np.isnan(protein).all(axis=0)]
    assert np.isnan(values[:10]).all()
    assert not np.isnan(values[10:]).any()
    assert np.array_equal(adjustment.low, adjustment_of(bench, rows[10:]).low, equal_nan=True)


def test_batches_end_with_one_mean_and_nearly_one_scale():
    rng, batch = np.random.default_rng(0), np.repeat([0, 1, 2], [400, 600, 3])
    raw = rng.normal(size=(1003, 4)) * np.array([1, 3, 1])[batch, None] + np.array([0, 10, 50])[batch, None]
    raw[:, 2], raw[5, 0] = 0.1 + 0.7 * batch, np.nan
    values = raw.copy()
    Batches.learn(values, batch, np.arange(4) < 3).remove(values, batch)
    groups = pd.DataFrame(values[:1000, :2]).groupby(batch[:1000])
    np.testing.assert_allclose(groups.mean(), [np.nanmean(raw[:1000, :2], axis=0)] * 2)
    np.testing.assert_allclose(groups.std(), np.sqrt(0.4 + 0.6 * 9), rtol=0.1)
    assert len(set(values[:1000, 2])) == 1
    assert np.array_equal(values[:, 3], raw[:, 3])
    assert np.array_equal(values[1000:], raw[1000:])  # too few to learn from


def test_removing_batches_uncovers_a_signal_that_they_hide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 100)) + 6 * rng.normal(size=(3, 100))[SITE]
    X[:, :3] += 2 * Y[:, None]

    def accuracy(batches):
        frame = pd.DataFrame(X).add_prefix("g").assign(site=SITE)
        bench = experiments_of(frame, Y, data={"strata": "site"}, preprocess={"batches": batches})
        results = [bench.run("regular", number) for number in range(8)]
        return np.mean([np.mean(own.prediction.predicted == own.actual) for own in results])

    assert accuracy("remove") > max(0.85, accuracy("keep"))


def test_batches_have_to_be_named():
    with pytest.raises(InputError, match=r"data\.strata"):
        experiments_of(counts(np.random.default_rng(0)), Y, preprocess={"batches": "remove"})


@pytest.mark.parametrize("transform", ["none", "rarefy", "clr"])
def test_prevalence_counts_the_training_rows_that_have_reads(transform):
    X, rows = counts(np.random.default_rng(0), level=-1), np.arange(40)
    bench = experiments_of(X, Y, preprocess={"transform": transform, "prevalence": 0.25})
    rare = (X[rows] > 0).sum(axis=0) < 10
    assert np.array_equal(adjustment_of(bench, rows).rare, rare)
    fit = bench.fit(("regular", 0), rows, bench.dataset.outcome[rows])
    assert not rare[fit.selection.columns].any()


@settings(max_examples=12)
@given(
    st.integers(0, 1000),
    st.sampled_from([counts, lambda rng, p: censored(intensities(rng, p=p, loading=0.5))]),
    st.sampled_from([{}, {"batches": "remove", "prevalence": 0.3}]),
)
def test_with_the_stored_settings_the_test_rows_change_no_bit(seed, assay, preprocess):
    rng, rows = np.random.default_rng(seed), np.arange(45)
    X = assay(rng, p=120)
    X[:, :5] *= 1 + 3 * Y[:, None]
    spoiled = np.vstack([X[:45], 7 * assay(rng, p=120)[45:]])
    fits = []
    for values in (X, spoiled):
        frame = pd.DataFrame(values).add_prefix("g").assign(site=SITE)
        bench = experiments_of(frame, Y, data={"strata": "site"}, preprocess=preprocess)
        preprocess = bench.settings.preprocess.model_dump()
        fit = bench.fit(("regular", 0), rows, bench.dataset.outcome[rows])
        scores = fit.predict(bench.dataset.X, rows).scores
        fits.append([own.tobytes() for own in (fit.selection.weights, fit.search.scores, scores)])
    assert preprocess["transform"] != "none"
    assert fits[0] == fits[1]
