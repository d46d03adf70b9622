"""Setting up the elastic net for every fit of a training set, and finding the kernels their memory."""

import math
from functools import cached_property

import numpy as np

from palladio_ray.arrays import Floats, Ints, standardised
from palladio_ray.compiled.lanes import BLOCK, ROWS, padded
from palladio_ray.config.model import ModelSettings
from palladio_ray.models.path import state
from palladio_ray.models.path.path import Path, Response
from palladio_ray.models.path.scratch import scratch
from palladio_ray.models.path.screen import ORDER, Screen, encode
from palladio_ray.models.path.state import GROUP, Problem, Workspace
from palladio_ray.models.path.walk import NO_ENTRIES, NO_ROOM, largest_l1, walk
from palladio_ray.outcomes.survival import Survival
from palladio_ray.preprocessing.scaling import Scaling

LOSSES = {
    "regression": state.SQUARED,
    "binary": state.LOGISTIC,
    "multiclass": state.MULTINOMIAL,
    "survival": state.COX,
}
LEAST_FIRST_L1 = 1e-3  # where covariates leave nothing to explain, the default path does not chase rounding
LARGEST_INVERSE = 1024
MANY_ROWS = 256  # with fewer, a column's cache lines are still at hand when the next fit wants them
LARGE = 2**16  # values in a fit's free columns: about what a core's own cache holds
GROUP_BYTES = 2**27  # fits that share their sweeps may take this, or half of the matrix


class Solver:
    """One training set, in this thread's scratch memory: its paths can be walked until the next is set up.

    The loss is the task's own. With `squared`, it is the squared error of each of those columns in turn.
    """

    def __init__(self, scaling: Scaling, model: ModelSettings, squared: Floats | None = None) -> None:
        self.scaling, self.model, outcome = scaling, model, scaling.training.outcome
        fits, n = scaling.weights.shape
        self.budget = _budget(scaling.X.nbytes)
        # Columns are always standardised, and penalty factors give the effect of any other scale.
        units, self.units = np.zeros(fits), np.ones(fits)
        if scaling.scale != "standardise":
            widest = (scaling.spread * scaling.eligible)[:, : scaling.n_features].max(axis=1, initial=0.0)
            units = self.units = np.where(widest > 0, widest, 1.0)
        loss = LOSSES[outcome.task] if squared is None else state.SQUARED
        self.risk_sets: Ints | None = None
        if loss == state.SQUARED:
            columns = (outcome.targets if squared is None else squared).T
            aims = [standardised(np.ascontiguousarray(y), scaling.weights) for y in columns]
        elif isinstance(outcome, Survival):
            self.risk_sets = np.array([(sets := outcome.risk_sets).order, sets.first, sets.last])
            aims = [(np.tile(outcome.events * 1.0, (fits, 1)), np.zeros(fits), np.ones(fits))]
        else:
            aims = [(np.tile(outcome.targets.T > 0, (fits, 1)), np.zeros(fits), np.ones(fits))]
        shared = (scaling.X, scaling.rows, *_copies(scaling, self.budget), scaling.moments, scaling.weights)
        penalty = np.array(scaling.penalty, np.float64, ndmin=2, order="C")
        leniency = float(model.inner_tolerance if squared is None else 0)
        self.responses = []
        for aim, mean, deviation in aims:
            targets = np.ascontiguousarray(aim, np.float64).reshape(fits, -1, n)
            problem = Problem(*shared, targets, units, penalty, scaling.n_features, loss, LARGE, leniency)
            self.responses.append(Response(problem, mean, deviation))
        self.outputs = targets.shape[1]

        self.screen = self._screen()
        encode(problem, scaling.eligible, self.screen, scratch("tile", np.float64, n, BLOCK))
        expected = math.ceil((2 * n * self.outputs + 1000) / math.sqrt(min(model.l1_ratio)))
        self.room = min(expected, max(self.budget // (11 * GROUP * (n + 2 * ROWS)), 100))  # for features
        self.work = self._work()
        self._resident: object = None  # the trace's `reached`, for the path whose fits are in `work`

    def paths(self, l1_ratio: float) -> list[Path]:
        """One for each response, all on the grid of the one whose first feature enters soonest."""
        first, model = self._first_l1 / l1_ratio, self.model
        if model.alphas:
            alphas = np.array(sorted(set(model.alphas), reverse=True))
        else:
            alphas = first * model.alpha_min_ratio ** (np.arange(model.n_alphas) / max(model.n_alphas - 1, 1))
        return [Path(self, response, l1_ratio, first, alphas) for response in self.responses]

    def walk(self, path: Path) -> None:
        """Take each fit to its goal. One that has lost its place in memory goes on from its last solution."""
        first, fits = 0, self.scaling.refit + 1
        while first < fits:
            trace, end = path.trace, min(first + len(self.work.states), fits)
            if self._resident is not trace.reached:
                self.work.states["index"], self._resident = -1, trace.reached
            lack = walk(path.response.problem, self.screen, self.work, trace, first, end)
            if lack == NO_ROOM:
                self.room *= 2
                self.work, self._resident = self._work(), None
            elif lack == NO_ENTRIES:
                entries, used = np.empty(4 * len(trace.entries), state.ENTRY), trace.spans.max()
                entries[:used].view(np.uint8)[:] = trace.entries[:used].view(np.uint8)  # not field by field
                path.trace, self._resident = trace._replace(entries=entries), None
            else:
                first = end

    @cached_property
    def _first_l1(self) -> float:
        """alpha * l1_ratio at which the refit's first feature enters."""
        refit, first = self.scaling.refit, 0.0
        for response in self.responses:
            path = Path(self, response, 1.0, 1.0, np.empty(0))
            path.trace.goals[refit] = 1
            self.walk(path)
            l1 = largest_l1(response.problem, self.screen, self.work, refit % len(self.work.states))
            first = max(first, max(l1, LEAST_FIRST_L1) * response.deviation[refit] * self.units[refit])
        return float(first)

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
        group = max(1, min(GROUP, self.budget // (10 * capacity * height)))
        fields = state.SAMPLE_FIELDS if self.risk_sets is None else state.COX_FIELDS
        return Workspace(
            scratch("states", state.STATE, group),
            scratch("labels", np.int64, group, 2, capacity),
            scratch("table", np.float64, group, state.TABLE_FIELDS, padded(capacity + 1, BLOCK) + ROWS),
            scratch("columns", np.float64, group, capacity, height),
            scratch("column_codes", np.int16, group, capacity, padded(height + 1, BLOCK)),
            scratch("singles", np.float32, group, outputs, padded(height + 1, BLOCK)),
            scratch("samples", np.float64, group, fields, outputs, height),
            scratch("places", np.int64, group, n),
            # Rows that are a power of two apart would compete for the same cache sets.
            scratch("inverse", np.float64, group, side, side + ROWS),
            self.risk_sets,
        )


def memory(n: int, p: int, outputs: int) -> int:
    """Roughly the most bytes that fits on an n by p matrix take, if a fit holds a column for one output."""
    budget, fit = _budget(8 * n * p), 10 * n * min(p, 2 * n + 1000)
    work = max(fit, min(budget, GROUP * fit * outputs)) + 8 * GROUP * min(p * outputs, LARGEST_INVERSE) ** 2
    copies = min(8 * n * min(p, 8 * n), budget)
    # The screen's codes; each column's moments; and each output's gradients and held-out values.
    return work + copies + 2 * n * p + 250 * p + outputs * (24 * p + 1000 * n)


def _budget(matrix_bytes: int) -> int:
    return max(GROUP_BYTES, matrix_bytes // 2)


def _copies(scaling: Scaling, budget: int) -> tuple[Floats, Ints]:
    """Gathering a column costs a cache line a value, and every fit and class wants much the same ones."""
    n, p = len(scaling.rows), scaling.X.shape[1]
    count = min(p, 8 * n, budget // (8 * n)) if n >= MANY_ROWS else 0
    return scratch("copies", np.float64, count, n), np.append(np.full(p if count else 0, -1), 0)
