"""The two products with the working set's columns, which are most of the solver's arithmetic.

Each takes four columns at a time, to keep four independent sums in flight.
"""

from palladio_ray.models.path.lanes import ROWS, fma, inner_kernel, load_rows, rows_of, store, total
from palladio_ray.models.path.state import Fit


@inner_kernel
def correlate(fit: Fit, first: int, end: int, field: int) -> None:
    """product_j = column_j . samples[field, output_j] over the fitted rows, for j in [first, end)."""
    variables, columns, samples = fit.variables, fit.columns, fit.samples
    for a in range(first, end, 4):
        b, c, d = min(a + 1, end - 1), min(a + 2, end - 1), min(a + 3, end - 1)
        va, vb, vc, vd = variables[a], variables[b], variables[c], variables[d]
        sa = sb = sc = sd = rows_of(0.0)
        for i in range(0, fit.state.height, ROWS):
            sa = fma(load_rows(columns, (a, i)), load_rows(samples, (field, va.output, i)), sa)
            sb = fma(load_rows(columns, (b, i)), load_rows(samples, (field, vb.output, i)), sb)
            sc = fma(load_rows(columns, (c, i)), load_rows(samples, (field, vc.output, i)), sc)
            sd = fma(load_rows(columns, (d, i)), load_rows(samples, (field, vd.output, i)), sd)
        va.product, vb.product, vc.product, vd.product = total(sa), total(sb), total(sc), total(sd)


@inner_kernel
def clear(fit: Fit, field: int) -> None:
    for output in range(fit.samples.shape[1]):
        for i in range(0, fit.samples.shape[2], ROWS):
            store(fit.samples, (field, output, i), rows_of(0.0))


@inner_kernel
def combine(fit: Fit, first: int, end: int, field: int, top: int, bottom: int) -> None:
    """samples[field, output_j] += direction_j * column_j at places [top, bottom), for j in [first, end)."""
    variables, columns, samples = fit.variables, fit.columns, fit.samples
    j = first
    while samples.shape[1] == 1 and j + 4 <= end:
        a, b = variables[j].direction, variables[j + 1].direction
        c, d = variables[j + 2].direction, variables[j + 3].direction
        for i in range(top, bottom, ROWS):
            part = fma(load_rows(columns, (j + 1, i)), b, load_rows(columns, (j, i)) * a)
            part = fma(load_rows(columns, (j + 3, i)), d, fma(load_rows(columns, (j + 2, i)), c, part))
            store(samples, (field, 0, i), load_rows(samples, (field, 0, i)) + part)
        j += 4
    for k in range(j, end):
        a, output = variables[k].direction, variables[k].output
        for i in range(top, bottom, ROWS):
            at = (field, output, i)
            store(samples, at, fma(load_rows(columns, (k, i)), a, load_rows(samples, at)))
