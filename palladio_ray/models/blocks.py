"""A built-in model on blocks of unequal size, so that a large one does not drown a small one.

The best of p useless features beats most useful ones of a small block, and the more so as log p grows. So a
block's penalty is multiplied by (log p / log p of the smallest) ** power. No one power suits every study: 0
is best when the signal lies in the large block. The inner cross-validation chooses it, as it does the
penalty factors of the IPF-LASSO (Boulesteix et al. 2017).
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.models.base import Fit, Model
from palladio_ray.models.linear import LinearFit
from palladio_ray.training import Training

POWERS = (0.0, 0.75, 1.5)
SMALL = 10  # smaller blocks count as this size
LEAST_RATIO = 1.25  # of log p; blocks that are more alike, as 200 and 700 features are, get one penalty


def size_factors(sizes: Iterable[int]) -> list[Floats]:
    """For each power that is worth trying, each block's factor. An absent block has size 0."""
    counts = np.array(list(sizes))
    logs = np.log(np.maximum(counts, SMALL))
    ratios = np.maximum(logs / logs[counts > 0].min(initial=np.inf), 1)
    return [ratios**power for power in (POWERS if ratios.max(initial=1) >= LEAST_RATIO else POWERS[:1])]


def fit_blocks(model: Model, training: Training) -> Fit:
    """The fit whose inner search scored best; among equals, that of the most even penalties."""
    columns = training.columns
    candidates = size_factors(np.bincount(columns.block[columns.features]))
    if len(candidates) == 1:
        return model.fit(training)
    fits = [model.fit(replace(training, penalty=np.append(own, 1)[columns.block])) for own in candidates]
    metric = training.outcome.metrics.get(fits[0].search.scoring)
    scores = np.array([fit.search.scores[fit.search.chosen] for fit in fits])
    best = int(np.fmin(-scores if metric and metric.larger_is_better else scores, np.inf).argmin())
    fit = fits[best]
    assert isinstance(fit, LinearFit)
    grid = fit.search.grid | {"size_power": np.full(len(fit.search.scores), POWERS[best])}
    return replace(fit, search=replace(fit.search, grid=grid))
