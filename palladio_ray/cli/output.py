"""Results go to standard output, notes to standard error. Users' text is never read as markup."""

import json
import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(_inert(text))


def note(text: str) -> None:
    print(_inert(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=str))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, rounded: bool = True) -> None:
    """Numbers to the right, text to the left and never cut, None as a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        numeric = any(type(row[index]) in (int, float) for row in rows)
        table.add_column(Text(_inert(name)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value, rounded)) for value in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def _cell(value: object, rounded: bool) -> str:
    if isinstance(value, float) and not rounded:
        return f"{value:.7g}"
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:.2e}"
    return "-" if value is None else _inert(str(value))


def _inert(text: str) -> str:
    """Without control characters, which a terminal would obey, and with escapes for those it cannot show."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return _CONTROL.sub("\ufffd", text).encode(encoding, "backslashreplace").decode(encoding)
