"""Transforms that read one sample at a time, so that the whole matrix can take them without a leak."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Mask
from palladio_ray.config.model import PreprocessSettings
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples
from palladio_ray.preprocessing.blocks import Block, blocks_of
from palladio_ray.preprocessing.logarithms import MOST_LOG, unlogged, unlogged_ratios
from palladio_ray.preprocessing.reads import MOST_READS, as_reads

# One draw wastes reads. The mean of many would make a deep sample smoother than a shallow one.
DRAWS = 2
_MOST_DOUBT = 1.2  # the ratio within which 80% of the samples have to agree
_AS_IT_IS = 'If the data are already on a log scale, set it to "none".'


@dataclass(frozen=True)
class Transform:
    """Its functions are given the values that one sample has in one block.

    `size` is what a normalising transform divides them by. `apply` is also told how many times larger
    that would be with the features that a new cohort lacks.
    """

    wording: str  # follows "values were"
    apply: Callable[[Floats, Block, float], Floats]
    size: Callable[[Floats, Block], float] | None = None
    needs: str | None = None  # a setting


def _log(values: Floats) -> Floats:
    logs: Floats = np.log1p(values) / np.log(2)
    return logs


def _log_cpm(values: Floats, block: Block, growth: float) -> Floats:
    return _log(values / (growth * np.nansum(values) or 1) * 1e6)


def _rarefy(values: Floats, block: Block, growth: float) -> Floats:
    """Each read is kept with probability depth / total, which is what shallower sequencing would have done.

    Scaling alone leaves a shallow sample with more zeros and more noise, and a model finds both.
    """
    reads = as_reads(np.nan_to_num(values))
    share = block.depth / (growth * reads.sum() or 1)
    logs, found = np.where(np.isnan(values), np.nan, 0.0), np.flatnonzero(reads)
    logs[found] = _log(reads[found] * share) if share >= 1 else _thinned(reads[found], share)
    return logs


def _thinned(reads: Floats, share: float) -> Floats:
    """The sample seeds its own draws, so that it has the same values in any company and any order."""
    whole, part = np.divmod(np.minimum(reads, MOST_READS), 1)
    rng, shape = np.random.default_rng(zlib.crc32(whole.astype("<f8").tobytes())), (DRAWS, len(reads))
    kept = rng.binomial(whole.astype(np.int64), share, shape) + (rng.random(shape) < part * share)
    logs: Floats = _log(kept.astype(np.float64)).mean(axis=0)
    return logs


def _clr(values: Floats, block: Block, growth: float) -> Floats:
    size = growth * _geometric_mean(values, block)
    logs: Floats = np.log2((_highest(values, block.depth) + block.offset) / size)
    return logs


def _highest(values: Floats, most: float | None) -> Floats:
    """A sample with more loaded has more features detected, so all keep no more than the same number."""
    if not (most and len(known := values[values > 0])):
        return values
    return np.where(values >= np.sort(known)[-min(math.ceil(most), len(known))], values, np.nan)


def _total(values: Floats, block: Block) -> float:
    return float(np.nansum(values))


def _geometric_mean(values: Floats, block: Block) -> float:
    return float(np.exp(np.nanmean(np.log(_highest(values, block.depth) + block.offset))))


TRANSFORMS = {
    "log": Transform("transformed to log2(1 + x)", lambda values, *_: _log(values)),
    "log_cpm": Transform("converted to log counts per million", _log_cpm, _total),
    "log_offset": Transform(
        "transformed to log2(1 + x / {offset})",
        lambda values, block, _: _log(values / block.offset),
        needs="offset",
    ),
    "rarefy": Transform(
        "rarefied to {depth} reads a sample and transformed to log2(1 + x) (the mean of two draws; "
        "shallower samples were scaled up)",
        _rarefy,
        _total,
        "depth",
    ),
    "clr": Transform(
        "converted to centred log-ratios, log2(x + {offset}) less each sample's mean",
        _clr,
        _geometric_mean,
        "offset",
    ),
}


def transform(
    X: Floats,
    features: Variables,
    preprocess: PreprocessSettings,
    growth: Mapping[str, float] = {},
    remedy: str = _AS_IT_IS,
) -> Floats:
    """Nominal features, those `as_given`, covariates and missing values stay. `growth` is by block."""
    changing = [block for block in blocks_of(features, preprocess) if block.transform != "none"]
    result = X.copy() if changing else X
    for block in changing:
        own = TRANSFORMS[block.transform]
        if own.needs and getattr(block, own.needs) is None:
            raise InputError(f'{block.transform!r} needs preprocess.{own.needs}. Give a number, or "auto".')
        if not block.is_logged and len(negative := block.columns[np.fmin.reduce(X)[block.columns] < 0]):
            names = examples(features.names[owner] for owner in features.owner[negative])
            raise InputError(
                f"preprocess.transform = {block.transform!r} needs counts or intensities, but there are "
                f"negative values in {names}. {remedy}"
            )
        for sample in result:
            if not np.isnan(values := sample[block.columns]).all():
                sample[block.columns] = own.apply(as_raw(values, block), block, growth.get(block.name, 1.0))
    return result


def as_raw(values: Floats, block: Block) -> Floats:
    """One sample's values in a block."""
    if not block.is_logged:
        return values
    if (highest := np.fmax.reduce(values)) > 2 * MOST_LOG:
        raise InputError(
            f"With preprocess.log_base = {block.log_base:.4g} the values must be logarithms, but one is "
            f"{highest:,.0f}. Give them on that scale; new samples need the scale of the training samples."
        )
    return (unlogged_ratios if block.transform == "clr" else unlogged)(values, block.log_base)


def raw_samples(X: Floats, block: Block) -> Iterator[Floats]:
    return (as_raw(sample[block.columns], block) for sample in X)


def growth_without(X: Floats, block: Block, present: Mask) -> tuple[float, bool]:
    """How many times larger a training sample's size is with all the block's columns than with the `present`.

    That is the median; and whether the samples agree on it, so that the others can be done without.
    """
    size = TRANSFORMS[block.transform].size
    assert size
    samples = [as_raw(sample, block) for sample in X if not np.isnan(sample[present]).all()]
    sizes = np.array([[size(sample, block), size(sample[present], block)] for sample in samples]).reshape(
        -1, 2
    )
    usable = sizes[sizes[:, 1] > 0]
    if not len(usable):
        return 1.0, False
    low, middle, high = np.quantile(usable[:, 0] / usable[:, 1], [0.1, 0.5, 0.9]).tolist()
    return middle, high < _MOST_DOUBT * low and len(usable) >= 0.9 * len(sizes)


def describe_transform(preprocess: PreprocessSettings, block: str) -> str:
    """What follows "values were"."""
    if (name := preprocess.of("transform", block)) == "none":
        return "used as given"
    amounts = {key: preprocess.of(key, block) or 0 for key in ("offset", "depth")}
    cut = "cut to each sample's {depth} highest and " * (name == "clr" and bool(amounts["depth"]))
    base = preprocess.of("log_base", block)
    undone = f"taken back from logarithms (base {base:.4g}), then " if base not in (None, "auto") else ""
    return (undone + cut + TRANSFORMS[name].wording).format(
        **{key: f"{amount:,.12g}" for key, amount in amounts.items()}
    )
