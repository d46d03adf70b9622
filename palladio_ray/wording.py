"""Numbers and names as they read in a sentence, a table or a label."""

import math
from collections.abc import Sequence


def number(value: float | None) -> str:
    """A score: three decimals, or three digits if it is very small or large."""
    if value is None or math.isnan(value):
        return "undefined"
    if 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 100 else f"{value:.3g}"


def p_value(value: float | None, digits: int = 2) -> str:
    return "undefined" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def percent(share: float) -> str:
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.3g}%"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], most: int = 8) -> str:
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def numbers(values: Sequence[float]) -> str:
    return listing([f"{value:g}" for value in values], 10)


def shorten(text: str, most: int = 60) -> str:
    """Without its middle, if it is too long: names often differ only at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"
