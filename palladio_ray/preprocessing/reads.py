"""How many reads a sample has, also where its counts were turned into proportions."""

from collections.abc import Iterable, Sequence

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.errors import examples
from palladio_ray.wording import count

MOST_READS = 2.0**53  # beyond which a float is no count
_RAREST = 5  # a sample's rarest feature has at most this many reads
_TRIED = 30  # multiples of a read; rounding in a file blurs the larger ones
_TOLERANCE = 0.05


def one_read(values: Floats) -> float | None:
    """The amount of which a sample's small values are whole multiples, if there is one."""
    smallest = np.min(values, initial=np.inf, where=values > 0)
    if smallest == np.inf:
        return None
    ratios = np.unique(values[(values > 0) & (values < _TRIED * smallest)]) / smallest
    for reads in range(1, _RAREST + 1) if len(ratios) > 2 else ():
        multiples = ratios * reads
        if (np.abs(multiples - multiples.round()) < _TOLERANCE).all():
            return float(smallest / reads)
    return None


def as_reads(values: Floats) -> Floats:
    """Proportions and counts per million as the counts that they were made from; counts as they are."""
    unit = None if (values == values.round()).all() else one_read(values)
    return values if unit is None else (values / unit).round()


def totals(samples: Iterable[Floats]) -> Floats:
    return np.array([as_reads(np.nan_to_num(sample)).sum() for sample in samples])


def shallow_notes(reads: Floats, depth: float, samples: Sequence[str]) -> list[str]:
    shallow = [samples[row] for row in np.flatnonzero((reads > 0) & (reads < depth / 4)).tolist()]
    note = (
        f"{count(len(shallow), 'sample has', 'samples have')} under a quarter of the {depth:,.0f} reads that "
        f"samples are thinned to: {examples(shallow)}. Their rare features read as zero."
    )
    return [note] * bool(shallow)
