"""The whole elastic-net path of every fit of a training set."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask, standardised
from palladio_ray.compiled.lanes import BLOCK, ROWS, padded
from palladio_ray.config.model import ModelSettings
from palladio_ray.models.path import state
from palladio_ray.models.path.scratch import scratch
from palladio_ray.models.path.screen import MEMBER, ORDER, Screen, encode
from palladio_ray.models.path.state import GROUP, INTERCEPT, Problem, Trace, Workspace
from palladio_ray.models.path.walk import largest_l1, walk
from palladio_ray.preprocessing.scaling import Scaling

LOSSES = {"regression": state.SQUARED, "binary": state.LOGISTIC, "multiclass": state.MULTINOMIAL}
NO_FEATURES = 1e300  # a penalty that admits none
LEAST_FIRST_L1 = 1e-3  # where covariates leave nothing to explain, the default path does not chase rounding
LONGEST_STRIDE = 0.7  # extra steps keep each penalty above this share of the one before...
MOST_STRIDES = 80  # ...unless it takes more than these
LARGEST_INVERSE = 1024
ENTRIES_PER_FEATURE = 2048  # room for solutions, against room for features; untouched memory costs nothing
GROUP_BYTES = 2**27  # fits that share their sweeps may take this, or an eighth of the matrix


@dataclass(frozen=True)
class Path:
    """Solutions for one l1_ratio, at descending `alphas`."""

    l1_ratio: float
    alphas: Floats
    held_out: Floats  # by alpha, training row and output: the output of the fit that left the row out
    certified: Mask  # by fit and alpha
    _solver: "Solver"
    _spans: Ints
    _entries: state.Records

    def solution(self, fit: int, step: int) -> tuple[Ints, Floats, Floats]:
        """The columns in use, their coefficients on `Scaling.matrix` and the intercept, a column an output.

        The columns ascend: the features with a coefficient other than zero, then all the covariates.
        """
        solver, scaling = self._solver, self._solver.scaling
        entries = self._entries[slice(*self._spans[fit, step])]
        entries = entries[(entries["beta"] != 0) | ~self._penalised(entries["column"])]
        columns = np.array(sorted(set(entries["column"].tolist())))
        betas = np.zeros((len(columns), solver.outputs))
        betas[columns.searchsorted(entries["column"]), entries["output"]] = entries["beta"]
        if solver.outputs > 1:  # adding the same to every class changes nothing
            unpenalised = ~self._penalised(columns)
            betas[unpenalised] -= betas[unpenalised].mean(axis=1, keepdims=True)
        betas *= solver.deviation[fit]
        columns, intercept, betas = columns[1:], betas[0] + solver.mean[fit], betas[1:]
        if scaling.scale != "standardise":
            spread = scaling.spread[fit, columns]
            betas /= np.where(spread > 0, spread, 1.0)[:, None]
            offsets = scaling.centre[fit, columns] - scaling.shift(fit, columns)
            intercept -= (offsets[:, None] * betas).sum(axis=0)
        return columns, betas, intercept

    def _penalised(self, columns: Ints) -> Mask:
        penalised: Mask = (columns != INTERCEPT) & (columns < self._solver.scaling.n_features)
        return penalised


def solve_paths(scaling: Scaling, model: ModelSettings, squared: Floats | None = None) -> list[Path]:
    """A path for each of the model's l1_ratios, under the task's own loss.

    With `squared`, the loss is instead the squared error of those values, one for each training row.
    """
    solver = Solver(scaling, squared, min(model.l1_ratio))
    return [solver.path(l1_ratio, model) for l1_ratio in dict.fromkeys(model.l1_ratio)]


class Solver:
    """One problem, in this thread's scratch memory: it can be solved until the next is set up."""

    def __init__(self, scaling: Scaling, squared: Floats | None, least_l1_ratio: float) -> None:
        training, self.scaling = scaling.training, scaling
        fits, n = scaling.weights.shape
        self.mean, self.deviation = np.zeros(fits), np.ones(fits)
        outcome = training.outcome
        loss = LOSSES[outcome.task] if squared is None else state.SQUARED
        if loss == state.SQUARED:
            y = outcome.values if squared is None else squared
            targets, self.mean, self.deviation = standardised(y, scaling.weights)
            targets = np.ascontiguousarray(targets[:, None])
        else:
            targets = np.empty((fits, outcome.n_outputs, n))
            targets[:] = outcome.targets.T > 0
        self.outputs = targets.shape[1]

        # Columns are always standardised, and penalty factors give the effect of any other scale.
        units, self.units = np.zeros(fits), np.ones(fits)
        if scaling.scale != "standardise":
            widest = (scaling.spread * scaling.eligible)[:, : scaling.n_features].max(axis=1, initial=0.0)
            units = self.units = np.where(widest > 0, widest, 1.0)
        self.problem = Problem(
            scaling.X,
            scaling.rows,
            _by_column(scaling),
            scaling.moments,
            scaling.weights,
            targets,
            units,
            scaling.n_features,
            loss,
        )
        self.screen = self._screen()
        encode(self.problem, scaling.eligible, self.screen, scratch("tile", np.float64, n, BLOCK))
        self.room = math.ceil((2 * n * self.outputs + 1000) / math.sqrt(least_l1_ratio))  # for features
        self.work = self._work()

    def path(self, l1_ratio: float, model: ModelSettings) -> Path:
        first = self._first_l1 / l1_ratio
        if model.alphas:
            alphas = np.array(sorted(set(model.alphas), reverse=True))
        else:
            alphas = first * model.alpha_min_ratio ** (np.arange(model.n_alphas) / max(model.n_alphas - 1, 1))
        schedule, steps = _with_strides(first, alphas.tolist())
        # glmnet divides the outcome by its deviation, and the penalty with it.
        scaled = np.array(schedule) / (self.deviation * self.units)[:, None]
        trace, used = self._walk(scaled * l1_ratio, scaled * ((1 - l1_ratio) / self.units)[:, None], 0)
        folds = self.scaling.training.folds
        held_out = trace.held_out[steps] * self.deviation[folds, None] + self.mean[folds, None]
        certified, spans = trace.certified[:, steps], trace.spans[:, steps]
        entries = np.frombuffer(trace.entries[:used].tobytes(), state.ENTRY)  # `copy` goes field by field
        return Path(l1_ratio, alphas, held_out, certified, self, spans, entries)

    @cached_property
    def _first_l1(self) -> float:
        """alpha * l1_ratio at which the refit's first feature enters."""
        refit = self.scaling.refit
        self._walk(np.empty((refit + 1, 1)), np.empty((refit + 1, 1)), refit)
        l1 = max(largest_l1(self.problem, self.screen, self.work), LEAST_FIRST_L1)
        return float(l1 * self.deviation[refit] * self.units[refit])

    def _walk(self, l1: Floats, l2: Floats, first_fit: int) -> tuple[Trace, int]:
        """Solve the fits from `first_fit` on. A walk that runs out of room is repeated with more."""
        l1[:, 0], l2[:, 0] = NO_FEATURES, 0.0
        fits, steps = l1.shape
        while True:
            most = fits * steps * self.work.columns.shape[1]
            trace = Trace(
                l1,
                l2,
                np.empty((fits, steps), np.bool_),
                np.empty((fits, steps, 2), np.int64),
                scratch("entries", state.ENTRY, min(most, ENTRIES_PER_FEATURE * self.room)),
                np.empty((steps, len(self.scaling.rows), self.outputs)),
            )
            used, group = 0, len(self.work.states)
            for first in range(first_fit, fits, group):
                if used >= 0:
                    self.screen.bits[MEMBER] = 0
                    end = min(first + group, fits)
                    used = walk(self.problem, self.screen, self.work, trace, first, end, used)
            if used >= 0:
                return trace, used
            self.room *= 4
            self.work = self._work()

    def _screen(self) -> Screen:
        fits, n = self.scaling.weights.shape
        width = padded(self.scaling.n_features, BLOCK)
        return Screen(
            scratch("codes", np.int16, width // BLOCK, n, BLOCK),
            scratch("bars", np.float32, fits, width),
            scratch("fills", np.float32, 0 if self.scaling.complete else fits, width),
            scratch("orders", ORDER, GROUP),
            np.zeros((self.outputs, n, GROUP), np.float32),
            scratch("margins", np.float64, GROUP, self.outputs),
            scratch("sums", np.float32, GROUP, self.outputs, width),
            scratch("bits", np.int64, 3, GROUP, self.outputs, width // BLOCK),
        )

    def _work(self) -> Workspace:
        n, outputs = len(self.scaling.rows), self.outputs
        most = (self.scaling.X.shape[1] + 1) * outputs
        unpenalised = most - self.scaling.n_features * outputs
        capacity = min(most, unpenalised + self.room)
        height = padded(n, ROWS) + ROWS
        side = min(padded(most + 1, BLOCK), LARGEST_INVERSE)
        group = max(1, min(GROUP, max(GROUP_BYTES, self.scaling.X.nbytes // 8) // (8 * capacity * height)))
        return Workspace(
            scratch("states", state.STATE, group),
            scratch("labels", np.int64, group, 2, capacity),
            scratch("table", np.float64, group, state.TABLE_FIELDS, padded(capacity + 1, BLOCK) + ROWS),
            scratch("columns", np.float64, group, capacity, height),
            scratch("samples", np.float64, group, state.SAMPLE_FIELDS, outputs, height),
            scratch("places", np.int64, group, n),
            # Rows that are a power of two apart would compete for the same cache sets.
            scratch("inverse", np.float64, group, side, side + ROWS),
        )


def _by_column(scaling: Scaling) -> Floats:
    """A tall matrix's columns nearly all enter every fit, and gathering them costs a cache line a value."""
    n, p = len(scaling.rows), scaling.X.shape[1]
    copy = scratch("by_column", np.float64, p if p < n and 8 * n * p < GROUP_BYTES // 2 else 0, n)
    if len(copy):
        copy[:] = scaling.X[scaling.rows].T
    return copy


def _with_strides(first: float, alphas: list[float]) -> tuple[list[float], list[int]]:
    """The penalties to solve at, after a place for step 0, and where `alphas` are among them."""
    schedule, steps = [first], []
    for alpha in alphas:
        above = min(schedule[-1], first)
        if 0 < alpha < LONGEST_STRIDE * above:
            fall = math.log(alpha) - math.log(above)
            strides = math.ceil(fall / math.log(LONGEST_STRIDE))
            schedule += [above * math.exp(fall * k / strides) for k in range(1, min(strides, MOST_STRIDES))]
        steps.append(len(schedule))
        schedule.append(alpha)
    return schedule, steps
