"""The sums of a matrix's rows, which never need all of it in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled import kernel
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.entries import Places, Stream
from palladio_ray.errors import InputError


def row_sums(source: str, stream: Stream, pool_of: Ints, width: int) -> Floats:
    """Row i is added to row `pool_of[i]` of the result, or left out if that is -1."""
    height = int(pool_of.max(initial=-1)) + 1
    try:
        limits.check_shape(source, height, width)
    except InputError as error:
        raise InputError(f"{error} If the rows are single cells, name their donors in data.pool.") from None
    sums = np.zeros((height, width))
    for rows, columns, values in stream():
        rows, columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
        values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
        if not _add(sums, pool_of, rows, columns, values):
            raise InputError(
                f"{source} cannot be read as a sparse matrix: a value lies outside it. Copy or save it again."
            )
    return sums


@kernel()
def _add(sums: Floats, pool_of: Ints, rows: Places, columns: Places, values: NDArray[Any]) -> bool:
    for entry in range(len(values)):
        row, column = rows[entry], columns[entry]
        if not (0 <= row < len(pool_of) and 0 <= column < sums.shape[1]):
            return False
        if pool_of[row] >= 0:
            sums[pool_of[row], column] += values[entry]
    return True
