"""What each "auto" of [preprocess] becomes. No rule here reads the outcome."""

import re
from collections.abc import Callable
from itertools import compress
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Mask, Values
from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples
from palladio_ray.preprocessing.blocks import Block, blocks_of
from palladio_ray.preprocessing.imputation import absent_in_a_few, missing_when_low
from palladio_ray.preprocessing.logarithms import MOST_LOG, base_of
from palladio_ray.preprocessing.reads import shallow_notes, totals
from palladio_ray.preprocessing.scales import (
    MOST_APART,
    Scale,
    has_few_reads,
    logged_scale,
    raw_scale,
    scale_of,
    some_columns,
    some_rows,
    strangers,
)
from palladio_ray.preprocessing.transforms import TRANSFORMS, as_raw, raw_samples

Choice = tuple[Any, list[str]]  # a plain value, and notes

# The samples that may have fewer reads than the common depth. More would be enough to tell depth by.
SHALLOW_SHARE, MOST_SHALLOW = 0.25, 40
FAILED = 0.02  # of the median sample's reads
_CLINICAL = re.compile(
    r"(.*:)?(age|sex|gender|male|female|bmi|weight|height|stage|grade|smok(er|ing)|rin|pmi|batch|plate)"
    r"([ _.(].*)?",
    re.IGNORECASE,
)


def as_given(dataset: Dataset, settings: Settings) -> Choice:
    """The few columns of a block that are no part of its assay. Divided by depth, age would tell it."""
    features, found = dataset.features, list[str]()
    for block in blocks_of(features, settings.preprocess):
        if block.transform in ("none", "log", "log_cpm") or (block.transform == "auto" and _custom(settings)):
            continue
        names = [features.names[owner] for owner in features.owner[block.columns].tolist()]
        clinical = np.array([_CLINICAL.fullmatch(name) is not None for name in names], dtype=bool)
        found += compress(names, _apart(dataset.X, block, clinical))
    note = (
        f"{examples(found)} seem(s) not to be measured like the other features, and will not be "
        "transformed; preprocess.as_given chooses otherwise."
    )
    return tuple(found), [note] * bool(found)


def _apart(X: Floats, block: Block, clinical: Mask) -> Mask:
    """Among logarithms a column stands out by being large, and among raw values by being negative."""
    columns, none = block.columns, np.zeros(len(block.columns), dtype=bool)
    negative, large = np.fmin.reduce(X)[columns] < 0, np.fmax.reduce(X)[columns] > MOST_LOG
    few = min(MOST_APART, len(columns) / 50) if block.transform == "auto" else 0
    may_be_logged, may_be_raw = large.sum() <= few, negative.sum() <= few
    odd: Mask = clinical | large
    # Judging the scale takes time, so it is left out where either answer would set nothing apart.
    matters = odd.any() or (may_be_raw and negative.any())
    if may_be_logged and matters and scale_of(X, columns[~odd]).is_logged:
        return odd
    apart: Mask = clinical | negative
    if not may_be_raw or (scale := raw_scale(X, columns[~apart])) is Scale.READY:
        return none
    if scale in (Scale.COUNTS, Scale.UNEVEN) and block.transform != "log_offset":
        apart[~apart] = strangers(X, columns[~apart])
    return apart


def log_base(dataset: Dataset, settings: Settings) -> Choice:
    def choose(block: Block) -> Choice:
        is_free = block.transform == "auto" and not _custom(settings)
        wants_raw = is_free or block.transform in ("rarefy", "clr")
        is_logged = wants_raw and logged_scale(dataset.X, block.columns).is_logged
        is_logged = is_logged and raw_scale(dataset.X, block.columns) is Scale.READY
        return (base_of(some_rows(dataset.X, block.columns)) if is_logged else None), []

    return _by_block(dataset, settings, "log_base", choose)


def transform(dataset: Dataset, settings: Settings) -> Choice:
    def choose(block: Block) -> Choice:
        judge = scale_of if block.is_logged or _custom(settings) else raw_scale
        scale = Scale.COUNTS if block.name in dataset.counted else judge(dataset.X, block.columns)
        if _custom(settings) and scale in (Scale.COUNTS, Scale.LOGGED_COUNTS):
            raise InputError(
                f"{_values(block)} look like {scale.wording}, in which a difference in sequencing depth "
                'would pass for a signal. Set preprocess.transform to "rarefy", or to "none" if your '
                "estimator corrects for depth itself."
            )
        if block.is_logged and not scale.is_logged:
            raise InputError(
                "preprocess.log_base undoes logarithms. Say what follows in preprocess.transform."
            )
        if _custom(settings) or scale is Scale.READY:
            return "none", []
        return scale.transform, [
            f'{_values(block)} look like {scale.wording}, and get the transform "{scale.transform}"; '
            "preprocess.transform chooses another."
        ]

    return _by_block(dataset, settings, "transform", choose)


def offset(dataset: Dataset, settings: Settings) -> Choice:
    """Near the limit of detection, where there are zeros. Without any, it should change next to nothing.

    Where the faint values are a read or two, it lies above them: the mean of a logarithm depends on the
    depth, and that of the value itself does not.
    """

    def choose(block: Block) -> Choice:
        if not _needs(block, "offset"):
            return None, []
        values = some_raw(dataset, block)
        if not len(positive := values[values > 0]):
            return 1.0, []
        if block.transform == "clr" and (block.impute == "low" or (block.is_logged and values.all())):
            return _rounded(positive.min() / 100), []  # or it would weigh more in a sample with less loaded
        faint = np.quantile(positive, 0.02 if (values == 0).any() else 0, method="lower")
        return _rounded(faint * (100 if block.transform == "log_offset" and has_few_reads(values) else 1)), []

    return _by_block(dataset, settings, "offset", choose)


def depth(dataset: Dataset, settings: Settings) -> Choice:
    """Not the very smallest total, at which one failed library would cost all the others their reads."""

    def choose(block: Block) -> Choice:
        if block.transform == "clr" and block.impute == "low":
            found = detected(dataset, block)
            return (_common(found) if found.any() else None), []
        if not _needs(block, "depth"):
            return None, []
        reads = totals(raw_samples(dataset.X, block))
        if not (reads > 0).any():
            return 1.0, []
        common = _rounded(_common(reads))
        return common, shallow_notes(reads, common, dataset.samples)

    return _by_block(dataset, settings, "depth", choose)


def impute(dataset: Dataset, settings: Settings) -> Choice:
    def choose(block: Block) -> Choice:
        if block.transform == "clr" and not _custom(settings) and _has_undetected(dataset, block):
            return "low", [f"{_values(block)} seem to be zero where they are too low to detect."]
        if _custom(settings) or not np.isnan(np.min(dataset.X, axis=0)[block.columns]).any():
            return "median", []
        values = some_rows(dataset.X, block.columns)
        if not (missing_when_low(values) or (block.transform != "none" and absent_in_a_few(values))):
            return "median", []
        return "low", [
            f"{_values(block)} seem to be missing where they are too low to detect, so a missing value "
            'counts as a low one; preprocess.impute = "median" is for values missing at random.'
        ]

    return _by_block(dataset, settings, "impute", choose)


def shallow(dataset: Dataset, settings: Settings) -> dict[str, tuple[int, ...]]:
    """The samples too far below a common depth to pass for the others, each with its tier in each block."""

    def tiers(block: Block) -> Values:
        if block.transform == "clr":
            return np.asarray(detected(dataset, block) < 0.97 * block.depth, dtype=int)
        halvings = np.log2(block.depth / np.maximum(totals(raw_samples(dataset.X, block)), 0.5))
        return np.asarray(halvings.clip(0), dtype=int)

    blocks = blocks_of(dataset.features, settings.preprocess)
    found = [tiers(block) for block in blocks if block.transform in ("rarefy", "clr") and block.depth]
    by_sample = zip(dataset.samples, np.transpose(found).tolist(), strict=False)
    return {sample: tuple(own) for sample, own in by_sample if any(own)}


def _by_block(dataset: Dataset, settings: Settings, key: str, choose: Callable[[Block], Choice]) -> Choice:
    given, notes = getattr(settings.preprocess, key), []
    chosen = dict(given) if isinstance(given, dict) else {}
    for block in blocks_of(dataset.features, settings.preprocess):
        if getattr(block, key) == "auto":
            chosen[block.name], own = choose(block)
            notes += own
    return (chosen if dataset.features.blocks else chosen[""]), notes


def detected(dataset: Dataset, block: Block) -> Values:
    """By sample, how many features are above zero."""
    return np.array([np.count_nonzero(sample > 0) for sample in raw_samples(dataset.X, block)])


def some_raw(dataset: Dataset, block: Block) -> Floats:
    return some_columns(np.array([as_raw(sample, block) for sample in some_rows(dataset.X, block.columns)]))


def _common(amounts: Values) -> float:
    """Failed samples have no say, however many they are."""
    amounts = amounts[amounts > FAILED * np.median(amounts[amounts > 0])]
    return float(np.quantile(amounts, min(SHALLOW_SHARE, MOST_SHALLOW / len(amounts)), method="lower"))


def _has_undetected(dataset: Dataset, block: Block) -> bool:
    has_zeros = (some_raw(dataset, block) == 0).any()
    return bool(has_zeros and scale_of(dataset.X, block.columns).transform == "clr")


def _custom(settings: Settings) -> bool:
    return settings.model.name == CUSTOM


def _needs(block: Block, key: str) -> bool:
    return block.transform in TRANSFORMS and TRANSFORMS[block.transform].needs == key


def _values(block: Block) -> str:
    return f"The values of {block.name!r}" if block.name else "The values"


def _rounded(amount: float) -> float:
    """To two digits, so that it reads well, and says next to nothing about any one sample."""
    return float(f"{amount:.2g}")
