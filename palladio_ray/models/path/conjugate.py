"""A Newton step: conjugate gradients on the quadratic model, with every free variable kept to its sign.

With signs fixed the l1 term is linear, so the model is smooth. Each line search is exact, and lowers it.
"""

from palladio_ray.models.path.inverse import GIVEN, SOLVED, border, freeze, multiply
from palladio_ray.models.path.lanes import ROWS, fma, inner_kernel, load_rows, store
from palladio_ray.models.path.loss import bend
from palladio_ray.models.path.products import clear, combine, correlate
from palladio_ray.models.path.state import BENT, CHANGE, MEAN, MOVED, Fit
from palladio_ray.models.path.working_set import pin

MOST_ITERATIONS = 500


@inner_kernel
def _tend_inverse(fit: Fit) -> bool:
    """Begin a new inverse once the iterations spent without one would have paid for it. Says if it changed."""
    state = fit.state
    size = state.free
    if size >= len(fit.inverse) or size > state.worth:
        state.inverted = 0
    # An iteration takes 2 m n multiplications, and an inverse m^2 n / 2 + 2 m^3 / 3.
    if size < len(fit.inverse) and state.debt > 10 + size / 4 + size * size / (3 * state.height):
        if state.inverted == 0:
            state.worth = size + size // 2 + 8
        state.debt = 0.0
        freeze(fit)
    elif state.inverted == 0 or state.inverted == size:
        return False
    while state.inverted < size:
        border(fit)
    return True


@inner_kernel
def _precondition(fit: Fit) -> float:
    """guess = M slack, M being the inverse or the diagonal. Returns guess . slack."""
    variables, agreement = fit.variables, 0.0
    if fit.state.inverted:
        for j in range(fit.state.free):
            fit.sides[GIVEN, j] = variables[j].slack
        multiply(fit)
        for j in range(fit.state.free):
            variables[j].guess = fit.sides[SOLVED, j]
            agreement += variables[j].guess * variables[j].slack
        if agreement > 0:
            return agreement
        fit.state.inverted, agreement = 0, 0.0  # rounding has spoilt it
    for j in range(fit.state.free):
        variables[j].guess = variables[j].scale * variables[j].slack
        agreement += variables[j].guess * variables[j].slack
    return agreement


@inner_kernel
def _search(fit: Fit) -> None:
    """Go to the model's first minimum along the direction, pinning each variable that reaches zero on the way."""
    state, variables, samples = fit.state, fit.variables, fit.samples
    clear(fit, CHANGE)
    combine(fit, 0, state.free, CHANGE, 0, state.height)
    while True:
        curvature, cross = bend(fit, CHANGE, MEAN)
        slope = -cross
        for j in range(state.free):
            v = variables[j]
            slope += v.direction * (v.pull - v.l2 * v.beta)
            curvature += v.direction * v.direction * v.l2
        if not slope > 0:
            return
        length, blocking = slope / max(curvature, 1e-20 * slope), -1
        for j in range(state.unpenalised, state.free):
            v = variables[j]
            if v.sign * (v.beta + length * v.direction) < 0 and v.sign * v.direction < 0:
                length, blocking = max(-v.beta / v.direction, 0.0), j
        for j in range(state.free):
            variables[j].beta += length * variables[j].direction
        for c in range(samples.shape[1]):
            for i in range(0, state.height, ROWS):
                moved = fma(load_rows(samples, (CHANGE, c, i)), length, load_rows(samples, (MOVED, c, i)))
                store(samples, (MOVED, c, i), moved)
        if blocking < 0:
            return
        variables[blocking].direction *= -1
        combine(fit, blocking, blocking + 1, CHANGE, 0, state.height)
        pin(fit, blocking)


@inner_kernel
def minimise_model(fit: Fit, goal: float) -> None:
    """Move the free variables until no slack = pull - l2 beta - x . H MOVED is larger than `goal`."""
    state, variables = fit.state, fit.variables
    clear(fit, MOVED)
    before = 0.0
    for iteration in range(MOST_ITERATIONS):
        restart = _tend_inverse(fit) or before == 0
        agreement = _precondition(fit)
        momentum = 0.0 if restart else agreement / before
        for j in range(state.free):
            variables[j].direction = variables[j].guess + momentum * variables[j].direction
        free = state.free
        _search(fit)
        before = agreement if state.free == free else 0.0
        if not state.inverted or (iteration and before):
            state.debt += 1

        bend(fit, MOVED, MEAN)
        correlate(fit, 0, state.free, BENT)
        worst = 0.0
        for j in range(state.free):
            v = variables[j]
            v.slack = v.pull - v.l2 * v.beta - v.product
            worst = max(worst, abs(v.slack))
        if not worst > goal:
            return
