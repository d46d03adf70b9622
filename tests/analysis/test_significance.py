import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from palladio_ray.analysis.significance import corrected_t_test, ks_test, relabelling_p_value


@pytest.mark.filterwarnings("ignore:ks_2samp")
@given(st.integers(1, 300), st.sampled_from([0, 0, 0, 7]), st.floats(0, 3), st.integers(0, 99))
def test_ks_equals_scipy_with_ties(n, extra, shift, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=n).round(1), rng.normal(shift, size=n + extra).round(1)
    expected = stats.ks_2samp(a, b)
    assert ks_test(a, b) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-9, abs=1e-300)


def test_ties_and_undefined_scores_count_against_significance():
    assert relabelling_p_value(0.9, np.full(99, 0.5)) == 0.01
    assert relabelling_p_value(0.1 + 0.2, np.array([0.3, np.nan, 0.2])) == 3 / 4
    assert relabelling_p_value(1.0, np.array([0.5, 2.0, 3.0]), larger_is_better=False) == 2 / 4


def test_the_corrected_test_is_a_t_test_with_a_wider_error():
    differences = np.random.default_rng(0).normal(0.02, 0.05, 40)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_test(differences, 0) == pytest.approx((*plain.confidence_interval(), plain.pvalue))
    t = plain.statistic / np.sqrt(1 + 40 / 3)
    assert corrected_t_test(differences, 1 / 3)[2] == pytest.approx(2 * stats.t.sf(abs(t), 39))
    assert corrected_t_test(np.zeros(5), 1 / 3) == (0, 0, 1)
