"""Solving one fit at one penalty, on its working set."""

import math

from palladio_ray.models.path.conjugate import minimise_model
from palladio_ray.models.path.lanes import inner_kernel
from palladio_ray.models.path.loss import log_loss, update_residuals
from palladio_ray.models.path.products import clear, combine, correlate
from palladio_ray.models.path.state import ETA, MOVED, RESIDUAL, SQUARED, Fit
from palladio_ray.models.path.working_set import release

# On intercepts and covariates. It moves no ordinary solution, and gives one to an absent class and to
# separating or collinear covariates.
RIDGE = 1e-9
MOST_STEPS = 500
FORCING = 0.03  # each Newton step cuts the model's violation to this share
SAFE_MOVE = 0.25  # curvatures change too little within this move of eta for a step to overshoot


@inner_kernel
def predict(fit: Fit, top: int, bottom: int) -> None:
    """eta = columns @ beta at places [top, bottom), and 0 elsewhere."""
    for j in range(fit.state.free):
        fit.variables[j].direction = fit.variables[j].beta
    clear(fit, ETA)
    combine(fit, 0, fit.state.free, ETA, top, bottom)


@inner_kernel
def _violation(fit: Fit) -> float:
    """The largest breach of the optimality conditions in the working set, from beta alone.

    With g = x . residual, they are g = l1 sign(beta) + l2 beta, or |g| <= l1 where beta is zero. This also
    sets up the next Newton step, and frees the zero variables that are in breach.
    """
    state = fit.state
    predict(fit, 0, state.height)
    curvature = update_residuals(fit)
    correlate(fit, 0, state.size, RESIDUAL)
    worst = 0.0
    for j in range(state.size):
        v = fit.variables[j]
        v.start = v.beta
        v.l2 = v.factor * v.factor * state.l2 if v.factor else RIDGE
        if j >= state.free:
            if abs(v.product) - v.factor * state.l1 <= state.tolerance:
                continue
            v.sign = math.copysign(1.0, v.product)
        v.pull = v.product - v.sign * v.factor * state.l1
        v.slack = v.pull - v.l2 * v.beta
        v.scale = 1 / (curvature + v.l2 + RIDGE)
        worst = math.inf if math.isnan(v.slack) else max(worst, abs(v.slack))
        if j >= state.free:
            release(fit, j)
    return worst


@inner_kernel
def _objective(fit: Fit, share: float) -> float:
    """After this share of the Newton step."""
    result = log_loss(fit, share)
    for j in range(fit.state.size):
        v = fit.variables[j]
        beta = v.start + share * (v.beta - v.start)
        result += v.factor * fit.state.l1 * abs(beta) + v.l2 * beta * beta / 2
    return result


@inner_kernel
def _backtrack(fit: Fit) -> None:
    """Halve a long Newton step until it lowers the objective."""
    longest = 0.0
    for c in range(fit.samples.shape[1]):
        for i in range(fit.state.height):
            longest = max(longest, abs(fit.samples[MOVED, c, i]))
    if longest <= SAFE_MOVE:
        return
    share, before = 1.0, _objective(fit, 0.0)
    while share * longest > SAFE_MOVE and not _objective(fit, share) <= before:
        share /= 2
    if share < 1:
        for j in range(fit.state.size):
            v = fit.variables[j]
            v.beta = v.start + share * (v.beta - v.start)
            if j >= fit.state.free and v.beta != 0:
                release(fit, j)


@inner_kernel
def solve(fit: Fit) -> None:
    """Take Newton steps until `state.violation` is within the tolerance, or there is no hope of it."""
    state = fit.state
    if not state.inverted:
        state.debt = 0.0
    for steps_left in range(MOST_STEPS, -1, -1):
        state.violation = _violation(fit)
        if state.violation <= state.tolerance or state.violation == math.inf or not steps_left:
            return
        minimise_model(fit, max(state.tolerance / 2, FORCING * state.violation))
        if state.loss != SQUARED:
            _backtrack(fit)
