"""The products that steer a Newton step, from a 16-bit copy of the columns once a fit is large.

Reading the columns is then most of the time, and these are a quarter of the bytes. They are good to about
four digits, and a step needs no more. The gradients that start and certify it are always in float64.
"""

from palladio_ray.compiled.kernels import hot_kernel, inner_kernel
from palladio_ray.compiled.lanes import (
    BLOCK,
    ROWS,
    fma,
    highest,
    larger,
    load_block,
    load_rows,
    magnitude,
    rounded,
    rows_of,
    singles_of,
    store,
    total,
)
from palladio_ray.compiled.moments import TINY
from palladio_ray.models.path.products import combine, correlate
from palladio_ray.models.path.state import CHANGE, GRAIN, LARGEST_CODE, OUTPUT, PRODUCT, Slot


@inner_kernel
def coarsen(fit: Slot) -> None:
    """For free variables that lack them: codes_j * GRAIN_j = column_j on the fitted rows, and 0 after."""
    height = fit.state.height
    for j in range(fit.state.free):
        if fit.table[GRAIN, j]:
            continue
        reach = rows_of(TINY)
        for i in range(0, height, ROWS):
            reach = larger(reach, magnitude(load_rows(fit.columns, (j, i))))
        fit.table[GRAIN, j] = highest(reach) / LARGEST_CODE
        per_grain = 1 / fit.table[GRAIN, j]
        store(fit.codes, (j, height // BLOCK * BLOCK), singles_of(0.0))
        for i in range(0, height, ROWS):
            store(fit.codes, (j, i), rounded(load_rows(fit.columns, (j, i)) * per_grain))


@inner_kernel
def _correlate(fit: Slot, first: int, end: int, field: int) -> None:
    codes, singles, outputs, height = fit.codes, fit.singles, fit.labels[OUTPUT], fit.state.height
    for output in range(len(singles)):
        store(singles, (output, height // BLOCK * BLOCK), singles_of(0.0))
        for i in range(0, height, ROWS):
            store(singles, (output, i), load_rows(fit.samples, (field, output, i)))
    for a in range(first, end, 2):
        b = min(a + 1, end - 1)
        sa = sb = singles_of(0.0)
        for i in range(0, height, BLOCK):
            sa = fma(load_block(singles, (outputs[a], i)), load_block(codes, (a, i)), sa)
            sb = fma(load_block(singles, (outputs[b], i)), load_block(codes, (b, i)), sb)
        fit.table[PRODUCT, a] = total(sa) * fit.table[GRAIN, a]
        fit.table[PRODUCT, b] = total(sb) * fit.table[GRAIN, b]


@inner_kernel
def _combine(fit: Slot, amounts: int, first: int, end: int) -> None:
    codes, singles, table, height = fit.codes, fit.singles, fit.table, fit.state.height
    alone = end == first + 1  # as when a variable is pinned: the other classes do not change
    lowest = fit.labels[OUTPUT, first] if alone else 0
    outputs = range(lowest, lowest + 1 if alone else len(singles))
    for output in outputs:
        for i in range(0, height, BLOCK):
            store(singles, (output, i), singles_of(0.0))
    j = first
    while len(singles) == 1 and j + 2 <= end:
        a = singles_of(table[amounts, j] * table[GRAIN, j])
        b = singles_of(table[amounts, j + 1] * table[GRAIN, j + 1])
        for i in range(0, height, BLOCK):
            part = fma(a, load_block(codes, (j, i)), load_block(singles, (0, i)))
            store(singles, (0, i), fma(b, load_block(codes, (j + 1, i)), part))
        j += 2
    for k in range(j, end):
        a, output = singles_of(table[amounts, k] * table[GRAIN, k]), fit.labels[OUTPUT, k]
        for i in range(0, height, BLOCK):
            store(singles, (output, i), fma(a, load_block(codes, (k, i)), load_block(singles, (output, i))))
    for output in outputs:
        for i in range(0, height, ROWS):
            at = (CHANGE, output, i)
            store(fit.samples, at, load_rows(fit.samples, at) + load_rows(singles, (output, i)))


@hot_kernel
def correlate_roughly(fit: Slot, first: int, end: int, field: int) -> None:
    """As `correlate`."""
    if fit.state.coarse:
        _correlate(fit, first, end, field)
    else:
        correlate(fit, first, end, field)


@hot_kernel
def add_change(fit: Slot, amounts: int, first: int, end: int) -> None:
    """As `combine`, into CHANGE on the fitted rows."""
    if fit.state.coarse:
        _combine(fit, amounts, first, end)
    else:
        combine(fit, amounts, first, end, CHANGE, 0, fit.state.height)
