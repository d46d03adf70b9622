"""Room for a large matrix, and the threads that fill it."""

import mmap
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import numpy as np

from palladio_ray.arrays import Floats

THREADS = min(4, os.cpu_count() or 1)
Block = TypeVar("Block")
Result = TypeVar("Result")


def new_matrix(rows: int, columns: int) -> Floats:
    """In ordinary pages: the huge ones that numpy asks for can be four times slower on a virtual machine."""
    try:
        pages = mmap.mmap(-1, max(1, 8 * rows * columns), access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    return np.frombuffer(pages, np.float64, rows * columns).reshape(rows, columns)


def ahead(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """In order, and a few blocks ahead: numpy and Arrow work outside the interpreter's lock."""
    blocks = iter(blocks)
    yield from map(work, islice(blocks, 2))
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[Future[Result]] = deque()
        for block in blocks:
            running.append(pool.submit(work, block))
            if len(running) > THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
