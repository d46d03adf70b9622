"""Each block's size, its score alone, and its share of the findings."""

from collections.abc import Iterable

import numpy as np

from palladio_ray.arrays import Mask
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.kinds.alone import STRIDE
from palladio_ray.experiments.results import StoredResults
from palladio_ray.store.summary import BlockSummary


def block_summaries(
    results: Iterable[StoredResults], study: Dataset, metric: str, confirmed: Mask | None
) -> tuple[list[BlockSummary], list[str]]:
    """A row for each block; and a warning for each on which the model failed."""
    names = list(study.features.blocks)
    totals, counts, failures = np.zeros(len(names)), np.zeros(len(names)), {}
    for stored in results:
        for row in stored[stored.failed].rows.select(["number", "warning"]).to_pylist():
            failures[names[row["number"] // STRIDE]] = row["warning"]
        if len(scored := stored[~stored.failed]):
            scores = scored.metrics[metric]
            totals += np.bincount(scored.numbers // STRIDE, np.nan_to_num(scores), len(names))
            counts += np.bincount(scored.numbers // STRIDE, ~np.isnan(scores), len(names))
    rows = [
        BlockSummary(
            block=name,
            n_features=study.features.blocks[name],
            n_samples=int(study.measured[:, place].sum()),
            score_alone=float(totals[place] / counts[place])
            if counts[place] and name not in failures
            else None,
            n_confirmed=None if confirmed is None else int(confirmed[study.features.block == place].sum()),
        )
        for place, name in enumerate(names)
    ]
    return rows, [
        f"The block {name!r} has no score alone, as the model fails on it: {why}"
        for name, why in failures.items()
    ]
