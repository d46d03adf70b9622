"""Between numpy and Arrow by their buffers: pyarrow's own conversions import pandas when it is installed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from palladio_ray.arrays import Ints, Mask

Bytes = NDArray[np.uint8]
Strings = Any  # a pyarrow.LargeStringArray


def from_bytes(offsets: Ints, data: bytes | Bytes, valid: Mask | None = None) -> Strings:
    buffers = [_bits(valid), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def to_bytes(cells: Strings) -> tuple[Ints, Bytes]:
    """Where each string starts and the last one ends, and the UTF-8 that those offsets point into."""
    _, offsets, data = cells.buffers()
    return (
        np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset),
        np.frombuffer(data or b"", np.uint8),
    )


def strings(texts: Sequence[str]) -> Strings:
    encoded = [text.encode(errors="replace") for text in texts]
    return from_bytes(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def from_numpy(values: NDArray[Any], valid: Mask | None = None) -> Any:
    if values.dtype.kind in "US":
        return strings([text.decode() if isinstance(text, bytes) else text for text in values.tolist()])
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = _bits(values) if values.dtype == bool else pa.py_buffer(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_bits(valid), data])


def _bits(flags: Mask | None) -> Any:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_numpy(array: Any, dtype: type) -> NDArray[Any]:
    """A read-only view of an array of numbers. What stands in the place of a null is undefined."""
    return np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset : array.offset + len(array)]


def to_mask(flags: Any) -> Mask:
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def take(cells: Strings, positions: NDArray[np.integer]) -> Strings:
    return cells.take(from_numpy(positions))
