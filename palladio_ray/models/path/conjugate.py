"""A Newton step: conjugate gradients on the quadratic model, with every free variable kept to its sign.

With signs fixed the l1 term is linear, so the model is smooth and a line search can be exact.
"""

import math

from palladio_ray.compiled.kernels import hot_kernel, inlined_kernel
from palladio_ray.compiled.lanes import (
    ROWS,
    exceeds,
    fma,
    load_rows,
    lowest_bit,
    magnitude,
    only,
    rows_of,
    store,
    total,
)
from palladio_ray.models.path.coarse import add_change, correlate_roughly
from palladio_ray.models.path.inverse import extend, freeze, multiply
from palladio_ray.models.path.loss import bend
from palladio_ray.models.path.products import clear, combine
from palladio_ray.models.path.state import (
    BATCH,
    BENT,
    BETA,
    CHANGE,
    DIRECTION,
    GUESS,
    L2,
    MEAN,
    MOVED,
    PRODUCT,
    PULL,
    SCALE,
    SIGN,
    SLACK,
    Slot,
)
from palladio_ray.models.path.working_set import pin

MOST_ITERATIONS = 500
LEAP = 0.5  # of the way to the minimum along a direction
FEW = 0.02  # pinning this share of a large fit leaves the earlier directions nearly conjugate


@inlined_kernel
def _tend_inverse(fit: Slot) -> bool:
    """Begin a new inverse once the iterations spent without it would have paid for it. Says if it changed.

    One that has outgrown the size at which it was judged worthwhile is dropped, and judged again.
    """
    state = fit.state
    size = state.free
    if size >= len(fit.inverse) or size > state.worth:
        state.inverted = 0
    # An iteration takes 2 m n multiplications; an inverse takes m^2 n / 2 + 2 m^3 / 3, at twice the pace.
    if size < len(fit.inverse) and state.debt > 10 + size / 8 + size * size / (6 * state.height):
        if state.inverted == 0:
            state.worth = max(size + size // 2 + 8, state.height // 4)
        state.debt = 0.0
        freeze(fit, fit.risk_sets)
    elif state.inverted == 0 or state.inverted == size:
        return False
    while state.inverted < size:
        extend(fit, min(BATCH, size - state.inverted))
    return True


@hot_kernel
def _precondition(fit: Slot) -> float:
    """GUESS = M SLACK, M being the inverse or the diagonal. Returns GUESS . SLACK."""
    state, table = fit.state, fit.table
    if state.inverted:
        multiply(fit, SLACK)
    agreement = rows_of(0.0)
    for j in range(0, state.free, ROWS):
        slack = load_rows(table, (SLACK, j))
        if not state.inverted:
            store(table, (GUESS, j), slack * load_rows(table, (SCALE, j)))
        agreement += only(slack * load_rows(table, (GUESS, j)), state.free - j)
    return float(total(agreement))


@hot_kernel
def _first_zero(fit: Slot, length: float) -> tuple[float, int]:
    """How far along the direction a variable first reaches zero, and which; (length, -1) if none does."""
    table, blocking = fit.table, -1
    for j in range(0, fit.state.free, ROWS):
        end = fma(load_rows(table, (DIRECTION, j)), length, load_rows(table, (BETA, j)))
        crossing = exceeds(rows_of(0.0), only(end * load_rows(table, (SIGN, j)), fit.state.free - j))
        while crossing:
            k = j + lowest_bit(crossing)
            crossing &= crossing - 1
            if table[SIGN, k] * table[DIRECTION, k] < 0 and -table[BETA, k] / table[DIRECTION, k] <= length:
                length, blocking = max(-table[BETA, k] / table[DIRECTION, k], 0.0), k
    return length, blocking


@hot_kernel
def _search(fit: Slot) -> None:
    """Go to the model's first minimum along the direction, pinning variables that reach zero on the way."""
    state, table, samples = fit.state, fit.table, fit.samples
    clear(fit, CHANGE)
    add_change(fit, DIRECTION, 0, state.free)
    while True:
        curvature, cross = bend(fit, fit.risk_sets, CHANGE, MEAN, BENT)
        slopes = ridge = rows_of(0.0)
        for j in range(0, state.free, ROWS):
            direction, l2 = load_rows(table, (DIRECTION, j)), load_rows(table, (L2, j))
            pull = load_rows(table, (PULL, j)) - l2 * load_rows(table, (BETA, j))
            slopes += only(direction * pull, state.free - j)
            ridge += only(direction * direction * l2, state.free - j)
        slope = total(slopes) - cross
        curvature += total(ridge)
        if not (slope > 0 and curvature < math.inf):
            return
        whole = slope / max(curvature, 1e-20 * slope)
        length, blocking = _first_zero(fit, whole)
        # Each stop costs a pass over every class, and with many classes there are many stops. So these fits
        # leap, and set back the variables that overshoot.
        leaps = state.coarse and samples.shape[1] > 1 and not state.inverted
        if leaps:
            length = max(length, LEAP * whole)
        for j in range(0, state.free, ROWS):
            store(
                table, (BETA, j), fma(load_rows(table, (DIRECTION, j)), length, load_rows(table, (BETA, j)))
            )
        for c in range(samples.shape[1]):
            for i in range(0, state.height, ROWS):
                moved = fma(load_rows(samples, (CHANGE, c, i)), length, load_rows(samples, (MOVED, c, i)))
                store(samples, (MOVED, c, i), moved)
        if blocking < 0:
            return
        for j in range(state.free - 1, -1, -1) if leaps else range(blocking, blocking - 1, -1):
            if j == blocking or table[SIGN, j] * table[BETA, j] < 0:
                if leaps:
                    table[BETA, j] *= -1
                    combine(fit, BETA, j, j + 1, MOVED, 0, state.height)
                table[DIRECTION, j] *= -1
                add_change(fit, DIRECTION, j, j + 1)
                pin(fit, j)


@hot_kernel
def _update_slack(fit: Slot, goal: float) -> bool:
    """SLACK = PULL - l2 beta - x . H MOVED. Says whether any is larger than `goal`."""
    table, free, over = fit.table, fit.state.free, 0
    bend(fit, fit.risk_sets, MOVED, MEAN, BENT)
    correlate_roughly(fit, 0, free, BENT)
    for j in range(0, free, ROWS):
        pull = load_rows(table, (PULL, j)) - load_rows(table, (L2, j)) * load_rows(table, (BETA, j))
        slack = only(pull - load_rows(table, (PRODUCT, j)), free - j)
        store(table, (SLACK, j), slack)
        over |= exceeds(magnitude(slack), goal)
    return over != 0


@inlined_kernel
def minimise_model(fit: Slot, goal: float, hasty: bool) -> None:
    """Move the free variables until no slack is larger than `goal`. If `hasty`, trust the inverse to."""
    state, table = fit.state, fit.table
    clear(fit, MOVED)
    before = 0.0
    for iteration in range(MOST_ITERATIONS):
        restart = _tend_inverse(fit) or before == 0
        agreement = _precondition(fit)
        if not 0 < agreement < 1e100:  # rounding has spoilt the inverse
            state.inverted = 0
            return
        free, momentum = state.free, 0.0 if restart else agreement / before
        for j in range(0, free, ROWS):
            direction = fma(load_rows(table, (DIRECTION, j)), momentum, load_rows(table, (GUESS, j)))
            store(table, (DIRECTION, j), only(direction, free - j))
        _search(fit)
        before = (
            agreement
            if state.free == free or (state.coarse and free - state.free < FEW * free and not state.inverted)
            else 0.0
        )
        if not state.inverted or (iteration and before):
            state.debt += 0.25 if state.coarse else 1
        if (hasty and before and state.inverted) or not _update_slack(fit, goal):
            return
