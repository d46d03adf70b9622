"""Numbers and names as they read in a sentence, a table or a label."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

_PLURALS = {
    "mouse": "mice",
    "batch": "batches",
    "study": "studies",
    "family": "families",
    "plex": "plexes",
    "sentrix": "Sentrix chips",
    "stratum": "strata",
}


def number(value: float | None) -> str:
    """A score: three decimals, or three digits if it is very small or large."""
    if value is None or math.isnan(value):
        return "undefined"
    if 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 100 else f"{value:.3g}"


def p_value(value: float | None, digits: int = 2) -> str:
    return "undefined" if value is None or math.isnan(value) else f"{value:.{digits}g}"


def exact(value: float) -> str:
    """With all its digits, as a threshold needs: a rounded one may sort the cases otherwise."""
    return repr(float(value)).removesuffix(".0")


def percent(share: float) -> str:
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.3g}%"


def plural_of(noun: str) -> str:
    return _PLURALS.get(noun, noun + "s")


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or plural_of(noun)}"


def listing(items: Sequence[str], most: int = 8) -> str:
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def numbers(values: Sequence[float]) -> str:
    return listing([f"{value:g}" for value in values], 10)


def labelled(name: str, label: str | None) -> str:
    """A feature as a reader knows it, with its id: labels repeat."""
    return f"{label} ({name})" if label else name


def shorten(text: str, most: int = 60) -> str:
    """Without its middle, if it is too long: names often differ only at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def shorten_all(texts: Iterable[str], most: int = 60) -> list[str]:
    """As `shorten`, but texts that differ stay different: they keep the place where they part."""
    texts, alike = list(texts), defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[shorten(text, most)].append(text)
    short: dict[str, str] = {}
    for label, group in alike.items():
        third = most // 3
        start = max(len(commonprefix(group)) - third // 2, third)  # noqa: RUF071 (these are no paths)
        parted = [f"{text[:third]}…{shorten(text[start:], most - third - 1)}" for text in group]
        if len(set(parted)) < len(group):
            parted = [f"{shorten(text, most - 4)} #{place}" for place, text in enumerate(group, 1)]
        short |= dict(zip(group, parted if len(group) > 1 else [label], strict=True))
    return [short[text] for text in texts]
