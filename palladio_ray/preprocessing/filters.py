"""Which features a fit keeps, before its model sees any."""

from collections.abc import Callable

import numpy as np

from palladio_ray.arrays import Floats, Mask, shares
from palladio_ray.outcomes import Outcome


def merits(
    rule: str, outcome: Outcome, inside: Mask, moments: Callable[[Floats], tuple[Floats, Floats]]
) -> Floats:
    """By fit and column: the standard deviation, or the share of the variance that the outcome explains.

    That share is the squared correlation, and ranks columns as ANOVA's F does. Rows count equally here.
    `moments` gives the columns' means and standard deviations under some weights.
    """
    equal = shares(inside)
    centre, spread = moments(equal)
    if rule == "variance":
        return spread
    explained = np.zeros_like(centre)
    for share, weights in outcome.contrasts(equal):
        moved = moments(weights)[0] - centre
        moved = np.divide(moved, spread, out=np.zeros_like(moved), where=(spread > 0) & (share > 0)[:, None])
        explained += share[:, None] * moved**2
    return explained


def largest(merit: Floats, keep: int) -> Mask:
    """The `keep` largest; among equals, the first."""
    bar = np.partition(merit, -keep)[-keep]
    best: Mask = merit > bar
    best[np.flatnonzero(merit == bar)[: keep - best.sum()]] = True
    return best
