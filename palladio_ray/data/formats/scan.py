"""A compiled shortcut through the even rows of plain numbers that make up nearly all of a large file."""

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.compiled import kernel
from palladio_ray.data.tables.cells import Bytes

_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all exact
_TOO_LONG = 2**59
_LINE_END, _MINUS, _ZERO, _HASH = b"\n-0#"


# Counting references to the arrays would take two thirds of the time, hence _nrt=False.
@kernel(_nrt=False)
def scan(
    text: Bytes, quotes: Ints, width: int, delimiter: int, mark: int, values: Floats, edges: Ints
) -> int:
    """Fill in each cell's start and end, and its value if it is written like -12.5, else NaN.

    Returns the number of cells; or -1 if a row has another width, or may be empty or a comment. `text` ends
    with a line end, and the arrays have room for `width` cells a line. Numbers of more than 17 digits,
    exponents and leading zeros are left to the general parser.
    """
    at = cell = column = quote = 0
    while at < len(text):
        start = at
        first = at = at + (_byte(text, at) == _MINUS)
        digits, at = _digits(text, at, 0)
        whole, decimals = at - first, 0
        if _byte(text, at) == mark and mark != delimiter:
            digits, after = _digits(text, at + 1, digits)
            decimals, at = after - at - 1, after
        end, value = at, np.nan
        if _byte(text, at) == delimiter or _byte(text, at) == _LINE_END:
            plain = whole + decimals > 0 and (whole < 2 or _byte(text, first) != _ZERO)
            if plain and whole <= 15 and decimals < len(_POWERS_OF_TEN) and digits < _TOO_LONG:
                value = _quotient(digits, _POWERS_OF_TEN[decimals]) * (1 if first == start else -1)
        else:
            quoted = False
            while _byte(text, at) != delimiter and _byte(text, at) != _LINE_END:
                if quote < len(quotes) and at == quotes[quote]:
                    start, end, quoted = at + 1, quotes[quote + 1], True
                    at, quote = end, quote + 2
                at += 1
            end = end if quoted else at
        if column == 0 and (start == end or not _HASH < _byte(text, start) < 128):
            return -1
        column += 1
        if (_byte(text, at) == _LINE_END) != (column == width):
            return -1
        values[cell], edges[2 * cell], edges[2 * cell + 1] = value, start, end
        at, cell, column = at + 1, cell + 1, 0 if column == width else column
    return cell


@kernel(forceinline=True)
def _quotient(digits: int, power: float) -> float:
    """digits / power, correctly rounded; NaN when it is too near the middle between two floats to tell."""
    rough = float(digits) / power
    if digits <= 2**53:  # both are exact as floats, so the division rounds once (Clinger 1990)
        return rough
    # product + error is rough * power exactly (Dekker 1971), which gives the remainder of the division.
    (a, b), (c, d), product = _halves(rough), _halves(power), rough * power
    error = ((a * c - product) + a * d + b * c) + b * d
    correction, doubt = (float(digits - int(product)) - error) / power, rough * 2.0**-80
    low, high = rough + (correction - doubt), rough + (correction + doubt)
    return low if low == high else np.nan


@kernel(forceinline=True)
def _halves(value: float) -> tuple[float, float]:
    """Two floats of 26 bits that add up to the value."""
    scaled = value * (2**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


@kernel(forceinline=True, _nrt=False)
def _digits(text: Bytes, at: int, number: int) -> tuple[int, int]:
    while _ZERO <= _byte(text, at) <= _ZERO + 9:
        number, at = 10 * min(number, _TOO_LONG) + (_byte(text, at) - _ZERO), at + 1
    return number, at


@kernel(forceinline=True, _nrt=False)
def _byte(text: Bytes, at: int) -> int:
    # With an unsigned index numba leaves out its test for one that counts from the end.
    return int(np.int64(text[np.uint64(at)]))
