"""The two products with the working set's columns, which are most of the solver's arithmetic.

Each takes four columns at a time, to keep four independent sums in flight.
"""

from palladio_ray.compiled.kernels import hot_kernel
from palladio_ray.compiled.lanes import ROWS, fma, load_rows, rows_of, store, total
from palladio_ray.models.path.state import OUTPUT, PRODUCT, Slot


@hot_kernel
def correlate(fit: Slot, first: int, end: int, field: int) -> None:
    """PRODUCT_j = column_j . samples[field, output_j] over the fitted rows, for j in [first, end)."""
    table, outputs, columns, samples = fit.table, fit.labels[OUTPUT], fit.columns, fit.samples
    height = fit.state.height
    for a in range(first, end, 4):
        b, c, d = min(a + 1, end - 1), min(a + 2, end - 1), min(a + 3, end - 1)
        sa = sb = sc = sd = rows_of(0.0)
        if samples.shape[1] == 1:
            for i in range(0, height, ROWS):
                shared = load_rows(samples, (field, 0, i))
                sa, sb = (
                    fma(load_rows(columns, (a, i)), shared, sa),
                    fma(load_rows(columns, (b, i)), shared, sb),
                )
                sc, sd = (
                    fma(load_rows(columns, (c, i)), shared, sc),
                    fma(load_rows(columns, (d, i)), shared, sd),
                )
        else:
            for i in range(0, height, ROWS):
                sa = fma(load_rows(columns, (a, i)), load_rows(samples, (field, outputs[a], i)), sa)
                sb = fma(load_rows(columns, (b, i)), load_rows(samples, (field, outputs[b], i)), sb)
                sc = fma(load_rows(columns, (c, i)), load_rows(samples, (field, outputs[c], i)), sc)
                sd = fma(load_rows(columns, (d, i)), load_rows(samples, (field, outputs[d], i)), sd)
        table[PRODUCT, a], table[PRODUCT, a + 1] = total(sa), total(sb)
        table[PRODUCT, a + 2], table[PRODUCT, a + 3] = total(sc), total(sd)


@hot_kernel
def clear(fit: Slot, field: int) -> None:
    for output in range(fit.samples.shape[1]):
        for i in range(0, fit.samples.shape[2], ROWS):
            store(fit.samples, (field, output, i), rows_of(0.0))


@hot_kernel
def combine(fit: Slot, amounts: int, first: int, end: int, field: int, top: int, bottom: int) -> None:
    """samples[field, output_j] += table[amounts, j] * column_j at places [top, bottom), j in [first, end)."""
    amount, columns, samples = fit.table[amounts], fit.columns, fit.samples
    j = first
    while samples.shape[1] == 1 and j + 4 <= end:
        a, b, c, d = amount[j], amount[j + 1], amount[j + 2], amount[j + 3]
        for i in range(top, bottom, ROWS):
            part = fma(load_rows(columns, (j + 1, i)), b, load_rows(columns, (j, i)) * a)
            part = fma(load_rows(columns, (j + 3, i)), d, fma(load_rows(columns, (j + 2, i)), c, part))
            store(samples, (field, 0, i), load_rows(samples, (field, 0, i)) + part)
        j += 4
    for k in range(j, end):
        a, output = amount[k], fit.labels[OUTPUT, k]
        for i in range(top, bottom, ROWS):
            at = (field, output, i)
            store(samples, at, fma(load_rows(columns, (k, i)), a, load_rows(samples, at)))
