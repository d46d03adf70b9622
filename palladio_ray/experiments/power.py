"""What a design cannot show, said before it is run. `check` asks too, so no model is built here."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import determines, normalised
from palladio_ray.config.data import GIVEN
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.shuffling import Exchange

MOST_KEPT = 2 / 3
CONFOUNDED = 1 / 3  # the share of the outcome's variance that the strata explain, beyond chance
LINKED = 2.8  # standard errors, which chance passes once in 200 times


def design_warnings(experiments: Bench) -> list[str]:
    dataset, significance = experiments.dataset, experiments.settings.significance
    found = [*experiments.design.warnings, *_telling_gaps(dataset)]
    rows = np.arange(len(dataset.y))
    if significance.relabellings:
        if too_few(significance.relabellings, significance.level):
            found.append(
                f"With {significance.relabellings} relabellings no p-value can reach {significance.level:g}. "
                f"Set significance.relabellings to {math.ceil(1 / significance.level - 1 - 1e-9)} or more."
            )
        if cause := blindness(dataset, significance.level):
            _refuse_idle_strata(experiments)
            return [*found, f"This design has little power: {cause}. {_remedy(dataset, significance.level)}"]
    if significance.decoys and (kept := Exchange(dataset, rows).kept(dataset.outcome.columns)) > MOST_KEPT:
        found.append(
            f"Decoys keep {kept:.0%} of the features' link with the outcome, so few features can be "
            f"confirmed. {_remedy(dataset, significance.level)}"
        )
    return found


def too_few(relabellings: int, level: float) -> bool:
    """Whether even the smallest p-value that they can give is above the level."""
    return 1 / (1 + relabellings) > level


def confounded(dataset: Dataset, level: float) -> bool:
    """Whether it is the strata that make the test blind, because they go with the outcome."""
    if dataset.strata is None or not _blinded_by_strata(dataset, level):
        return False
    n, count = len(dataset.y), int(dataset.strata.max()) + 1
    rows_alone = replace(dataset, groups=None, lacking={}, shallow={})
    explained = Exchange(rows_alone, np.arange(n), dataset.y).kept(dataset.outcome.columns)
    if (groups := dataset.groups) is not None and determines(groups, dataset.y):
        # A subject that spans batches has one outcome, and it is its shares of them that may tell it.
        first, shares = np.unique(groups, return_index=True)[1], np.zeros((groups.max() + 1, count))
        np.add.at(shares, (groups, dataset.strata), 1 / np.bincount(groups)[groups])
        if shares.max(axis=1).min() < 1 - 1e-9:
            outcome, n = normalised(dataset.outcome.columns[first]), len(first)
            explained = float(((shares @ np.linalg.lstsq(shares, outcome)[0]) ** 2).sum(axis=0).mean())
    return count < n and 1 - (1 - explained) * (n - 1) / (n - count) > CONFOUNDED


def _blinded_by_strata(dataset: Dataset, level: float) -> bool:
    return bool(blindness(dataset, level)) and not blindness(replace(dataset, strata=None), level)


def _refuse_idle_strata(experiments: Bench) -> None:
    """Inferred strata that are too small to shuffle in would hide any signal, for no good reason."""
    dataset, settings = experiments.dataset, experiments.settings
    level = settings.significance.level
    inferred = "data.strata" in dataset.decided and settings.data.strata != GIVEN
    if inferred and _blinded_by_strata(dataset, level) and not confounded(dataset, level):
        raise InputError(
            f"The batches ({settings.data.strata}) divide the study into {len(dataset.strata_names):,} "
            "parts, within which too little can be shuffled to test it. Name a coarser column in "
            'data.strata, or set it to "none" if the samples were put in batches at random.'
        )


def _telling_gaps(dataset: Dataset) -> Iterator[str]:
    gaps = {
        f"has the block {block!r}": measured
        for block, measured in zip(dataset.features.blocks, dataset.measured.T, strict=True)
    }
    if dataset.shallow:
        gaps["is too shallow"] = np.isin(dataset.samples, list(dataset.shallow))
    for wording, marked in gaps.items():
        link = np.abs(normalised(marked[:, None] * 1.0).T @ normalised(dataset.outcome.columns)).max()
        if link * math.sqrt(len(marked)) > LINKED:
            yield (
                f"Whether a sample {wording} goes with the outcome (correlation {link:.2f}), "
                "and that alone can raise the score. The p-value and q-values allow for it: read the score "
                "against the relabelled one."
            )


def blindness(dataset: Dataset, level: float) -> str | None:
    """Why the relabelled studies would be too like the real one."""
    rows, y = np.arange(len(dataset.y)), dataset.y
    if dataset.covariates.names:
        exchange = Exchange(dataset, rows)
        log_count = exchange.log_arrangements(rows)
    else:
        exchange = Exchange(dataset, rows, y)
        # Swapping the names of two classes gives the same study again.
        mirrored = (mirror := dataset.outcome.mirrored) is not None and exchange.can_draw(y, mirror)
        log_count = exchange.log_arrangements(y) - math.log(2) * mirrored
    if log_count < -math.log(level) - 1e-9:
        count = round(math.exp(log_count))
        return f"it has too few distinct relabellings ({count}) for a p-value of {level:g}"
    if (kept := exchange.kept(dataset.outcome.columns)) > MOST_KEPT:
        return f"a relabelling keeps {kept:.0%} of the features' link with the outcome"
    return None


def _remedy(dataset: Dataset, level: float) -> str:
    groups, strata, y = dataset.groups, dataset.strata, dataset.y
    if (lacking := np.isnan(dataset.X[:, dataset.columns.covariates]).any(axis=1)).any():
        return (
            f"{lacking.sum():,} samples lack a covariate, and they and their groups are never shuffled. "
            "Fill in those values, or remove the covariate."
        )
    if dataset.lacking and not blindness(replace(dataset, lacking={}), level):
        return (
            "Shuffles stay among samples that have the same blocks. Leave out a block that few samples of "
            f"some outcome have ({examples(dataset.lacking)})."
        )
    if dataset.shallow and not blindness(replace(dataset, shallow={}), level):
        return (
            "Shuffles stay among samples of like depth, and the outcome goes with being too shallow "
            f"({examples(dataset.shallow)}). Measure those again, or lower preprocess.depth to theirs."
        )
    if confounded(dataset, level):
        return (
            "The outcome goes with the batch or site (data.strata), so only samples of different outcomes "
            'measured together can tell the two apart. If that column is no batch, set data.strata = "none".'
        )
    if strata is not None:
        return "Shuffles stay within data.strata, so more strata that hold different outcomes are needed."
    if groups is not None and not determines(groups, y):
        if dataset.ordered_visits:
            return 'Set significance.visits = "shuffled", which also shuffles within each group.'
        return (
            "More groups are needed. If a group's samples are independent of each other, as a site's "
            "patients are, set data.strata to the same column as data.groups."
        )
    return f"More {'samples' if groups is None else 'groups'} are needed."
