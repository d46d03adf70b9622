"""Distances between samples, and the walk over them that DB-SCV, DOB-SCV and MS-SCV share.

A squared distance is the sum over columns of min((a - b)^2, cap), and NaN gives the cap. With numbers scaled
to [0, 1], levels as whole numbers and caps of 1, that one formula is all three cases of HEOM.
"""

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.compiled import kernel

# Samples scanned at a time, and columns compared at a time: either way the work stays in the nearest caches.
_TILE = 256
# Distances are compared to 32 of their 52 bits, so that rounding does not decide between equal ones.
_DROPPED_BITS = 20
_NO_KEY = 2**62
# Sums may be reordered and fused, but NaN must keep its meaning.
_VECTORISED = {"reassoc", "contract", "nsz"}


@kernel(inline="always")
def _term(a: float, b: float, cap: float) -> float:
    square = (a - b) * (a - b)
    return square if square < cap else cap


@kernel()
def scale_into(out: Floats, values: Floats, rows: Ints, start: int, ranged: Mask) -> None:
    """Copy `rows`, from column `start` on, scaling the `ranged` columns by their range in those rows."""
    width = len(ranged)
    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for row in rows:
        line = values[row, start : start + width]
        for j in range(width):
            low[j] = line[j] if line[j] < low[j] else low[j]
            high[j] = line[j] if line[j] > high[j] else high[j]
    span = np.where(ranged & (high > low), high - low, 1.0)
    low = np.where(ranged, low, 0.0)
    for i, row in enumerate(rows):
        line, scaled = values[row, start : start + width], out[i]
        for j in range(width):
            scaled[j] = (line[j] - low[j]) / span[j]


@kernel(fastmath=_VECTORISED)
def _add_pairs(squares: Floats, points: Floats, caps: Floats, labels: Ints) -> None:
    for a in range(len(points)):
        for b in range(a):
            if labels[a] == labels[b]:
                total = 0.0
                for j in range(len(caps)):
                    total += _term(points[a, j], points[b, j], caps[j])
                squares[a, b] += total


@kernel()
def pairwise(values: Floats, rows: Ints, ranged: Mask, caps: Floats, labels: Ints) -> Floats:
    """Squared distances between `rows` that have the same label, else 0. No other row is read."""
    squares = np.zeros((len(rows), len(rows)))
    points = np.empty((len(rows), _TILE))
    for start in range(0, len(caps), _TILE):
        scale_into(points, values, rows, start, ranged[start : start + _TILE])
        _add_pairs(squares, points, caps[start : start + _TILE], labels)
    return squares + squares.T


@kernel()
def _tiled(points: Floats, members: Ints) -> Floats:
    """The members' values as [tile, column, sample], so that a scan reads memory in order."""
    tiles = np.zeros((len(members) // _TILE + 1, points.shape[1], _TILE))
    for i, member in enumerate(members):
        for j in range(points.shape[1]):
            tiles[i // _TILE, j, i % _TILE] = points[member, j]
    return tiles


@kernel(fastmath=_VECTORISED)
def _scan(squares: Floats, tile: Floats, point: Floats, caps: Floats) -> None:
    squares[:] = 0.0
    for j in range(len(caps)):
        value, cap = point[j], caps[j]
        for i in range(len(squares)):
            squares[i] += _term(tile[j, i], value, cap)


@kernel(inline="always")
def _key(bits: int, sign: int) -> int:
    """A rounded distance that orders as an integer, as the bits of floats that are not negative do."""
    return sign * ((bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS)


@kernel()
def _keep_best(keys: Ints, best: Ints, bits: Ints, candidates: Ints, sign: int) -> None:
    """Merge candidates into `best`, which is sorted by key and then by number."""
    least = _NO_KEY
    for i in range(len(candidates)):
        least = min(least, _key(bits[i], sign))
    if least > keys[-1]:
        return
    for i, candidate in enumerate(candidates):
        key, at = _key(bits[i], sign), len(best)
        while at > 0 and (key < keys[at - 1] or (key == keys[at - 1] and candidate < best[at - 1])):
            at -= 1
            if at + 1 < len(best):
                keys[at + 1], best[at + 1] = keys[at], best[at]
        if at < len(best):
            keys[at], best[at] = key, candidate


@kernel()
def _remove(member: int, waiting: Ints, slots: Ints, tiles: Floats) -> Ints:
    """The members still waiting, once the last of them has filled this one's slot."""
    slot, last = slots[member], len(waiting) - 1
    waiting[slot] = waiting[last]
    slots[waiting[last]], slots[member] = slot, -1
    for j in range(tiles.shape[1]):
        tiles[slot // _TILE, j, slot % _TILE] = tiles[last // _TILE, j, last % _TILE]
    return waiting[:last]


@kernel()
def walk(source: Floats, caps: Floats, members: Ints, neighbours: int, restart: bool, sign: int) -> Ints:
    """The members in the order of a walk from the first, which takes some unvisited neighbours at each step.

    It goes on from the last of these or, with `restart`, from the first member not yet visited. `sign` is 1
    for the nearest and -1 for the farthest; of equal ones the earlier member is taken. `source` holds points,
    or, if there are no `caps`, their squared distances. Memory beyond it is one copy of the members' points.
    """
    n = len(members)
    tiles = _tiled(source[:, : len(caps)], members)
    waiting, slots, order = np.arange(n), np.arange(n), np.empty(n, np.int64)
    squares, keys = np.empty(_TILE), np.empty(neighbours, np.int64)
    bits = squares.view(np.int64)
    first = 0
    while len(waiting):
        if restart or len(waiting) == n:
            while slots[first] < 0:
                first += 1
            order[n - len(waiting)] = first
            waiting = _remove(first, waiting, slots, tiles)
        done = n - len(waiting)
        here, best = source[members[order[done - 1]]], order[done : done + neighbours]
        keys[:] = _NO_KEY
        for start in range(0, len(waiting), _TILE):
            candidates = waiting[start : start + _TILE]
            if len(caps):
                _scan(squares[: len(candidates)], tiles[start // _TILE], here, caps)
            else:
                for i, candidate in enumerate(candidates):
                    squares[i] = here[members[candidate]]
            _keep_best(keys[: len(best)], best, bits, candidates, sign)
        for member in best:
            waiting = _remove(member, waiting, slots, tiles)
    return members[order]
