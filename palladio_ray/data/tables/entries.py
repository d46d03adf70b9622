"""A matrix that is still in its file."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palladio_ray.arrays import Floats

Places = NDArray[np.integer]


class Entries(NamedTuple):
    """Some values of a matrix, each with its place. Values at one place add up, and all others are zero."""

    rows: Places
    columns: Places
    values: NDArray[Any]


Stream = Callable[[], Iterable[Entries]]


def unread(rows: int, columns: int) -> Floats:
    """What stands for the values meanwhile. It takes no memory."""
    return np.broadcast_to(np.nan, (rows, columns))
