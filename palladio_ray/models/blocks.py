"""A built-in model on blocks of unequal size, so that a large one does not drown a small one.

The best of p useless features beats most useful ones of a small block, and the more so as log p grows. A
penalty in proportion to log p undoes that, but costs much when the signal lies in the large block. So the
inner cross-validation chooses between that and even penalties, as in the IPF-LASSO (Boulesteix et al. 2017).
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.models.base import Fit, Model
from palladio_ray.models.linear import LinearFit
from palladio_ray.training import Training

SMALL = 10  # smaller blocks count as this size
LEAST_RATIO = 1.25  # blocks as alike as those of 200 and 700 features are not worth a second search


def size_factors(sizes: Iterable[int]) -> Floats | None:
    """Each block's log p over the smallest's; None if they hardly differ. An absent block has size 0."""
    counts = np.array(list(sizes))
    logs = np.log(np.maximum(counts, SMALL))
    factors: Floats = logs / logs[counts > 0].min(initial=np.inf)
    return factors if factors.max(initial=1) >= LEAST_RATIO else None


def fit_blocks(model: Model, training: Training) -> Fit:
    """The fit whose inner search scored better; in a tie, that with even penalties."""
    columns = training.columns
    if (factors := size_factors(np.bincount(columns.block[columns.features]))) is None:
        return model.fit(training)
    fits = model.fit(training), model.fit(replace(training, penalty=np.append(factors, 1)[columns.block]))
    even, uneven = (fit.search.scores[fit.search.chosen] for fit in fits)
    metric = training.outcome.metrics.get(fits[0].search.scoring)
    by_size = bool(uneven > even if metric and metric.larger_is_better else uneven < even)
    fit = fits[by_size]
    assert isinstance(fit, LinearFit)
    grid = fit.search.grid | {"penalty_by_size": [by_size] * len(fit.search.scores)}
    return replace(fit, search=replace(fit.search, grid=grid))
