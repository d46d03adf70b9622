"""What kind of measurement a block holds, judged from its values and never from the outcome."""

from enum import Enum

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, centred, normalised
from palladio_ray.preprocessing.reads import MOST_READS, one_read

FEWEST_FEATURES = 10  # fewer are never taken for one assay
PANEL = 200  # fewer may be a clinical table, and have to show that they are not
FEWEST_NORMALISED = 100  # in fewer, a rise of them all may well be the biology
LOADING = 0.15  # in log2, so about 10%: the spread of the samples' levels at which they are evened out
_MOST_ROWS, _MOST_COLUMNS = 200, 4000


class Scale(Enum):
    """Each is its description, and the transform that it gets."""

    COUNTS = "raw counts", "rarefy"
    SCALED_COUNTS = "proportions of counts", "rarefy"
    ABUNDANCES = "relative abundances", "log_offset"
    INTENSITIES = "intensities", "log_offset"
    UNEVEN = "intensities whose overall level differs between samples", "clr"
    READY = "values that need no transform", "none"

    def __init__(self, wording: str, transform: str) -> None:
        self.wording, self.transform = wording, transform


def some_rows(X: Floats, columns: Ints) -> Floats:
    """The columns of evenly spread samples, among those that have any of them."""
    rows = np.flatnonzero([not np.isnan(sample[columns]).all() for sample in X])
    return X[np.ix_(_spread(rows, _MOST_ROWS), columns)]


def some_columns(samples: Floats) -> Floats:
    """Evenly spread columns, among those that vary."""
    varying = np.flatnonzero(np.fmin.reduce(samples, initial=np.inf) < np.fmax.reduce(samples, initial=0))
    return samples[:, _spread(varying, _MOST_COLUMNS)]


def scale_of(X: Floats, columns: Ints) -> Scale:
    if len(columns) < FEWEST_FEATURES or (np.fmin.reduce(X)[columns] < 0).any():
        return Scale.READY
    values = some_columns(samples := some_rows(X, columns))
    if values.shape[1] < FEWEST_FEATURES or _is_bounded(values):
        return Scale.READY
    positive, is_panel = values[values > 0], len(columns) < PANEL
    if not _are_whole(values).all() and _are_shares(np.nansum(samples, axis=1), positive):
        return Scale.SCALED_COUNTS if _were_counts(samples) else Scale.ABUNDANCES
    if is_panel and (_has_mixed_units(values) or _skewness(values) < 0.5):
        return Scale.READY
    if _are_counts(values, positive) and (not is_panel or _share_a_depth(values)):
        return Scale.COUNTS
    if not _are_unlogged(values, positive):
        return Scale.READY
    # Where zeros are common, a centred log-ratio would turn each of them into a copy of the sample's level.
    evened = len(columns) >= FEWEST_NORMALISED and np.mean(values == 0) < 0.05 and _loading(values) > LOADING
    return Scale.UNEVEN if evened else Scale.INTENSITIES


def _spread(positions: Ints, most: int) -> Ints:
    if len(positions) <= most:
        return positions
    # Every k-th would meet only one class of a file that alternates them.
    return np.sort(np.random.default_rng(0).choice(positions, most, replace=False))


def _is_bounded(values: Floats) -> bool:
    """Genotypes, mutations, ratings and whole percentages: many features reach the same ceiling."""
    highest = np.fmax.reduce(values)
    return bool(highest.max() <= 100 and np.mean(highest == highest.max()) > 0.2 and _are_whole(values).all())


def _are_whole(values: Floats) -> Mask:
    return np.asarray(~(values % 1 > 0).any(axis=0))


def _are_shares(totals: Floats, positive: Floats) -> bool:
    """Parts of 1, 100 or a million. Some parts, such as unclassified reads, may have been left out."""
    uneven = positive.mean() > 1.25 * np.median(positive)
    return any(
        totals.max() < 1.02 * whole and np.median(totals) > least * whole
        for whole, least in ((1, 0), (100, 0.5 if uneven else 0.98), (1e6, 0.9))
    )


def _were_counts(samples: Floats) -> bool:
    """Whether each sample has its own smallest step. One that all share only comes from rounding."""
    units = [unit for sample in samples if (unit := one_read(sample))]
    return len(units) >= 0.9 * len(samples) and bool(
        np.quantile(units, 0.75) > 1.02 * np.quantile(units, 0.25)
    )


def _has_mixed_units(values: Floats) -> bool:
    """Yes-or-no columns beside measurements, or whole numbers beside decimals."""
    whole = _are_whole(values)
    flags = whole & (np.fmax.reduce(values) <= 2) & (np.nanmean(values, axis=0) > 0.25)
    return bool(flags.mean() > 0.1 or 0.15 < whole.mean() < 0.85)


def _skewness(values: Floats) -> float:
    """Of the median feature."""
    return float(np.median((normalised(values) ** 3).sum(axis=0) * np.sqrt((values == values).sum(axis=0))))


def _are_counts(values: Floats, positive: Floats) -> bool:
    """Whole intensities start far above 1. Counts vary at least as much as their mean; ratings do not."""
    has_zeros, whole = (values == 0).any(), np.mean(positive == positive.round())
    if positive.min() > (10 if has_zeros else 3) or positive.max() > MOST_READS:
        return False
    if np.median(np.nanvar(values, axis=0, ddof=1) / np.nanmean(values, axis=0)) < 0.8:
        return False
    if whole == 1:
        return bool(positive.max() > 2)
    # Salmon and RSEM share ambiguous reads among genes, and leave many values whole. Rescaled by length
    # none is, but they still begin with a heap at one read.
    below, one, two = np.histogram(positive, [0, 0.5, 1.5, 2.5])[0] / len(positive)
    heaped = has_zeros and values.shape[1] >= PANEL and one > max(0.02, 3 * below, two)
    return bool(positive.max() > 100 and (whole > 0.2 or heaped))


def _share_a_depth(values: Floats) -> bool:
    """Whether a sample with more in one half of the features has more in the other."""
    logs = centred(np.log1p(values))
    halves = normalised(np.column_stack([logs[:, start::2].sum(axis=1) for start in (0, 1)]))
    return bool(halves[:, 0] @ halves[:, 1] > 0.5)


def _are_unlogged(values: Floats, positive: Floats) -> bool:
    large = np.fmax.reduce(values) > 100  # no logarithm, Ct value or percentage is
    if large.mean() > 0.25 or large.sum() > max(10, 0.01 * len(large)):
        return True
    median, high = np.quantile(positive, [0.5, 0.9])
    if positive.max() > 30 and high > 10 * median:
        return True
    # Ratios, and concentrations in large units. Betas end at 1, and logged counts have zeros.
    variation = np.median(np.nanstd(values, axis=0) / np.nanmean(values, axis=0))
    return bool(
        positive.max() > 1 and np.mean(values == 0) < 0.05 and variation > 0.3 and _skewness(values) > 0.8
    )


def _loading(values: Floats) -> float:
    """The standard deviation of the samples' levels, in log2. Medians ignore a few true differences."""
    logs = np.log2(np.where(values > 0, values, np.nan))
    ratios = np.where(np.isnan(logs), np.nan, centred(logs))
    ratios = ratios[~(np.isnan(ratios[:, ::2]).all(axis=1) | np.isnan(ratios[:, 1::2]).all(axis=1))]
    if len(ratios) < 2:
        return 0.0
    halves = [np.nanmedian(ratios[:, start::2], axis=1) for start in (0, 1)]
    # What two halves of the features agree on is free of their noise.
    return float(np.sqrt(max(np.cov(halves)[0, 1], 0)))
