"""The solutions of every fit at descending penalties, solved as far as they are asked for."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.models.path.state import ENTRY, INTERCEPT, Problem, Trace
from palladio_ray.preprocessing.scaling import Scaling

NO_FEATURES = 1e300  # a penalty that admits none
LONGEST_STRIDE = 0.7  # extra steps keep each penalty above this share of the one before...
MOST_STRIDES = 80  # ...unless it takes more than these
FIRST_ENTRIES = 2**22  # room for solutions grows from at most this; untouched memory costs nothing


class Response(NamedTuple):
    """A problem, and by fit what its outcome was shifted and divided by."""

    problem: Problem
    mean: Floats
    deviation: Floats


class Walker(Protocol):
    scaling: Scaling
    units: Floats

    def walk(self, path: "Path") -> None: ...


class Path:
    """For one l1_ratio. `first` is an alpha at which the refit selects nothing."""

    def __init__(
        self, solver: Walker, response: Response, l1_ratio: float, first: float, alphas: Floats
    ) -> None:
        self.solver, self.response, self.l1_ratio, self.alphas = solver, response, l1_ratio, alphas
        schedule, self._steps = _with_strides(first, alphas.tolist())
        # glmnet divides the outcome by its deviation, and the penalty with it.
        scaled = np.array(schedule) / (response.deviation * solver.units)[:, None]
        l1, l2 = scaled * l1_ratio, scaled * ((1 - l1_ratio) / solver.units)[:, None]
        l1[:, 0], l2[:, 0] = NO_FEATURES, 0.0
        fits, outputs, n = response.problem.targets.shape
        self.trace = Trace(
            l1,
            l2,
            np.zeros(fits, np.int64),
            np.zeros(fits, np.int64),
            np.ones(l1.shape, np.bool_),
            np.zeros((*l1.shape, 2), np.int64),
            np.empty(min(l1.size * 8 * n * outputs, FIRST_ENTRIES), ENTRY),
            np.empty((len(schedule), n, outputs)),
        )

    def advance(self, folds: int, refit: int) -> None:
        """Solve the inner folds at the first `folds` alphas, and the refit at the first `refit`."""
        self.trace.goals[:-1] = self._steps[folds - 1] + 1 if folds else 0
        self.trace.goals[-1] = self._steps[refit - 1] + 1 if refit else 0
        self.solver.walk(self)

    @property
    def certified(self) -> Mask:
        """By fit and alpha. False only where a solution was sought, and missed its certificate."""
        return self.trace.certified[:, self._steps]

    def held_out(self, steps: slice) -> Floats:
        """By alpha, training row and output: the output of the fit that left the row out."""
        folds, (_, mean, deviation) = self.solver.scaling.training.folds, self.response
        return self.trace.held_out[self._steps[steps]] * deviation[folds, None] + mean[folds, None]

    def solution(self, fit: int, step: int) -> tuple[Ints, Floats, Floats]:
        """The columns in use, their coefficients on `Scaling.matrix` and the intercept, a column an output.

        The columns ascend: the features with a coefficient other than zero, then all the covariates.
        """
        scaling, (problem, mean, deviation), at = self.solver.scaling, self.response, self._steps[step]
        if self.trace.reached[fit] <= at:
            self.trace.goals[fit] = at + 1
            self.solver.walk(self)
        entries, outputs = self.trace.entries[slice(*self.trace.spans[fit, at])], problem.targets.shape[1]
        entries = entries[(entries["beta"] != 0) | ~self._penalised(entries["column"])]
        columns = np.array(sorted(set(entries["column"].tolist())))
        betas = np.zeros((len(columns), outputs))
        betas[columns.searchsorted(entries["column"]), entries["output"]] = entries["beta"]
        if outputs > 1:  # adding the same to every class changes nothing
            unpenalised = ~self._penalised(columns)
            betas[unpenalised] -= betas[unpenalised].mean(axis=1, keepdims=True)
        betas *= deviation[fit]
        columns, intercept, betas = columns[1:], betas[0] + mean[fit], betas[1:]
        if scaling.scale != "standardise":
            spread = scaling.spread[fit, columns]
            betas /= np.where(spread > 0, spread, 1.0)[:, None]
            offsets = scaling.centre[fit, columns] - scaling.shift(fit, columns)
            intercept -= (offsets[:, None] * betas).sum(axis=0)
        return columns, betas, intercept

    def _penalised(self, columns: Ints) -> Mask:
        penalised: Mask = (columns != INTERCEPT) & (columns < self.solver.scaling.n_features)
        return penalised


def _with_strides(first: float, alphas: list[float]) -> tuple[list[float], Ints]:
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
    return schedule, np.array(steps, np.int64)
