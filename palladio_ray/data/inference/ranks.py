"""Tables of taxa that hold every rank, as MetaPhlAn's do, and so count each read once at each."""

import re

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.data.tables.samples import Samples

_RANKS = {"p": "phyla", "c": "classes", "o": "orders", "f": "families", "g": "genera", "s": "species"}
_UNPLACED = ("unclassified", "UNCLASSIFIED", "UNKNOWN")
_LINEAGE = re.compile(r"(.+)[|;] ?([a-z])__[^|;]*")


def other_ranks(data: Samples, chosen: Mask) -> tuple[Ints, str]:
    """Of the chosen taxa, those that are not of the lowest rank down to species; and that rank."""
    taxa = {
        name: position
        for position, name in enumerate(data.table.names)
        if (name[1:3] == "__" or name in _UNPLACED) and chosen[position]
    }
    lineages = {name: _LINEAGE.fullmatch(name) for name in taxa}
    pairs = [(taxa[own[1]], taxa[name]) for name, own in lineages.items() if own and own[1] in taxa]
    present = {own[2] for own in lineages.values() if own}
    ranks = [rank for rank in _RANKS if rank in present]
    if pairs and ranks:
        above, below = (data.table.values[np.ix_(data.rows, own)] for own in zip(*pairs[:1000], strict=True))
        # Elsewhere a higher taxon holds only the reads that could not be placed lower.
        if not (1.001 * above + 1e-4 < below).any():
            others = [taxa[name] for name, own in lineages.items() if not own or own[2] != ranks[-1]]
            return np.array(others), _RANKS[ranks[-1]]
    return np.arange(0), ""
