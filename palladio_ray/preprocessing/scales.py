"""What kind of measurement a block holds, judged from its values and never from the outcome."""

from enum import Enum

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, centred, normalised
from palladio_ray.preprocessing.levels import levels, logs_of, rise_alike
from palladio_ray.preprocessing.logarithms import MOST_LOG, base_of, had_zeros, unlogged, were_reads
from palladio_ray.preprocessing.reads import MOST_READS, one_read

FEWEST_FEATURES = 10  # fewer are never taken for one assay
PANEL = 200  # fewer may be a clinical table, and have to show that they are not
FEWEST_NORMALISED = 100  # in fewer, a rise of them all may well be the biology
LOADING = 0.15  # in log2, so about 10%: the spread of the samples' levels at which they are evened out
MOST_APART = 10  # columns that may be taken for no part of an assay
_MOST_ROWS, _MOST_COLUMNS = 200, 4000


class Scale(Enum):
    """Each is its description, and the transform that it gets."""

    COUNTS = "raw counts", "rarefy"
    SCALED_COUNTS = "proportions of counts", "rarefy"
    ABUNDANCES = "relative abundances", "log_offset"
    INTENSITIES = "intensities", "log_offset"
    UNEVEN = "intensities whose overall level differs between samples", "clr"
    LOGGED_COUNTS = "logarithms of counts", "rarefy"
    LOGGED_ABUNDANCES = "logarithms of abundances with few reads", "log_offset"
    LOGGED_UNEVEN = "logarithms whose overall level differs between samples", "clr"
    READY = "values that need no transform", "none"

    def __init__(self, wording: str, transform: str) -> None:
        self.wording, self.transform = wording, transform

    @property
    def is_logged(self) -> bool:
        return self.name.startswith("LOGGED")


def some_rows(X: Floats, columns: Ints) -> Floats:
    """The columns of evenly spread samples, among those that have any of them."""
    rows = np.flatnonzero([not np.isnan(sample[columns]).all() for sample in X])
    return X[np.ix_(_spread(rows, _MOST_ROWS), columns)]


def some_columns(samples: Floats) -> Floats:
    """Evenly spread columns, among those that vary."""
    varying = np.flatnonzero(
        np.fmin.reduce(samples, initial=np.inf) < np.fmax.reduce(samples, initial=-np.inf)
    )
    return samples[:, _spread(varying, _MOST_COLUMNS)]


def scale_of(X: Floats, columns: Ints) -> Scale:
    scale = raw_scale(X, columns)
    return logged_scale(X, columns) if scale is Scale.READY else scale


def logged_scale(X: Floats, columns: Ints) -> Scale:
    """Logarithms are undone only where depth or loading shows in them."""
    if len(columns) < FEWEST_NORMALISED or (np.fmax.reduce(X)[columns] > MOST_LOG).any():
        return Scale.READY
    values = some_columns(samples := some_rows(X, columns))
    if values.shape[1] < FEWEST_FEATURES or _are_whole(values).all() or are_fractions(values):
        return Scale.READY
    if were_reads(samples, base := base_of(samples)):
        return Scale.LOGGED_COUNTS
    if not had_zeros(samples):
        is_uneven = differ_in_abundance(values) and (rise_alike(values) or _is_uneven(2**values))
        return Scale.LOGGED_UNEVEN if is_uneven else Scale.READY
    if _is_uneven(values := some_columns(np.array([unlogged(sample, base) for sample in samples]))):
        return Scale.LOGGED_UNEVEN
    return Scale.LOGGED_ABUNDANCES if has_few_reads(values) else Scale.READY


def are_fractions(values: Floats) -> bool:
    """Betas and dosages."""
    return bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 2)


def differ_in_abundance(logs: Floats) -> bool:
    """As an assay's features do, until each is centred."""
    return bool(np.std(np.nanmean(logs, axis=0)) > 0.7 * np.median(np.nanstd(logs, axis=0)))


def raw_scale(X: Floats, columns: Ints) -> Scale:
    """Logarithms count as ready."""
    if len(columns) < FEWEST_FEATURES or (np.fmin.reduce(X)[columns] < 0).any():
        return Scale.READY
    values = some_columns(samples := some_rows(X, columns))
    if values.shape[1] < FEWEST_FEATURES or is_bounded(values):
        return Scale.READY
    positive, is_panel = values[values > 0], len(columns) < PANEL
    if not _are_whole(values).all() and _are_shares(np.nansum(samples, axis=1), positive):
        return Scale.SCALED_COUNTS if _were_counts(samples) else Scale.ABUNDANCES
    if is_panel and (has_mixed_units(values) or skewness(values) < 0.5):
        return Scale.READY
    few = np.median(np.fmax.reduce(samples, axis=1)) <= 10 and np.mean(values == 0) > 0.5
    if few and _are_whole(values).all():
        return Scale.READY  # mutations by gene: their total is the biology, and no depth
    if _are_counts(values, positive) and (not is_panel or _share_a_depth(values)):
        return Scale.COUNTS
    if not _are_unlogged(values, positive):
        return Scale.READY
    return Scale.UNEVEN if len(columns) >= FEWEST_NORMALISED and _is_uneven(values) else Scale.INTENSITIES


def has_few_reads(values: Floats) -> bool:
    """Whether the faint values are a read or two, as in TPM, so that they and the zeros follow the depth.

    In a microbiome, samples differ so much that this is lost, and the faint values are worth having.
    """
    if values.shape[1] < PANEL or np.mean(values == 0) < 0.01:
        return False
    logs, seen = np.log(np.where(values > 0, values, np.nan)), np.mean(values > 0, axis=0)
    if (seen <= 0.5).all() or np.median(np.nanstd(logs[:, seen > 0.5], axis=0)) > 1.1:
        return False
    unit = normalised(
        np.column_stack([seen, np.nanmean(logs, axis=0)])[seen < 1].argsort(axis=0).argsort(axis=0) * 1.0
    )
    return bool(unit[:, 0] @ unit[:, 1] > 0.4)  # the fainter a feature, the more zeros it has


def strangers(X: Floats, columns: Ints) -> Mask:
    """The columns at either end of an assay that do not rise with their sample's depth or loading."""
    samples, found = some_rows(X, columns), np.zeros(len(columns), dtype=bool)
    whole = _are_whole(samples)
    if (~whole).sum() <= min(MOST_APART, len(columns) / 50):
        found |= ~whole
    common = (samples > 0).mean(axis=0) > 0.9
    if (assay := some_columns(samples[:, common])).shape[1] < 3 * MOST_APART:
        return found
    level = levels(logs_of(assay))
    if np.mean(_stay(assay[:, MOST_APART:-MOST_APART], level)) > 0.005:  # then it is no sign of anything
        return found
    for end in (np.arange(MOST_APART), -1 - np.arange(MOST_APART)):
        end = end[common[end]]
        found[end] |= np.logical_and.accumulate(_stay(samples[:, end], level) | found[end])
    return found


def _stay(values: Floats, level: Floats) -> Mask:
    """By column, whether the slope of its logarithm on the level may be 0, and is surely not 1."""
    known = (values > 0) & (level == level)[:, None]
    logs = centred(np.log2(np.where(known, values, np.nan)))
    own = centred(np.where(known, level[:, None], np.nan))
    squares = np.maximum((own**2).sum(axis=0), 1e-12)
    slope = (logs * own).sum(axis=0) / squares
    error = np.sqrt(((logs - slope * own) ** 2).sum(axis=0) / np.maximum(known.sum(axis=0) - 2, 1) / squares)
    return np.asarray((np.abs(slope) < np.minimum(0.5, 3 * error)) & (slope + 4 * error < 1))


def _spread(positions: Ints, most: int) -> Ints:
    if len(positions) <= most:
        return positions
    # Every k-th would meet only one class of a file that alternates them.
    return np.sort(np.random.default_rng(0).choice(positions, most, replace=False))


def is_bounded(values: Floats) -> bool:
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


def has_mixed_units(values: Floats) -> bool:
    """Yes-or-no columns beside measurements, or whole numbers beside decimals."""
    whole = _are_whole(values)
    flags = whole & (np.fmax.reduce(values) <= 2) & (np.nanmean(values, axis=0) > 0.25)
    return bool(flags.mean() > 0.1 or 0.15 < whole.mean() < 0.85)


def skewness(values: Floats) -> float:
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
        positive.max() > 1 and np.mean(values == 0) < 0.05 and variation > 0.3 and skewness(values) > 0.8
    )


def _is_uneven(values: Floats) -> bool:
    """Whether the samples' levels differ, and any zeros are those of the samples that have less."""
    values = values[(values[:, ::2] > 0).any(axis=1) & (values[:, 1::2] > 0).any(axis=1)]
    if len(values) < 2:
        return False
    halves = [levels(logs_of(values[:, start::2])) for start in (0, 1)]
    # What two halves of the features agree on is free of their noise.
    if np.cov(halves)[0, 1] <= LOADING**2:
        return False
    unit = normalised(np.column_stack([sum(halves), (values > 0).sum(axis=1)]))
    return bool(np.mean(values == 0) < 0.05 or unit[:, 0] @ unit[:, 1] > 0.7)
