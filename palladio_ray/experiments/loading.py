"""Where the data cannot say whether the samples' level is loading or biology, and the verdict hangs on it."""

from collections.abc import Callable, Sequence

import numpy as np

from palladio_ray.arrays import Floats, normalised
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.experiments.shuffling import Exchange, shuffled_features
from palladio_ray.preprocessing import scales
from palladio_ray.preprocessing.automatic import detected, some_raw
from palladio_ray.preprocessing.blocks import Block, blocks_of
from palladio_ray.preprocessing.levels import faintest, has_background, levels, logs_of, rise_alike
from palladio_ray.preprocessing.logarithms import MOST_LOG

_DRAWS, _CHANCE, _MOST_COLUMNS = 399, 0.05, 2000
_MOST_DEPTH = 0.6  # of the variance in the number of features detected, which the outcome may explain
_NEARLY_ALL = 0.94
_WITHOUT_NEGATIVES = ' and preprocess.impute = "low", and replace the negative values in the file by 0'


def check_levels(dataset: Dataset, settings: Settings, chosen: str | dict[str, str]) -> None:
    """`chosen` is what "auto" made of the transform. The outcome only decides whether to stop."""
    for block in (blocks := blocks_of(dataset.features, settings.preprocess)):
        own = chosen[block.name] if isinstance(chosen, dict) else chosen
        for doubt in (_depth, _loading) if block.transform == "auto" else ():
            if message := doubt(dataset, block, own):
                raise InputError(_for_block(message, block, blocks) if block.name else message)


def _for_block(message: str, block: Block, blocks: Sequence[Block]) -> str:
    table = ", ".join(f"{own.name} = " + ("VALUE" if own is block else '"auto"') for own in blocks)
    return f"In {block.name!r}: {message} Give each setting for that block alone, as {{ {table} }}."


def _depth(dataset: Dataset, block: Block, transform: str) -> str | None:
    """TPM cannot be thinned. What its offset leaves of the depth only tells where that is extreme."""
    if transform != "log_offset" or not scales.has_few_reads(some_raw(dataset, block)):
        return None
    found = detected(dataset, block)
    level = np.where(found, found, np.nan)
    if _explained(dataset, level) < _MOST_DEPTH or not _follows_outcome(dataset, level):
        return None
    also = f" and preprocess.log_base = {block.log_base:.4g}" if block.is_logged else ""
    return (
        "How many features a sample has detected all but tells its outcome. If some were sequenced more "
        "deeply, that cannot be evened out in TPM or FPKM, so give the counts. If it is the biology, set "
        f'preprocess.transform = "log_offset"{also}.'
    )


def _loading(dataset: Dataset, block: Block, transform: str) -> str | None:
    if block.is_logged:
        return None
    columns = block.columns[:: len(block.columns) // _MOST_COLUMNS + 1]
    values = scales.some_columns(scales.some_rows(dataset.X, columns))
    if not (doubt := _doubt(values, transform)):
        return None
    rising, remedy = doubt
    if not _follows_outcome(dataset, levels(rising(dataset.X[:, columns]))):
        return None
    return (
        "The features rise and fall together from sample to sample, and that goes with the outcome. It may "
        f"only be how much of each sample was loaded or sequenced. {remedy}"
    )


def _doubt(values: Floats, transform: str) -> tuple[Callable[[Floats], Floats], str] | None:
    """If the transform leaves a level in the values: how to get logarithms that show it, and the remedy."""
    if not values.size:
        return None
    if transform != "none" and has_background(values):
        return faintest, (
            "The faintest lie on a background, so no transform can even that out. Subtract each probe's "
            "background from the raw values, or name a column with each sample's raw total in "
            f'data.covariates. To go on regardless, set preprocess.transform = "{transform}".'
        )
    is_panel = values.shape[1] < scales.FEWEST_NORMALISED
    if transform != "none" and not (is_panel and transform == "log_offset"):
        return None
    if scales.is_bounded(values) or scales.has_mixed_units(values) or scales.are_fractions(values):
        return None
    has_negatives = np.nanmin(values) < 0
    is_logged = np.nanmax(np.abs(values)) <= MOST_LOG and (has_negatives or scales.skewness(values) < 0.5)
    logs = np.asarray if is_logged else logs_of
    if is_logged and is_panel and not scales.differ_in_abundance(values):  # centred, as any table may be
        rising = values.shape[1] >= scales.FEWEST_FEATURES and rise_alike(values, _NEARLY_ALL)
    else:
        rising = rise_alike(logs(values))
    if not rising:
        return None
    also = " and preprocess.log_base = 2" * bool(is_logged) or _WITHOUT_NEGATIVES * bool(has_negatives)
    return logs, (
        f'If the amounts are comparable as they are, set preprocess.transform = "{transform}". '
        f'To measure each feature against the rest of its sample, set it to "clr"{also}.'
    )


def _explained(dataset: Dataset, level: Floats) -> float:
    """The share of its variance that the outcome explains."""
    outcome = normalised(dataset.outcome.columns)
    return float(np.sum((outcome @ np.linalg.lstsq(outcome, normalised(level[:, None]))[0]) ** 2))


def _follows_outcome(dataset: Dataset, level: Floats) -> bool:
    """More than in the design's own shuffles, which keep what batches and covariates explain."""
    exchange, rng = Exchange(dataset, np.arange(len(level))), np.random.default_rng(0)
    drawn = [shuffled_features(dataset, level[:, None], exchange.draw(rng)) for _ in range(_DRAWS)]
    unit = normalised(np.column_stack([level, *drawn]))
    link = ((normalised(dataset.outcome.columns).T @ unit) ** 2).sum(axis=0)
    return bool(np.mean(link >= link[0] - 1e-12) <= _CHANCE)
