"""Working memory that outlives a fit, since fresh pages cost about as much as the arithmetic done on them."""

import math
import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64
_kept = threading.local()


def scratch(name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """An aligned array of arbitrary contents, valid until this thread next asks for the same name."""
    buffers = vars(_kept)
    if name in buffers and buffers[name][1].shape == shape:
        array: NDArray[Any] = buffers[name][1]
        return array
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = buffers.pop(name, (np.empty(0, np.uint8),))[0]
    if len(memory) < size:
        memory = np.empty(size + CACHE_LINE, np.uint8)
        memory = memory[-memory.ctypes.data % CACHE_LINE :]
    shaped: NDArray[Any] = memory[:size].view(dtype).reshape(shape)
    buffers[name] = memory, shaped
    return shaped


def release() -> None:
    """Give back this thread's buffers."""
    vars(_kept).clear()
