import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from palladio_ray.config.model import PreprocessSettings
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError
from palladio_ray.preprocessing.transforms import transform
from tests.support.assays import closed, counts

FEATURES = Variables(("a", "sex", "b"), {"sex": ("f", "m")})
X = np.array([[1, 0, 1, 3, -5], [np.nan, 1, 0, 7, 2], [0, 1, 0, 0, 9]])


def transformed(name, values=X, **settings):
    features = FEATURES if values.shape[1] == 5 else Variables(tuple(map(str, range(values.shape[1]))))
    return transform(values, features, PreprocessSettings(transform=name, **settings))


def test_none_makes_no_copy():
    assert transformed("none") is X


@pytest.mark.parametrize(
    ("name", "counts"),
    [("log", [[1, 3], [np.nan, 7], [0, 0]]), ("log_cpm", [[25e4, 75e4], [np.nan, 1e6], [0, 0]])],
)
def test_only_numeric_features_change_and_each_sample_by_itself(name, counts):
    result = transformed(name)
    np.testing.assert_allclose(result[:, [0, 3]], np.log2(1 + np.array(counts)))
    assert np.array_equal(result[:, [1, 2, 4]], X[:, [1, 2, 4]])
    assert np.array_equal(transformed(name, X[:1]), result[:1])
    assert X[0, 3] == 3


def test_negative_values_are_named():
    with pytest.raises(InputError, match=r"negative values in 'b'\."):
        transformed("log", X - [0, 0, 0, 1, 0])


def test_the_offset_and_the_log_ratio_follow_their_formulas():
    values = counts(np.random.default_rng(0), 4, 30)
    np.testing.assert_allclose(transformed("log_offset", values, offset=0.25), np.log2(1 + 4 * values))
    expected = np.log2((values + 0.5) / stats.gmean(values + 0.5, axis=1)[:, None])
    np.testing.assert_allclose(transformed("clr", values, offset=0.5, depth=None), expected, atol=1e-12)


@given(st.sampled_from(["log", "log_cpm", "log_offset", "rarefy", "clr"]), st.integers(0, 1000))
def test_a_sample_has_the_same_values_in_any_company(name, seed):
    rng = np.random.default_rng(seed)
    values = counts(rng, 6, 30, level=1)
    values[rng.random(values.shape) < 0.1] = values[0] = np.nan
    values[1] = 0
    depth = 200 if name == "rarefy" else None
    whole, part = (transformed(name, own, offset=0.5, depth=depth) for own in (values, values[:2:-1]))
    assert np.array_equal(whole[:2:-1], part, equal_nan=True)
    assert np.array_equal(np.isfinite(whole), np.isfinite(values))


@pytest.mark.parametrize("fraction", [0, 0.5])
def test_rarefied_samples_are_like_those_that_were_sequenced_less_deeply(fraction):
    rng, means = np.random.default_rng(0), np.tile([0.3, 2, 40], 100)
    deep = rng.poisson(5 * means, (200, 300)).astype(float)
    deep[:, 2::3] += fraction * rng.uniform(-1, 1, (200, 100))
    logs, shallow = (
        transformed("rarefy", deep, depth=means.sum()),
        np.log2(1 + rng.poisson(means, (200, 300))),
    )
    for start in range(3):
        assert logs[:, start::3].mean() == pytest.approx(shallow[:, start::3].mean(), abs=0.02)
        assert logs[:, start::3].var() == pytest.approx(0.6 * shallow[:, start::3].var(), rel=0.1)


@pytest.mark.parametrize("total", [1, 100, 1e6])
def test_proportions_are_rarefied_as_their_counts_would_be(total):
    values = counts(np.random.default_rng(0), level=0)
    expected = transformed("rarefy", values, depth=1000)
    assert np.array_equal(transformed("rarefy", closed(values, total), depth=1000), expected)


def test_a_shallow_sample_is_scaled_up():
    np.testing.assert_allclose(transformed("rarefy", X[:1], depth=8)[0, [0, 3]], np.log2([3, 7]))


def test_each_block_has_its_own_and_a_named_feature_none():
    features = Variables(tuple("abcde"), blocks={"rna": 3, "protein": 2})
    settings = PreprocessSettings(transform={"rna": "log_cpm", "protein": "log"}, as_given="b")
    result = transform(np.array([[1.0, -9, 3, 7, 15]]), features, settings)
    np.testing.assert_allclose(result[0], [np.log2(250_001), -9, np.log2(750_001), 3, 4])


@pytest.mark.parametrize("undetected", [np.nan, 0])
def test_loading_cannot_be_told_from_what_was_detected(undetected):
    sample = np.exp(np.random.default_rng(0).normal(15, 1.5, 200))
    values = np.array([sample, 3 * sample])
    values[values < np.quantile(sample, 0.3)] = undetected
    faint, bright = transformed("clr", values, offset=1e-6, depth=130)
    np.testing.assert_allclose(faint, bright)
    assert np.isfinite(bright).sum() == 130
