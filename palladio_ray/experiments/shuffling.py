"""Shuffles that break the link between features and outcome, and keep everything else about the study."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, Values, centred, determines, normalised
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.pool import Pool
from palladio_ray.experiments.visits import Visits

BLOCK = 4096  # columns at a time
# Where too few groups share a size, features are traded among at least this many, of the nearest sizes.
FEWEST_TRADING = 8


class Exchange:
    """Which of some rows may trade `labels`, or else their features, when there is no signal.

    Rows move in units: a group as a whole, or a row alone where there are no groups or each stratum lies
    within one. Units trade only with units of the same size and strata. If each group has one outcome, sizes
    need not match: a unit takes as many of another's rows as it needs, going round again if they run out.
    Its shares of the strata still must, as cases may have most of their samples in one batch.

    Where outcomes differ within a group, its `Visits` take the place of its rows, and are also shuffled among
    themselves. So pairs are tested, and the order of the rows decides nothing.

    Having the same blocks counts as a stratum, since who was measured may follow the outcome. So does lying
    equally far below the depth that samples are thinned to.

    A unit that lacks a covariate keeps its features. They stand in for the missing value, and a shuffle that
    took this from them would make them seem to add to the covariates.
    """

    def __init__(self, dataset: Dataset, rows: Ints, labels: Values | None = None) -> None:
        self._identity = np.arange(len(rows))
        self._visits: Visits | None = None
        free = np.ones(len(rows), dtype=bool) if labels is not None else _complete(dataset)[rows]
        if dataset.groups is None and dataset.strata is None and dataset.patterns is None:
            self._pools = [Pool(self._identity[free], np.ones(np.count_nonzero(free), np.int64))]
            return
        strata = np.zeros_like(rows) if dataset.strata is None else dataset.strata[rows]
        unit = self._identity if dataset.groups is None else dataset.groups[rows]
        if dataset.strata is not None and determines(strata, unit):
            unit = self._identity
        if dataset.patterns is not None:
            strata = strata * len(dataset.y) + dataset.patterns[rows]
        if labels is None:
            any_size = determines(unit, dataset.y[rows]) and determines(unit, strata)
        else:
            any_size = determines(unit, labels)
        sizes = np.ones_like(rows)
        if not (dataset.ordered_visits or determines(unit, dataset.y[rows])):
            free = ~np.isin(unit, unit[~free])
            self._visits = visits = Visits(unit, np.where(free, strata, -1 - self._identity), dataset.y[rows])
            unit, strata, free = (own[visits.first_rows] for own in (unit, strata, free))
            self._identity, sizes = np.arange(len(unit)), visits.sizes
        order = np.lexsort((strata, unit))
        starts = np.flatnonzero(np.diff(unit[order], prepend=-1))
        lengths = np.diff(starts, append=len(order))
        movable = np.flatnonzero(np.logical_and.reduceat(free[order], starts))
        # Sessions of format 1, which keep visits in order, asked only which strata a unit has.
        pools = _alike(movable, strata[order], starts, any_size, by_shares=not dataset.ordered_visits)
        if labels is None:
            weights = np.add.reduceat(sizes[order], starts)
            pools = [part for pool in pools for part in _of_near_sizes(pool, weights)]
        self._pools = [Pool.of(order, starts[pool], lengths[pool]) for pool in pools]

    def draw(self, rng: np.random.Generator) -> Ints:
        """For each row, the position of the row whose value it takes."""
        source = self._identity.copy()
        for pool in self._pools:
            source[pool.members] = pool.draw(rng)
        return self._visits.draw(source, rng) if self._visits else source

    def log_arrangements(self, values: Values) -> float:
        """The logarithm of the number of distinct ways in which `values` can be drawn."""
        within = self._visits.log_arrangements(values) if self._visits else 0.0
        return within + sum(
            math.lgamma(alike.total() + 1) - sum(math.lgamma(count + 1) for count in alike.values())
            for alike in self._tallies(values)
        )

    def can_draw(self, values: Values, wanted: Values) -> bool:
        """Whether some draw turns the labels `values` into `wanted`."""
        return self._tallies(values) == self._tallies(wanted)

    def kept(self, outcome: Floats) -> float:
        """The mean correlation of the outcome's columns with a draw of them: 0 if all rows trade freely."""
        unit = normalised(outcome)
        expected = self._visits.expected(unit) if self._visits else unit.copy()
        for pool in self._pools:
            expected[pool.members] = pool.expected(expected)
        return float(
            (unit * (self._visits.by_row(expected) if self._visits else expected)).sum(axis=0).mean()
        )

    def _tallies(self, values: Values) -> list[Counter[bytes]]:
        values = self._visits.in_order(values) if self._visits else values
        return [Counter(unit.tobytes() for unit in values[pool.heads]) for pool in self._pools]


def _alike(units: Ints, strata: Ints, starts: Ints, any_size: bool, *, by_shares: bool) -> list[Ints]:
    """The `units` by their strata, which ascend from each one's start. To `any_size`, AAB is AAAABB."""
    counts = np.ones(len(strata), dtype=bool)
    if any_size:
        firsts = np.union1d(starts, np.flatnonzero(np.diff(strata)) + 1)
        repeats, own = np.diff(firsts, append=len(strata)), np.searchsorted(firsts, starts)
        common = np.gcd.reduceat(repeats, own).repeat(np.diff(own, append=len(firsts)))
        place = np.arange(len(strata)) - firsts.repeat(repeats)
        counts = place < ((repeats // common).repeat(repeats) if by_shares else 1)
    text = strata[counts].tobytes()
    edges = [*((counts.cumsum()[starts] - 1) * strata.itemsize).tolist(), len(text)]
    alike = defaultdict(list)
    for unit in units.tolist():
        alike[text[edges[unit] : edges[unit + 1]]].append(unit)
    return [np.array(pool) for pool in alike.values()]


def _of_near_sizes(units: Ints, sizes: Ints) -> Iterator[Ints]:
    """Repeated rows make a group's mean noisier than a real one, so sizes are mixed no more than needed."""
    units, start = units[np.argsort(sizes[units], kind="stable")], 0
    for stop in (np.flatnonzero(np.diff(sizes[units])) + 1).tolist():
        if min(stop - start, len(units) - stop) >= FEWEST_TRADING:
            yield units[start:stop]
            start = stop
    yield units[start:]


def _complete(dataset: Dataset) -> Mask:
    """Which rows have every covariate."""
    return np.asarray(~np.isnan(dataset.X[:, dataset.columns.covariates]).any(axis=1))


def shuffled_features(dataset: Dataset, features: Floats, source: Ints) -> Floats:
    """Feature columns with their rows drawn from `source`, but for the part that the covariates explain.

    Real residuals are orthogonal to the covariates, and shuffled ones are made so again, at their old length.
    Otherwise k covariate columns would absorb k / n of each, and real noise would outdo its shuffled copy.
    """
    shuffled, rows = features[source], np.flatnonzero(_complete(dataset))
    if not (dataset.covariates.names and len(rows)):
        return shuffled
    covariates = normalised(dataset.X[rows, dataset.columns.covariates])
    inverse, drawn = np.linalg.pinv(covariates, rcond=1e-10), np.searchsorted(rows, source[rows])
    for start in range(0, features.shape[1], BLOCK):
        block = rows, slice(start, start + BLOCK)
        values = centred(features[block])
        fitted = covariates @ (inverse @ values)
        residuals = (values - fitted)[drawn]
        residuals = normalised(residuals - covariates @ (inverse @ residuals))
        change = fitted + residuals * np.linalg.norm(values - fitted, axis=0) - values[drawn]
        # Counts stay at zero or above, since a user's pipeline may take their logarithm.
        floor = np.where((features[block] < 0).any(axis=0), -np.inf, 0.0)
        shuffled[block] = np.maximum(shuffled[block] + change, floor)
    return shuffled
