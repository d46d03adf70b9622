"""The preconditioner for ill-conditioned fits: the inverse Hessian of the free variables.

Its curvatures are frozen when it is begun, and it follows variables in and out by rank-one updates. It only
has to be roughly right, since it steers the search and has no part in the certificate.
"""

from palladio_ray.arrays import Ints
from palladio_ray.compiled.kernels import hot_kernel, inner_kernel
from palladio_ray.compiled.lanes import (
    BLOCK,
    ROWS,
    block_of,
    fma,
    load_block,
    load_rows,
    store,
)
from palladio_ray.models.path.coarse import add_change, correlate_roughly
from palladio_ray.models.path.loss import bend
from palladio_ray.models.path.products import clear
from palladio_ray.models.path.state import (
    BENT,
    CHANGE,
    FROZEN_MEAN,
    GUESS,
    HAZARD,
    L2,
    L2_FACTOR,
    MEAN,
    PRODUCT,
    TENSION,
    Slot,
)

DAMPING = 1e-6  # keeps the inverse finite for duplicate columns, or more columns than rows
CACHED_VALUES = 2**13  # how much of the columns is reused while it is near at hand


@hot_kernel
def multiply(fit: Slot, field: int) -> None:
    """GUESS = inverse @ table[field], followed by a zero."""
    size = fit.state.inverted
    for i in range(0, size + 1, BLOCK):
        result = block_of(0.0)
        if i < size:
            for j in range(size):
                result = fma(load_block(fit.inverse, (j, i)), fit.table[field, j], result)
        store(fit.table, (GUESS, i), result)


@hot_kernel
def _add_outer(fit: Slot, scale: float) -> None:
    """inverse += scale * GUESS GUESS'."""
    size = fit.state.inverted
    for j in range(size):
        own = scale * fit.table[GUESS, j]
        for i in range(0, size, ROWS):
            row = load_rows(fit.inverse, (j, i))
            store(fit.inverse, (j, i), fma(load_rows(fit.table, (GUESS, i)), own, row))


@inner_kernel
def freeze(fit: Slot, risk_sets: Ints | None) -> None:
    """Begin an empty inverse at the present curvatures."""
    fit.state.inverted, fit.state.frozen_l2 = 0, fit.state.l2
    for c in range(fit.samples.shape[1]):
        for i in range(0, fit.state.height, ROWS):
            store(fit.samples, (FROZEN_MEAN, c, i), load_rows(fit.samples, (MEAN, c, i)))
    if risk_sets is not None:
        for field in (HAZARD, TENSION):
            for i in range(0, fit.state.height, ROWS):
                store(fit.samples, (field + 1, 0, i), load_rows(fit.samples, (field, 0, i)))


@inner_kernel
def _border(fit: Slot) -> None:
    """Take in the next variable, whose Hessian row (h, d) is waiting in its row of M.

    M gains (M h, -1)(M h, -1)' / (d - h' M h).
    """
    state, table, inverse = fit.state, fit.table, fit.inverse
    last = state.inverted
    factor = table[L2_FACTOR, last]
    diagonal = inverse[last, last] + (factor * state.frozen_l2 if factor else table[L2, last])
    for i in range(0, last + 1, BLOCK):
        store(table, (PRODUCT, i), load_block(inverse, (last, i)))
        store(inverse, (last, i), block_of(0.0))
    multiply(fit, PRODUCT)
    pivot = diagonal
    for j in range(last):
        pivot -= table[PRODUCT, j] * table[GUESS, j]
        if last % BLOCK == 0:
            store(inverse, (j, last), block_of(0.0))
    table[GUESS, last] = -1.0
    state.inverted += 1
    _add_outer(fit, 1 / (max(pivot, 0.0) + DAMPING * diagonal + 1e-30))


@inner_kernel
def extend(fit: Slot, count: int) -> None:
    """Take in the next variables, at most BATCH. Their Hessian rows share one trip through the columns."""
    state, first = fit.state, fit.state.inverted
    for k in range(count):
        fit.table[GUESS, first + k] = 1.0
        clear(fit, CHANGE)
        add_change(fit, GUESS, first + k, first + k + 1)
        bend(fit, fit.risk_sets, CHANGE, FROZEN_MEAN, BENT + k)
    stride = 32 if state.coarse else 4 * (CACHED_VALUES // (4 * state.height + 1) + 1)
    for start in range(0, first + count, stride):
        for k in range(count):
            end = min(start + stride, first + k + 1)
            correlate_roughly(fit, start, end, BENT + k)
            for j in range(start, end):
                fit.inverse[first + k, j] = fit.table[PRODUCT, j]
    for _ in range(count):
        _border(fit)


@inner_kernel
def eliminate(fit: Slot, j: int) -> None:
    """Take out variable j, by M -= m_j m_j' / m_jj, and move the last one's row and column to its place."""
    inverse, last = fit.inverse, fit.state.inverted - 1
    for i in range(0, last + 1, ROWS):
        store(fit.table, (GUESS, i), load_rows(inverse, (j, i)))
    _add_outer(fit, -1 / inverse[j, j])
    for i in range(0, last + 1, ROWS):
        store(inverse, (j, i), load_rows(inverse, (last, i)))
    for i in range(last):
        inverse[i, j] = inverse[i, last]
        inverse[i, last] = 0.0
    fit.state.inverted = last
