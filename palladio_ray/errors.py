"""The errors that users are meant to read: each names its cause and a remedy."""

from collections.abc import Iterable


class PalladioError(Exception):
    """An expected failure, shown without a traceback."""

    exit_status = 1


class InputError(PalladioError, ValueError):
    """The files, settings or arguments cannot be used as they are."""

    exit_status = 2


class IncompleteError(PalladioError):
    """A sweep has finished, without some of its sessions."""

    exit_status = 3


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`: the nearest one, else some of them."""
    import difflib

    names = list(known)
    by_lower_case = {name.lower(): name for name in names}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    if len(names) == 1:
        return f"Did you mean {names[0]!r}?"
    return f"Choose from {examples(names, 12)}."


def examples(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, and how many more there are."""
    names = [repr(str(item)) for item in items]
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
