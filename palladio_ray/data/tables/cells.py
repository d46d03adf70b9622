"""What a cell of text is: a number, a missing value, or a word."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from palladio_ray.arrays import Floats, Ints, Mask

Bytes = NDArray[np.uint8]
Strings = Any  # a pyarrow.LargeStringArray

MISSING = frozenset(
    ["", "?", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null",
     "<null>", "Filtered", "[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]"]
)  # fmt: skip
# Markers that a column of words may mean as a value, so that their spelling must not be lost.
ALSO_VALUES = ("null", "NULL", "Filtered")
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def strings(texts: Iterable[str]) -> Strings:
    return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())


def from_bytes(offsets: Ints, data: bytes | Bytes, valid: Mask | None = None) -> Strings:
    bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data), bits)


def to_bytes(cells: Strings) -> tuple[Ints, Bytes]:
    """Where each string starts and the last one ends, and the UTF-8 that those offsets point into."""
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return starts, np.frombuffer(data or b"", np.uint8)


def is_number(text: str) -> bool:
    return re.match(NUMBER, text) is not None


def among(cells: Strings, markers: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(cells, value_set=strings(markers)))


def matching(cells: Strings, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def parse_numbers(cells: Strings, decimal: str = ".") -> Floats:
    """Each cell's value, correctly rounded; NaN where it is not a number."""
    offsets, data = to_bytes(cells)
    if offsets[0] == offsets[-1]:
        return np.full(len(cells), np.nan)
    if data[offsets[0] : offsets[-1]].max() > 127:
        offsets, data = to_bytes(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"))
    if decimal == ",":
        data = np.frombuffer(data.tobytes().translate(_SWAP_MARKS), np.uint8)
    # Arrow's cast fails as a whole on one word. A look at each cell's ends sets nearly all words aside,
    # at a tenth of the cost of the pattern. In ASCII, + - . and the digits lie between 43 and 57.
    first, last = data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")
    numeric = (offsets[1:] > offsets[:-1]) & (first - 43 < 15) & (last - 46 < 12)
    try:
        numbers = from_bytes(offsets, data, numeric).cast(pa.float64())
    except pa.ArrowInvalid:
        numeric = matching(from_bytes(offsets, data), NUMBER)
        numbers = from_bytes(offsets, data, numeric).cast(pa.float64())
    return np.array(numbers)


def spelled_like_ids(cells: Strings, numbers: Floats) -> Mask:
    """The cells that their number does not stand for: 007, or more digits than a float holds."""
    offsets, data = to_bytes(cells)
    spelled: Mask = numbers >= 2**53
    if len(data):
        zero = np.flatnonzero(data.take(offsets[:-1], mode="clip") == ord("0"))
        second = offsets[zero] + 1
        spelled[zero] |= (second < offsets[zero + 1]) & (data.take(second, mode="clip") - ord("0") < 10)
    return spelled


def spell(number: float) -> str:
    """The shortest text that reads back as the number; empty for a missing one."""
    return "" if number != number else repr(number + 0.0).removesuffix(".0")
