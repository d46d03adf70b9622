"""Moving variables into a fit's working set, and between its free and zero parts."""

import math

from palladio_ray.compiled.kernels import inner_kernel
from palladio_ray.compiled.lanes import BLOCK, ROWS, load_block, load_rows, prefetch, rows_of, store
from palladio_ray.compiled.moments import CENTRE, FILL, SPREAD
from palladio_ray.models.path.inverse import eliminate
from palladio_ray.models.path.state import (
    BETA,
    COLUMN,
    DIRECTION,
    FACTOR,
    GRAIN,
    INTERCEPT,
    L2_FACTOR,
    OUTPUT,
    TABLE_FIELDS,
    Problem,
    Slot,
)

AHEAD = 24  # rows: the CPU does not foresee a stride so long


@inner_kernel
def _copy_of(problem: Problem, column: int) -> int:
    """The row of `copies` that holds the column. It takes the place of the oldest."""
    copied, rows = problem.copied, problem.rows
    row = copied[column]
    if row < 0 or copied[-1] - row > len(problem.copies):
        row = copied[column] = copied[-1]
        copied[-1] += 1
        copy = problem.copies[row % len(problem.copies)]
        for i in range(len(rows)):
            prefetch(problem.X, (rows[min(i + AHEAD, len(rows) - 1)], column))
            copy[i] = problem.X[rows[i], column]
    return int(row % len(problem.copies))


@inner_kernel
def admit(problem: Problem, fit: Slot, column: int, output: int) -> None:
    """Append a variable at zero, with its column imputed and standardised. The caller sees to the room."""
    index, j = fit.state.index, fit.state.size
    fit.state.size += 1
    fit.labels[COLUMN, j], fit.labels[OUTPUT, j] = column, output
    for field in range(TABLE_FIELDS):
        fit.table[field, j] = 0.0
    for i in range(0, fit.columns.shape[1], ROWS):
        store(fit.columns, (j, i), rows_of(0.0))
    if column == INTERCEPT:
        for i in range(len(problem.rows)):
            fit.columns[j, fit.places[i]] = 1.0
        return
    centre, spread = problem.moments[CENTRE, index, column], problem.moments[SPREAD, index, column]
    if column < problem.n_features:
        unit = problem.units[index] / spread if problem.units[index] else 1.0
        fit.table[FACTOR, j] = unit * problem.penalty[min(index, len(problem.penalty) - 1), column]
        fit.table[L2_FACTOR, j] = unit * fit.table[FACTOR, j]
    if spread > 0:
        per_spread, fill = 1 / spread, problem.moments[FILL, index, column]
        row = _copy_of(problem, column) if len(problem.copies) else -1
        for i in range(len(problem.rows)):
            x = problem.copies[row, i] if row >= 0 else problem.X[problem.rows[i], column]
            fit.columns[j, fit.places[i]] = ((fill if math.isnan(x) else x) - centre) * per_spread


@inner_kernel
def swap(fit: Slot, a: int, b: int) -> None:
    if a == b:
        return
    for field in (COLUMN, OUTPUT):
        fit.labels[field, a], fit.labels[field, b] = fit.labels[field, b], fit.labels[field, a]
    for field in range(TABLE_FIELDS):
        fit.table[field, a], fit.table[field, b] = fit.table[field, b], fit.table[field, a]
    for i in range(0, fit.columns.shape[1], ROWS):
        held = load_rows(fit.columns, (a, i))
        store(fit.columns, (a, i), load_rows(fit.columns, (b, i)))
        store(fit.columns, (b, i), held)
    for i in range(0, fit.state.height if fit.table[GRAIN, a] or fit.table[GRAIN, b] else 0, BLOCK):
        held = load_block(fit.codes, (a, i))
        store(fit.codes, (a, i), load_block(fit.codes, (b, i)))
        store(fit.codes, (b, i), held)


@inner_kernel
def release(fit: Slot, j: int) -> None:
    """Let variable j move, on the side of zero that its sign says."""
    swap(fit, j, fit.state.free)
    fit.state.free += 1


@inner_kernel
def pin(fit: Slot, j: int) -> None:
    """Hold variable j at zero. Only variables after it change places."""
    fit.table[BETA, j] = fit.table[DIRECTION, j] = 0.0
    if j < fit.state.inverted:
        eliminate(fit, j)
        swap(fit, j, fit.state.inverted)
        j = fit.state.inverted
    fit.state.free -= 1
    swap(fit, j, fit.state.free)
