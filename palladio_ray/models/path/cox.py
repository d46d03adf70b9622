"""Cox's partial likelihood, with Breslow's ties and a baseline for each stratum.

The fitted rows lie by stratum and from the latest time, so a risk set runs from the start of its stratum to
the last row of a tie. That row k holds the weight d_k of the tie's events. With e = w exp(eta), and S its
running sum,

    loss = sum d_k log S_k - sum w y eta,    mean_i = e_i sum_(k >= i) d_k / S_k,    residual = w y - mean.
"""

import math

from palladio_ray.arrays import Ints
from palladio_ray.compiled.kernels import inner_kernel
from palladio_ray.compiled.lanes import ROWS, fma, load_rows, rows_of, store, total
from palladio_ray.models.path.state import (
    DEATHS,
    END,
    ETA,
    HAZARD,
    MEAN,
    MOVED,
    RESIDUAL,
    TARGET,
    TENSION,
    WEIGHT,
    Problem,
    Slot,
)

ROW, FIRST, LAST = range(3)  # of `Slot.risk_sets`, as in `RiskSets`
LOWEST = -300.0  # eta below its stratum's highest: the square of its exponential is not yet zero


@inner_kernel
def lay_out(problem: Problem, fit: Slot, risk_sets: Ints) -> None:
    """Put the fitted rows in order. END, at a stratum's first place, says where the next begins."""
    samples, index = fit.samples, fit.state.index
    place = start = 0
    stratum = tie = -1
    for k in range(risk_sets.shape[1]):
        i = risk_sets[ROW, k]
        if problem.weights[index, i] > 0:
            weight, event = problem.weights[index, i], problem.targets[index, 0, i]
            fit.places[i], samples[WEIGHT, 0, place], samples[TARGET, 0, place] = place, weight, event
            samples[DEATHS, 0, place] = weight * event
            if risk_sets[LAST, k] == tie:
                samples[DEATHS, 0, place] += samples[DEATHS, 0, place - 1]
                samples[DEATHS, 0, place - 1] = 0.0
            if risk_sets[FIRST, k] != stratum:
                start = place
            stratum, tie, place = risk_sets[FIRST, k], risk_sets[LAST, k], place + 1
            samples[END, 0, start] = place


@inner_kernel
def centre(fit: Slot) -> None:
    """Take each stratum's mean from the working set's columns, on the fitted rows.

    The loss cannot see it, so the intercept, or a covariate that only names the strata, could drift. As
    zeros they stay at zero.
    """
    start = 0
    while fit.samples[END, 0, start]:
        end = int(fit.samples[END, 0, start])
        for j in range(fit.state.size):
            origin, mean = fit.columns[j, start], 0.0
            for i in range(start, end):
                mean += (fit.columns[j, i] - origin) / (end - start)
            for i in range(start, end):
                fit.columns[j, i] = fit.columns[j, i] - origin - mean
        start = end


@inner_kernel
def cox_residuals(fit: Slot) -> float:
    """Also HAZARD = e and TENSION = d / S^2. Returns the sum of the means, which bounds the curvature."""
    samples, start, curvature = fit.samples, 0, 0.0
    while samples[END, 0, start]:
        end = int(samples[END, 0, start])
        top, running = -math.inf, 0.0
        for i in range(start, end):
            top = max(top, samples[ETA, 0, i])
        for i in range(start, end):
            samples[HAZARD, 0, i] = samples[WEIGHT, 0, i] * math.exp(max(samples[ETA, 0, i] - top, LOWEST))
            running += samples[HAZARD, 0, i]
            samples[TENSION, 0, i] = 1 / running
        running = 0.0
        for i in range(end - 1, start - 1, -1):
            step = samples[DEATHS, 0, i] * samples[TENSION, 0, i]
            running += step
            samples[TENSION, 0, i] *= step
            samples[MEAN, 0, i] = mean = samples[HAZARD, 0, i] * running
            samples[RESIDUAL, 0, i] = samples[WEIGHT, 0, i] * samples[TARGET, 0, i] - mean
            curvature += mean
        start = end
    return curvature


@inner_kernel
def cox_bend(fit: Slot, field: int, means: int, into: int) -> tuple[float, float]:
    """(H u)_i = mean_i u_i - e_i sum_(k >= i) TENSION_k sum_(j <= k) e_j u_j."""
    samples, start = fit.samples, 0
    u, bent = samples[field, 0], samples[into, 0]
    hazard, tension = samples[HAZARD + means - MEAN, 0], samples[TENSION + means - MEAN, 0]
    while samples[END, 0, start]:
        end = int(samples[END, 0, start])
        running = 0.0
        for i in range(start, end):
            running += hazard[i] * u[i]
            bent[i] = tension[i] * running
        running = 0.0
        for i in range(end - 1, start - 1, -1):
            running += bent[i]
            bent[i] = running
        start = end
    own = cross = rows_of(0.0)
    for i in range(0, fit.state.height, ROWS):
        along = load_rows(samples, (field, 0, i))
        shared = load_rows(samples, (HAZARD + means - MEAN, 0, i)) * load_rows(samples, (into, 0, i))
        result = load_rows(samples, (means, 0, i)) * along - shared
        store(samples, (into, 0, i), result)
        own, cross = fma(result, along, own), fma(result, load_rows(samples, (MOVED, 0, i)), cross)
    return total(own), total(cross)


@inner_kernel
def cox_loss(fit: Slot, share: float) -> float:
    """At eta + share * MOVED."""
    samples, start, result = fit.samples, 0, 0.0
    while samples[END, 0, start]:
        end = int(samples[END, 0, start])
        top, running = -math.inf, 0.0
        for i in range(start, end):
            top = max(top, samples[ETA, 0, i] + share * samples[MOVED, 0, i])
        for i in range(start, end):
            z = max(samples[ETA, 0, i] + share * samples[MOVED, 0, i] - top, LOWEST)
            running += samples[WEIGHT, 0, i] * math.exp(z)
            result -= samples[WEIGHT, 0, i] * samples[TARGET, 0, i] * z
            if samples[DEATHS, 0, i]:
                result += samples[DEATHS, 0, i] * math.log(running)
        start = end
    return result
