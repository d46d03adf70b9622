"""One HTML file, with its styles, script, data and figures inside."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

from palladio_ray import __version__, wording
from palladio_ray.spreadsheet import FORMULA

PAGE = "report.html"
Files = dict[str, bytes]

_SCRIPTS = (
    "dom.js",
    "table.js",
    "chart.js",
    "matrix.js",
    "threshold.js",
    "states.js",
    "session.js",
    "main.js",
)


def render(template: str, data: Mapping[str, Any], **context: Any) -> Files:
    """The page, still pointing at its figures. `data` is for the script, `context` for the template."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("palladio_ray.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # each template is rendered once
    )
    for name in ("number", "exact", "p_value", "percent", "count", "listing", "shorten", "shorten_all"):
        environment.filters[name] = getattr(wording, name)
    assets = files("palladio_ray.report") / "assets"
    script = "\n".join(['"use strict";', *((assets / name).read_text("utf-8") for name in _SCRIPTS)])
    html = environment.get_template(template).render(
        version=__version__,
        styles=(assets / "report.css").read_text("utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=as_json({"formula": FORMULA, **data}),
        **context,
    )
    return {PAGE: html.encode(errors="replace")}


def as_json(value: object) -> str:
    """Without `<`, so that no text in it can end the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def within(rows: list[Any], most_bytes: int) -> list[Any]:
    """As many of the first rows as fit."""
    while (size := len(as_json(rows).encode(errors="replace"))) > most_bytes:
        rows = rows[: int(len(rows) * 0.95 * most_bytes / size)]
    return rows


def assemble(parts: Iterable[Files]) -> Files:
    """The files of all of a report's jobs, with the figures that the page shows put inside it."""
    whole = {name: content for part in parts for name, content in part.items()}

    def embedded(match: re.Match[bytes]) -> bytes:
        return b'<img src="data:image/png;base64,' + base64.b64encode(whole[match[1].decode()]) + b'"'

    return {**whole, PAGE: re.sub(rb'<img src="(figures/\w+\.png)"', embedded, whole[PAGE])}
