"""Solving one fit at one penalty, on its working set."""

import math

from palladio_ray.compiled.kernels import hot_kernel, inlined_kernel, inner_kernel
from palladio_ray.compiled.lanes import (
    ROWS,
    filled,
    highest,
    larger,
    load_rows,
    magnitude,
    only,
    rows_of,
    store,
)
from palladio_ray.models.path.coarse import coarsen
from palladio_ray.models.path.conjugate import minimise_model
from palladio_ray.models.path.loss import log_loss, update_residuals
from palladio_ray.models.path.products import clear, combine, correlate
from palladio_ray.models.path.state import (
    BETA,
    ETA,
    FACTOR,
    L2,
    L2_FACTOR,
    MOVED,
    PRODUCT,
    PULL,
    RESIDUAL,
    SCALE,
    SIGN,
    SLACK,
    SQUARED,
    START,
    Slot,
)
from palladio_ray.models.path.working_set import release

# On intercepts and covariates. It moves no ordinary solution, and gives one to an absent class and to
# separating or collinear covariates.
RIDGE = 1e-9
MOST_STEPS = 200
COARSE_STEPS = 12  # a fit that needs more may be too ill-conditioned for 16 bits
FORCING = 0.01  # each Newton step cuts the model's violation to this share
COARSE_FORCING = 0.12  # less is asked where hundreds of variables may yet enter or leave
SPARE = 0.85  # of the tolerance: the rest is left for the model's own error
SAFE_MOVE = 0.25  # curvatures change too little within this move of eta for a step to overshoot


@inner_kernel
def predict(fit: Slot, top: int, bottom: int) -> None:
    """eta = columns @ beta at places [top, bottom), and 0 elsewhere."""
    clear(fit, ETA)
    combine(fit, BETA, 0, fit.state.free, ETA, top, bottom)


@hot_kernel
def excess(fit: Slot, j: int) -> float:
    """|x . residual| - l1 for variable j, once `correlate` has given the product."""
    return float(abs(fit.table[PRODUCT, j]) - fit.table[FACTOR, j] * fit.state.l1)


@inner_kernel
def _release_breaches(fit: Slot) -> None:
    """Free the zero variables that want to move: the worst only, when correlated ones come in a crowd."""
    state = fit.state
    bar = state.tolerance
    for _ in range(20):
        count, worst = 0, bar
        for j in range(state.free, state.size):
            count += excess(fit, j) > bar
            worst = max(worst, excess(fit, j))
        if count <= 8 + state.free // 2:
            break
        bar += (worst - bar) / 4
    for j in range(state.free, state.size):
        if excess(fit, j) > bar:
            fit.table[SIGN, j] = math.copysign(1.0, fit.table[PRODUCT, j])
            release(fit, j)


@inner_kernel
def _violation(fit: Slot) -> float:
    """The largest breach of the optimality conditions in the working set. It also sets up a Newton step.

    With g = x . residual, the conditions are g = l1 sign(beta) + l2 beta, or |g| <= l1 where beta is zero.
    """
    state, table = fit.state, fit.table
    curvature = update_residuals(fit, fit.risk_sets) + RIDGE
    correlate(fit, 0, state.size, RESIDUAL)
    _release_breaches(fit)
    worst = rows_of(0.0)
    for j in range(0, state.size, ROWS):
        beta, factor = load_rows(table, (BETA, j)), load_rows(table, (FACTOR, j))
        l2 = load_rows(table, (L2_FACTOR, j)) * state.l2 + only(rows_of(RIDGE), state.unpenalised - j)
        pull = load_rows(table, (PRODUCT, j)) - load_rows(table, (SIGN, j)) * factor * state.l1
        slack = only(pull - l2 * beta, state.free - j)
        store(table, (START, j), beta)
        store(table, (L2, j), l2)
        store(table, (PULL, j), pull)
        store(table, (SLACK, j), slack)
        store(table, (SCALE, j), rows_of(1.0) / (l2 + curvature))
        worst = larger(worst, filled(magnitude(slack), math.inf))
    return float(highest(worst))


@inner_kernel
def _objective(fit: Slot, share: float) -> float:
    """After this share of the Newton step."""
    table, result = fit.table, log_loss(fit, fit.risk_sets, share)
    for j in range(fit.state.size):
        beta = table[START, j] + share * (table[BETA, j] - table[START, j])
        result += table[FACTOR, j] * fit.state.l1 * abs(beta) + table[L2, j] * beta * beta / 2
    return result


@inner_kernel
def _backtrack(fit: Slot) -> float:
    """Halve a long Newton step until it lowers the objective. Returns the share that is taken."""
    longest = 0.0
    for c in range(fit.samples.shape[1]):
        for i in range(fit.state.height):
            longest = max(longest, abs(fit.samples[MOVED, c, i]))
    if longest <= SAFE_MOVE:
        return 1.0
    share, before = 1.0, _objective(fit, 0.0)
    while share * longest > SAFE_MOVE and not _objective(fit, share) <= before:
        share /= 2
    if share < 1:
        for j in range(fit.state.size):
            fit.table[BETA, j] = fit.table[START, j] + share * (fit.table[BETA, j] - fit.table[START, j])
            if j >= fit.state.free and fit.table[BETA, j] != 0:
                release(fit, j)
    return share


@inlined_kernel
def solve(fit: Slot) -> None:
    """Take Newton steps until `state.violation` is within the tolerance, or there is no hope of it."""
    state = fit.state
    if not state.inverted:  # keeping one up would have cost about this many iterations a penalty
        state.debt = max(0.0, state.debt - 3 - 0.3 * state.free * state.free / state.height)
    predict(fit, 0, state.height)
    lowest = math.inf
    for steps_left in range(MOST_STEPS, -1, -1):
        state.violation = _violation(fit)
        if state.violation <= state.tolerance or state.violation == math.inf or not steps_left:
            return
        # On tall data, checking the model costs as much as checking the real thing, so it is skipped
        # while that keeps paying.
        free = state.free
        hasty = state.height > 4 * free and state.violation < lowest / 10
        lowest = min(lowest, state.violation)
        state.coarse = free >= state.large and MOST_STEPS - steps_left < COARSE_STEPS
        if state.coarse:
            coarsen(fit)
        forcing = COARSE_FORCING if state.coarse else FORCING
        minimise_model(fit, max(SPARE * state.tolerance, forcing * lowest), hasty)
        share = 1.0 if state.loss == SQUARED else _backtrack(fit)
        if share < 1 or state.free != free or state.coarse:
            predict(fit, 0, state.height)
        else:
            for c in range(fit.samples.shape[1]):
                for i in range(state.height):
                    fit.samples[ETA, c, i] += fit.samples[MOVED, c, i]
