"""A session's report: its page and its figures, which may be made anywhere and in any order."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pyarrow as pa

from palladio_ray.report.outcomes import RESULTS
from palladio_ray.report.page import Files, assemble
from palladio_ray.report.results import Results
from palladio_ray.report.session_page import session_page
from palladio_ray.store.summary import Summary

Spread = Callable[[Callable[[Results, str], Files], Results, list[str]], Iterable[Files]]


def session_report(
    summary: Summary, tables: Mapping[str, pa.Table], manifest: dict[str, Any], spread: Spread | None = None
) -> Files:
    """The content of report.html and of each file in figures/, by relative path.

    `spread` is an executor's `map`. Figures may be drawn in several processes, but not in threads.
    """
    results = RESULTS[summary["task"]](summary, tables, manifest)
    names = list(results.figures)
    figures = spread(_files, results, names) if spread else (_files(results, name) for name in names)
    return assemble([session_page(results), *figures])


def _files(results: Results, name: str) -> Files:
    from palladio_ray.report import question_figures, session_figures, style, verdict_figure

    with style.styled():
        module = next(
            (own for own in (verdict_figure, question_figures) if hasattr(own, name)), session_figures
        )
        figure = results.draw(name) if name in results.own_figures else getattr(module, name)(results)
        return style.figure_files(figure, f"figures/{name}")
