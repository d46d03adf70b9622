"""Samples that are copies or replicates of each other, found from the features alone.

Replicates are a few samples that are far closer to each other than to the next nearest. A class, a subtype
or a batch is not: it has many members, and so no gap among a sample's nearest neighbours.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from palladio_ray.arrays import Floats, Ints, Mask

MOST_SEARCHED = 30_000  # samples: the search compares every pair. Exact copies are found among any number.
# How much closer than the last neighbour, in robust standard deviations. Less will do in a study of
# replicates, which is one where many samples have a gap after their nearest few.
_ALONE, _AMONG_MANY, _GAP, _MANY = 5.0, 1.8, 1.5, 0.4
_LEAST_CORRELATION, _COPY = 0.35, 0.9
_RIDGE, _PARTIAL_RIDGE = 6.0, 0.2  # times the variance of a typical pattern
_STRONGEST = (1, 2, 3, 5, 7, 10, 15, 22, 30)  # how many patterns may outweigh the subjects
_SMALL, _ROUNDS, _STANDS_OUT = 150, 10, 2.2  # samples; and for `_mended`, robust standard deviations
_CLOSED = 0.7  # the share of the pairs within its sets that a view must find to count in full
_FEWEST_COLUMNS = 12
_BLOCK_CELLS = 2**22


def replicate_pairs(X: Floats, nominal: Mask, *, copies_only: bool = False) -> Ints:
    """Pairs of rows, as two columns, that link the samples of each set."""
    n, p = X.shape
    columns = np.linspace(0, p - 1, min(p, int(np.clip(1e6 / n, 500, 3000)))).astype(int)
    below, upto = rank_bounds(X[:, columns])
    varies = (below > 0).any(axis=0)
    below, upto, nominal = below[:, varies], upto[:, varies], nominal[columns[varies]]
    copies = [(own[0], other) for own in identical_rows(X) if len(own) <= n / 4 for other in own[1:]]
    pairs = np.array(copies, np.int64).reshape(-1, 2)
    # What a column counts for. The levels of a nominal feature share its one tenth.
    tenths = np.where(nominal, 1 - np.nanmax(below, axis=0), 10)
    if tenths.sum() >= 10 * _FEWEST_COLUMNS and 8 <= n <= MOST_SEARCHED:
        ranks = np.nan_to_num(below + upto - 1)
        plain = _unit_rows(ranks - ranks.mean(axis=1, keepdims=True))
        # Small products gain nothing from threads, and wait long for one whose core is busy.
        with threadpool_limits(1 if n <= _SMALL else None):
            near = _near_pairs(plain)
        # Samples that lack a large block may have too few columns left to tell by.
        near = near[~np.isnan(below[near]).any(axis=1) @ tenths >= 10 * _FEWEST_COLUMNS]
        if copies_only:
            near = near[np.einsum("ij,ij->i", *plain[near.T]) > _COPY]
        pairs = np.vstack([pairs, near])
    # In a few nominal columns, rows agree by chance. Columns are seldom independent, hence the factor 2.
    below[nominal & (below == 0)] = (
        np.nan
    )  # a level that a sample lacks says nothing more than the one it has
    surprise = [_surprise(below[pair], upto[pair], n) for pair in pairs]
    return pairs[np.array(surprise) > 2 * math.log(n * n / 2)]


def identical_rows(X: Floats) -> list[list[int]]:
    twins = [list(range(len(X)))]
    for part in (X[:, :: max(1, X.shape[1] // 256)], X):
        alike = defaultdict(list)
        for sample in (sample for twin in twins for sample in twin):
            alike[hash(part[sample].tobytes())].append(sample)
        twins = [twin for twin in alike.values() if len(twin) > 1]
    return twins


def linked(n: int, pairs: Ints) -> Ints:
    """A code from 0 for each of n rows, shared by those that a chain of pairs links."""
    root = np.arange(n)
    while (root[pairs[:, 0]] != root[pairs[:, 1]]).any():
        ends = root[pairs]
        np.minimum.at(root, ends.max(axis=1), ends.min(axis=1))
        while (root[root] != root).any():
            root = root[root]
    return np.unique(root, return_inverse=True)[1]


def rank_bounds(X: Floats) -> tuple[Floats, Floats]:
    """For each value, the shares of its column below it and up to it."""
    columns = np.ascontiguousarray(X.T)
    order = columns.argsort(axis=1)
    ordered, places = np.take_along_axis(columns, order, axis=1), np.arange(len(X), dtype=np.float32)
    starts = np.ones(columns.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(np.where(starts, places, 0), axis=1)
    last = np.where(np.roll(starts, -1, axis=1), places + 1, np.inf)[:, ::-1]
    known = np.where(np.isnan(ordered), np.nan, (~np.isnan(ordered)).sum(axis=1, keepdims=True))
    below, upto = np.empty((2, *columns.shape), np.float32)
    np.put_along_axis(below, order, first / known, axis=1)
    np.put_along_axis(upto, order, np.minimum.accumulate(last, axis=1)[:, ::-1] / known, axis=1)
    return below.T, upto.T


def _surprise(below: Floats, upto: Floats, n: int) -> float:
    """Minus the log of the chance that another sample lies between two rows' values in every column."""
    between = upto.max(axis=0) - below.min(axis=0) - 2 / n
    return float(-np.nansum(np.log(np.maximum(between, 0) + 0.5 / n)))


def _near_pairs(plain: Floats) -> Ints:
    """The pairs in which each sample is far closer to the other than to the last of its nearest few."""
    n = len(plain)
    largest = min(max(6, n // 20), n // 4, 30)  # samples of one subject
    found, most, best = [], 0.0, None
    for place, view in enumerate(_views(plain)):
        neighbours, closeness = _nearest(view, largest)
        lead = closeness - closeness[:, -1:]
        before_gap = np.logical_or.accumulate(np.diff(lead[:, ::-1], prepend=0) > _GAP, axis=1)[:, ::-1]
        if (count := len(np.unique(_mutual(neighbours, before_gap)))) >= max(_MANY * n, 8, most):
            # Beside a plain replicate, a neighbour that barely stands out is there by chance.
            pairs = _mutual(neighbours, lead > (lead[:, :1] / 2.5).clip(_AMONG_MANY, 2 * _AMONG_MANY))
            # Replicates are all like each other. Samples that are each like the next form a chain.
            sizes = np.bincount(linked(n, pairs))
            merit = count * min(2 * len(pairs) / max(int(sizes @ (sizes - 1)), 1) / _CLOSED, 1)
            if sizes.max() <= n / 3 and merit > most:
                most, best = merit, pairs
        if most == n:
            break
        if place > 1:  # the later views are too many to trust a lone pair in one of them
            continue
        # A small subtype is no closer than the large ones, to which most samples' last neighbours belong.
        correlation = np.column_stack([np.einsum("ij,ij->i", plain, plain[own]) for own in neighbours.T])
        usual = np.median(correlation[:, -1])
        close = correlation > usual + (1 - usual) * _LEAST_CORRELATION
        found.append(_mutual(neighbours, (lead > _ALONE) & before_gap & close))
    return np.vstack(found) if best is None else best


def _mutual(neighbours: Ints, chosen: Mask) -> Ints:
    n, rows, others = len(chosen), chosen.nonzero()[0], neighbours[chosen]
    both = np.isin(rows * n + others, others * n + rows) & (rows < others)
    return np.column_stack([rows, others])[both]


def _unit_rows(values: Floats) -> Floats:
    unit: Floats = values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    return unit


def _views(unit: Floats) -> Iterator[Floats]:
    """Rows whose products are correlations that discount the patterns which many samples share.

    With C the samples' correlations, all scale H = C / (C + ridge). The first is H as correlations, in which
    large sets stand out. The second is the partial correlations, which see through many patterns at once.
    The rest are the first without its strongest patterns, in which replicates may differ as others do.
    """
    n, m = unit.shape
    products = unit @ unit.T if n < m else unit.T @ unit
    variances, axes = np.linalg.eigh(products)
    variances = variances.clip(0)
    scores = axes * np.sqrt(variances) if n < m else unit @ axes
    typical = max(np.median(variances), variances.mean() / 10, 1e-9)
    yield _unit_rows(scores / np.sqrt(variances + _RIDGE * typical))
    if n < m:
        partial = scores / np.sqrt(variances + _PARTIAL_RIDGE * typical)
        yield partial / np.sqrt(1 - (partial**2).sum(axis=1, keepdims=True))
        for count in (own for own in _STRONGEST if own <= n / 4):
            weights = variances / (variances + _RIDGE * typical)
            weights[-count:] = weights[:-count].mean()
            yield _unit_rows(axes * np.sqrt(weights))
        for count in range(4, min(n // 3, 24) + 1, 2) if n <= _SMALL else ():
            yield _mended(products, axes[:, -count:])


def _mended(products: Floats, patterns: Floats) -> Floats:
    """Rows whose products are the samples' correlations apart from some patterns.

    Projecting K patterns out of n samples turns what is left, B, into P B P, which smears each set over
    all samples by about sqrt(K) / n a member. So the entries of B that stand out are estimated in turn,
    and their smear is taken off. No entry's estimate depends on whether it was itself among them.
    """
    away = np.eye(len(products), dtype=products.dtype) - patterns @ patterns.T
    kept, sets = np.outer(away.diagonal(), away.diagonal()).clip(0.1), np.zeros_like(products)
    for _ in range(_ROUNDS):
        left = sets + away @ (products - sets) @ away / kept
        scale = np.sqrt(left.diagonal().clip(1e-6))
        alike = left / np.outer(scale, scale)
        low, middle = np.sort(alike, axis=None)[[alike.size * 4 // 25, alike.size // 2]]
        sets += 0.6 * (np.where(alike > middle + _STANDS_OUT * (middle - low), left, 0) - sets)
    variances, axes = np.linalg.eigh(alike)
    rows: Floats = axes * np.sqrt(variances - variances[0])  # which changes the diagonal alone
    return rows


def _nearest(unit: Floats, count: int) -> tuple[Ints, Floats]:
    """Each row's nearest others in order, and Fisher's z of each, in robust standard deviations."""
    n, neighbours, closeness = len(unit), [], []
    for rows in np.array_split(np.arange(n), n * n // _BLOCK_CELLS + 1):
        products = unit[rows] @ unit.T
        some = _fisher(products[:, :: n // 500 + 1])
        spread = 1.48 * np.median(np.abs(some - np.median(some, axis=1, keepdims=True)), axis=1)
        products[np.arange(len(rows)), rows] = -1
        top = products.argpartition(-count, axis=1)[:, -count:]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(products, top, axis=1), axis=1), axis=1)
        neighbours.append(top)
        spread = np.maximum(spread, max(np.median(spread), 1e-3))
        closeness.append(_fisher(np.take_along_axis(products, top, axis=1)) / spread[:, None])
    return np.vstack(neighbours), np.vstack(closeness)


def _fisher(correlations: Floats) -> Floats:
    z: Floats = np.arctanh(correlations.clip(-0.9999, 0.9999))
    return z
