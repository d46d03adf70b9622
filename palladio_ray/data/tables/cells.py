"""What a cell of text is: a number, a missing value, or a word."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats, Mask
from palladio_ray.data.tables import arrow
from palladio_ray.data.tables.arrow import Strings

MISSING = frozenset(
    ["", "?", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null",
     "<null>"]
)  # fmt: skip
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def is_number(text: str) -> bool:
    return re.match(NUMBER, text) is not None


def among(cells: Strings, markers: Iterable[str]) -> Mask:
    return arrow.to_mask(pc.is_in(cells, value_set=arrow.strings(list(markers))))


def matching(cells: Strings, pattern: str) -> Mask:
    return arrow.to_mask(pc.match_substring_regex(cells, pattern))


def parse_numbers(cells: Strings, decimal: str = ".") -> Floats:
    """Each cell's value, correctly rounded; NaN where it is not a number."""
    offsets, data = arrow.to_bytes(cells)
    if offsets[0] == offsets[-1]:
        return np.full(len(cells), np.nan)
    if data[offsets[0] : offsets[-1]].max() > 127:
        offsets, data = arrow.to_bytes(pc.replace_substring(cells, "\N{MINUS SIGN}", "-"))
    if decimal == ",":
        data = np.frombuffer(data.tobytes().translate(_SWAP_MARKS), np.uint8)
    # Arrow's cast fails as a whole on one word. A look at each cell's ends sets nearly all words aside,
    # at a tenth of the cost of the pattern. In ASCII, + - . and the digits lie between 43 and 57.
    first, last = data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")
    numeric = (offsets[1:] > offsets[:-1]) & (first - 43 < 15) & (last - 46 < 12)
    try:
        numbers = arrow.from_bytes(offsets, data, numeric).cast(pa.float64())
    except pa.ArrowInvalid:
        numeric = matching(arrow.from_bytes(offsets, data), NUMBER)
        numbers = arrow.from_bytes(offsets, data, numeric).cast(pa.float64())
    return np.where(numeric, arrow.to_numpy(numbers, np.float64), np.nan)


def spelled_like_ids(cells: Strings, numbers: Floats) -> Mask:
    """The cells that their number does not stand for: 007, or more digits than a float holds."""
    offsets, data = arrow.to_bytes(cells)
    spelled: Mask = numbers >= 2**53
    if len(data):
        zero = np.flatnonzero(data.take(offsets[:-1], mode="clip") == ord("0"))
        second = offsets[zero] + 1
        spelled[zero] |= (second < offsets[zero + 1]) & (data.take(second, mode="clip") - ord("0") < 10)
    return spelled


def spell(number: float) -> str:
    """The shortest text that reads back as the number; empty for a missing one."""
    return "" if number != number else repr(number + 0.0).removesuffix(".0")
