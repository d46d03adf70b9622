"""New samples that lack a block.

Filling a whole block with medians would leave the others with weights that were learned beside it, and pull
every prediction toward the middle. So such a sample gets the final model of the blocks that it has.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palladio_ray.arrays import Ints, Mask
from palladio_ray.data import Cohort
from palladio_ray.dataset import Dataset
from palladio_ray.errors import examples
from palladio_ray.models.linear import Linear
from palladio_ray.wording import count, listing


@dataclass(frozen=True)
class Part:
    """The `rows` of a cohort that one model predicts: the final one, fitted `without` any of these blocks."""

    rows: Ints
    cohort: Cohort
    without: tuple[str, ...]


def parts_of(cohort: Cohort, study: Dataset, final: Linear | None, *, panel: bool) -> list[Part]:
    """The final model serves a sample that has all the blocks that it uses, and one that has none.

    A `panel` also serves a cohort that has only some features of a block, as another would need others.
    """
    whole = [Part(np.arange(len(cohort.samples)), cohort, ())]
    if not cohort.lacking:
        return whole
    names, features = np.array(list(study.features.blocks)), study.features
    lacks = ~_measured(cohort, study)
    used = np.isin(range(len(names)), study.columns.block[final.columns if final else slice(None)])
    # What a whole block's absence means is told here, and not feature by feature.
    absent = {
        features.names[feature] for feature in np.flatnonzero(np.take(lacks.all(axis=0), features.block))
    }
    if panel and set(cohort.missing).intersection(features.names) - absent:
        return whole
    cohort = replace(cohort, missing=tuple(name for name in cohort.missing if name not in absent))
    lacks[lacks.all(axis=1) | ~(lacks & used).any(axis=1)] = False
    parts = []
    for pattern in np.unique(lacks, axis=0):
        rows = np.flatnonzero((lacks == pattern).all(axis=1))
        samples, strata = (tuple(each[row] for row in rows) for each in (cohort.samples, cohort.strata))
        own = replace(cohort, X=cohort.X[rows], samples=samples, strata=strata)
        parts.append(Part(rows, own, tuple(names[pattern].tolist())))
    return parts


def blanked(dataset: Dataset, blocks: Collection[str]) -> Dataset:
    """As if those blocks had never been measured. Their columns stay, so that any estimator still fits.

    It writes to the matrix.
    """
    for block in blocks:
        dataset.X[:, dataset.features.block_columns[block]] = np.nan
    return dataset


def gathered(parts: Sequence[Part], arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """From an array for each part, with a row for each of its samples, to one in the cohort's order."""
    return np.concatenate(arrays)[np.argsort(np.concatenate([part.rows for part in parts]))]


def blocks_had(cohort: Cohort, study: Dataset) -> list[str]:
    names = np.array(list(study.features.blocks))
    return [", ".join(names[has]) for has in _measured(cohort, study)]


def block_notes(cohort: Cohort, study: Dataset, parts: Sequence[Part]) -> Iterator[str]:
    def who(samples: Sequence[str]) -> str:
        whole = len(samples) == len(cohort.samples)
        return "the whole cohort" if whole else f"{count(len(samples), 'sample')} ({examples(samples, 3)})"

    for block, samples in cohort.lacking.items():
        yield f"The block {block!r} is missing for {who(samples)}."
    for part in parts:
        if part.without:
            yield (
                f"For {who(part.cohort.samples)}, the final model was fitted again on the training samples, "
                f"with {listing([own for own in study.features.blocks if own not in part.without])} only. "
                "The session's score is that of all blocks, and may not hold here."
            )


def _measured(cohort: Cohort, study: Dataset) -> Mask:
    return replace(study, samples=cohort.samples, lacking=cohort.lacking).measured
