"""The preconditioner for ill-conditioned fits: the inverse Hessian of the free variables.

Its curvatures are frozen when it is begun, and it follows variables in and out by rank-one updates. It only
has to be roughly right, since it steers the search and has no part in the certificate.
"""

from palladio_ray.models.path.lanes import (
    BLOCK,
    ROWS,
    block_of,
    fma,
    inner_kernel,
    load_block,
    load_rows,
    store,
)
from palladio_ray.models.path.loss import bend
from palladio_ray.models.path.products import clear, combine, correlate
from palladio_ray.models.path.state import BENT, CHANGE, FROZEN_MEAN, MEAN, Fit

GIVEN, SOLVED = range(2)  # rows of `Fit.sides`
DAMPING = 1e-6  # keeps the inverse finite for duplicate columns, or more columns than rows


@inner_kernel
def multiply(fit: Fit) -> None:
    """sides[SOLVED] = inverse @ sides[GIVEN]."""
    size = fit.state.inverted
    for i in range(0, size + 1, BLOCK):
        result = block_of(0.0)
        if i < size:
            for j in range(size):
                result = fma(load_block(fit.inverse, (j, i)), fit.sides[GIVEN, j], result)
        store(fit.sides, (SOLVED, i), result)


@inner_kernel
def _add_outer(fit: Fit, scale: float) -> None:
    """inverse += scale * s s', for s = sides[SOLVED]."""
    size = fit.state.inverted
    for j in range(size):
        own = scale * fit.sides[SOLVED, j]
        for i in range(0, size, ROWS):
            row = load_rows(fit.inverse, (j, i))
            store(fit.inverse, (j, i), fma(load_rows(fit.sides, (SOLVED, i)), own, row))


@inner_kernel
def freeze(fit: Fit) -> None:
    """Begin an empty inverse at the present curvatures."""
    fit.state.inverted, fit.state.frozen_l2 = 0, fit.state.l2
    for c in range(fit.samples.shape[1]):
        for i in range(0, fit.state.height, ROWS):
            store(fit.samples, (FROZEN_MEAN, c, i), load_rows(fit.samples, (MEAN, c, i)))


@inner_kernel
def border(fit: Fit) -> None:
    """Take in the next variable, whose Hessian row is (h, d): add (M h, -1)(M h, -1)' / (d - h' M h) to M."""
    state, variables = fit.state, fit.variables
    last = state.inverted
    new = variables[last]
    new.direction = 1.0
    clear(fit, CHANGE)
    combine(fit, last, last + 1, CHANGE, 0, state.height)
    diagonal = bend(fit, CHANGE, FROZEN_MEAN)[0]
    diagonal += new.factor * new.factor * state.frozen_l2 if new.factor else new.l2
    correlate(fit, 0, last, BENT)
    for j in range(last):
        fit.sides[GIVEN, j] = variables[j].product
    multiply(fit)
    pivot = diagonal
    for j in range(last):
        pivot -= fit.sides[GIVEN, j] * fit.sides[SOLVED, j]
        if last % BLOCK == 0:
            store(fit.inverse, (j, last), block_of(0.0))
    for i in range(0, last + 1, BLOCK):
        store(fit.inverse, (last, i), block_of(0.0))
    fit.sides[SOLVED, last] = -1.0
    state.inverted += 1
    _add_outer(fit, 1 / (max(pivot, 0.0) + DAMPING * diagonal + 1e-30))


@inner_kernel
def eliminate(fit: Fit, j: int) -> None:
    """Take out variable j, by M -= m_j m_j' / m_jj, and move the last one's row and column to its place."""
    inverse, last = fit.inverse, fit.state.inverted - 1
    for i in range(0, last + 1, ROWS):
        store(fit.sides, (SOLVED, i), load_rows(inverse, (j, i)))
    _add_outer(fit, -1 / inverse[j, j])
    for i in range(0, last + 1, ROWS):
        store(inverse, (j, i), load_rows(inverse, (last, i)))
    for i in range(last):
        inverse[i, j] = inverse[i, last]
        inverse[i, last] = 0.0
    fit.state.inverted = last
