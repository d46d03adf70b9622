"""How the regular experiments' scores compare with chance."""

import math

import numpy as np

from palladio_ray.arrays import Floats, Mask

TIE = 1e-12  # means of the same fractions, added in another order


def matching(observed: float, null: Floats, larger_is_better: bool = True) -> Mask:
    """Which relabellings do at least as well. Ties do, and so does one whose score is undefined."""
    margin = (observed - null) if larger_is_better else (null - observed)
    return ~(margin > TIE * abs(observed))


def p_value_of(matches: int, relabellings: int, *, stopped: bool = False) -> float:
    """The share of relabellings that match. The true labels count as one, unless a match `stopped` them."""
    return matches / relabellings if stopped else (1 + matches) / (1 + relabellings)


def relabelling_p_value(
    observed: float, null: Floats, larger_is_better: bool = True, *, stopped: bool = False
) -> float:
    return p_value_of(int(matching(observed, null, larger_is_better).sum()), len(null), stopped=stopped)


def ks_test(a: Floats, b: Floats) -> tuple[float, float]:
    """The two-sided, two-sample Kolmogorov-Smirnov statistic and p-value, as scipy gives them."""
    a, b = np.sort(a.round(12)), np.sort(b.round(12))
    if len(a) != len(b):
        from scipy.stats import ks_2samp

        result = ks_2samp(a, b)
        return float(result.statistic), float(result.pvalue)
    # Importing scipy.stats takes as long as a default session's experiments, and equal batches have a
    # closed form: P(D >= h / n) = 2 * sum over k >= 1 of (-1)^(k + 1) * C(2n, n - kh) / C(2n, n).
    n, both = len(a), np.concatenate([a, b])
    h = int(np.abs(np.searchsorted(a, both, "right") - np.searchsorted(b, both, "right")).max())
    if h == 0:
        return 0.0, 1.0
    terms = np.cumprod((n - np.arange(n)) / (n + 1 + np.arange(n)))[h - 1 :: h]
    return h / n, min(1.0, 2 * math.fsum([*terms[::2], *-terms[1::2]]))


def corrected_t_test(differences: Floats, test_to_train: float) -> tuple[float, float, float]:
    """The 95% interval and two-sided p-value of a mean difference between models on the same splits.

    Training sets overlap, so the variance of the mean is not s² / J but s² (1 / J + test / train)
    (Nadeau and Bengio 2003).
    """
    from scipy.special import stdtr, stdtrit

    count, mean = len(differences), float(differences.mean())
    error = math.sqrt(differences.var(ddof=1) * (1 / count + test_to_train))
    half_width = float(stdtrit(count - 1, 0.975)) * error
    p_value = float(2 * stdtr(count - 1, -abs(mean) / error)) if error else float(mean == 0)
    return mean - half_width, mean + half_width, p_value
