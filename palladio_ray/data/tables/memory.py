"""Room for a large matrix, and the threads that fill it."""

import mmap
import os

import numpy as np

from palladio_ray.arrays import Floats

THREADS = min(4, os.cpu_count() or 1)


def new_matrix(rows: int, columns: int) -> Floats:
    """In ordinary pages: the huge ones that numpy asks for can be four times slower on a virtual machine."""
    try:
        pages = mmap.mmap(-1, max(1, 8 * rows * columns), access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    return np.frombuffer(pages, np.float64, rows * columns).reshape(rows, columns)
