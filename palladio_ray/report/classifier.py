"""What the page's script needs to explore a classifier, within a fixed size however many cases there are.

Thinning drops thresholds and listed cases. It never estimates: every count on the page is of all the cases.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.metrics.assignment import Assignment, deciding_scores
from palladio_ray.metrics.cases import Cases
from palladio_ray.metrics.roc import Roc
from palladio_ray.report.page import within
from palladio_ray.wording import shorten_all

MOST_STATES = 40
_MOST_CASES = 10_000
_CASE_BYTES = 900_000
_MOST_TALLIED = 60_000


@dataclass(frozen=True)
class Classifier:
    """`state` and `threshold` are where the page starts.

    `single` gives each case one of all the states, for the multi-state matrix. `rule` adds the choice of
    sequence rule to that matrix. `intervals` are for the AUCs, where the cases are independent.
    `aucs` stand in for the curves' own, where those pool several test sets.
    `samples` is how many each state has, where a sample is many cases.
    """

    cases: Cases
    names: Callable[[Ints], list[str]]
    unit: str
    name_label: str
    state: str
    threshold: float
    single: Assignment | None = None
    rule: str | None = None
    intervals: Mapping[str, tuple[float, float] | None] = field(default_factory=dict)
    most_points: int = 48_000  # over all curves
    samples: Ints | None = None
    aucs: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str]:
        return shorten_all(self.cases.states, 40)

    @cached_property
    def shown(self) -> list[int]:
        """The largest of the scored states, as positions in all of them."""
        cases = self.cases
        scored = range(len(cases.states) - len(cases.scored), len(cases.states))
        by_size = sorted(scored, key=lambda s: (cases.states[s] != self.state, -cases.counts[s]))
        return sorted(by_size[:MOST_STATES])

    def for_script(self) -> dict[str, Any]:
        cases = self.cases
        return {
            "unit": self.unit,
            "nameLabel": self.name_label,
            "total": len(cases.actual),
            "samples": None if self.samples is None else int(self.samples.sum()),
            "probabilities": cases.probabilities,
            "threshold": self.threshold,
            "start": self.shown.index(cases.states.index(self.state)),
            "states": [self._state(position) for position in self.shown],
            "cases": self._listed(),
            "matrix": self._matrix(self.single) if self.single else None,
            "rule": self.rule,
            "sweep": self._sweep() if self.rule else None,
        }

    def _state(self, position: int) -> dict[str, Any]:
        cases, name = self.cases, self.cases.states[position]
        curve, calibration = cases.curves[name], cases.calibrations.get(name)
        label = self.labels[position]
        rest = self.labels[1 - position] if len(self.labels) == 2 else f"not {label}"
        about: dict[str, Any] = {"name": label, "whole": name, "rest": rest}
        if self.samples is not None:
            about["samples"] = int(self.samples[position])
        if curve:
            about |= {"auc": self.aucs.get(name, curve.auc), "interval": self.intervals.get(name)}
            about["ap"] = curve.average_precision
        if calibration:
            bins = (calibration.predicted.tolist(), calibration.observed.tolist(), calibration.count.tolist())
            about |= {"brier": calibration.brier, "calibration": list(zip(*bins, strict=True))}
            about["calibrated"] = cases.calibrated
        return about | self._points(cases.counted[name])

    def _points(self, curve: Roc) -> dict[str, Any]:
        """Without the origin, since JSON has no infinity."""
        most, distinct = self.most_points // len(self.shown), len(curve.thresholds) - 1
        thresholds = curve.thresholds[curve.landmarks(most)][1:]
        if thinned := len(thresholds) < distinct:
            steps = 1000 if len(self.shown) <= 8 else 100
            thresholds = np.union1d(thresholds, self._grid(steps))[::-1]
        points = curve.point_at(thresholds)
        counts = {"tp": curve.tp[points].tolist(), "fp": curve.fp[points].tolist()}
        return {"thresholds": thresholds.tolist(), **counts, "thinnedFrom": distinct if thinned else None}

    def _grid(self, steps: int) -> Floats:
        """Thresholds that a reader may type: round probabilities, or quantiles of other scores."""
        grid, scores = np.arange(steps + 1) / steps, self.cases.scores
        if not self.cases.probabilities:
            grid = np.quantile(scores[:: len(scores) // 10_000 + 1], grid)
        return np.union1d(grid, [self.threshold, scores.max()])

    def _listed(self) -> list[list[Any]]:
        """Rows of name, actual state, assigned state and scores. A state that is not shown is its name."""
        cases, rows = self.cases, self._sample()
        first = len(cases.states) - len(cases.scored)
        shown = {position: place for place, position in enumerate(self.shown)}
        state = [shown.get(position, name) for position, name in enumerate(cases.states)]
        predicted = [state[s] for s in self.single.predicted[rows]] if self.single else [None] * len(rows)
        scores = cases.scores[rows][:, np.array(self.shown) - first]
        if len(self.shown) < len(cases.scored):  # whether a case gets any state depends on the others too
            scores = np.column_stack([scores, cases.scores[rows].max(axis=1)])
        columns = (
            self.names(rows),
            (state[s] for s in cases.actual[rows]),
            predicted,
            scores.tolist(),
        )
        listed = within(list(zip(*columns, strict=True)), _CASE_BYTES)
        return [listed[place] for place in np.argsort(rows[: len(listed)])]

    def _sample(self) -> Ints:
        """The cases to list, taking from each cell of the matrix in turn, so that rare errors are kept."""
        cases = self.cases
        called = self.single.predicted if self.single else cases.against_rest(self.state)[1] >= self.threshold
        cells = cases.actual * len(cases.states) + called
        most = min(_MOST_CASES, _CASE_BYTES // (5 * len(self.shown)))
        rng = np.random.default_rng(0)
        if len(cells) <= most:
            return rng.permutation(len(cells))
        turn = rng.random(len(cells), np.float32) * np.bincount(cells).astype(np.float32)[cells]
        rows = np.flatnonzero(turn <= np.partition(turn, most)[most])
        return rows[turn[rows].argsort(kind="stable")][:most]

    def _matrix(self, single: Assignment) -> dict[str, Any]:
        counts = single.matrix
        return {
            "counts": counts[np.ix_(self.shown, self.shown)].tolist(),
            "sizes": single.sizes[self.shown].tolist(),
            "right": int(counts.trace()),
        }

    def _sweep(self) -> dict[str, Any]:
        """For each cell of the threshold rule's matrix, and each total, its count at every threshold."""
        cases, k = self.cases, len(self.shown)
        grid = None
        if 2 * cases.scores.size + 5 * len(cases.actual) > _MOST_TALLIED:
            grid = self._grid(
                next(s for s in (1000, 200, 100, 50, 20) if (k * k + k + 5) * s <= _MOST_TALLIED)
            )
        deciding = deciding_scores(cases)
        members = [cases.actual == position for position in self.shown]
        return {
            "grid": None if grid is None else grid.tolist(),
            "cells": [[_tally(cases.scores[:, c].compress(of), grid) for c in self.shown] for of in members],
            "any": [_tally(deciding["any"].compress(of), grid) for of in members],
            "totals": {name: _tally(scores, grid) for name, scores in deciding.items()},
            "assigned": _tally(cases.scores.ravel("K"), grid),
        }


def _tally(scores: Floats, grid: Floats | None) -> list[Any]:
    """How many scores are above each threshold of the grid; without one, the scores themselves, rising."""
    ordered = np.sort(scores)
    counted = ordered if grid is None else len(ordered) - np.searchsorted(ordered, grid, side="right")
    return list(counted.tolist())
