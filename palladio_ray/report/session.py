"""A session's report, as jobs that may run anywhere and in any order."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from palladio_ray.report.page import Files, assemble
from palladio_ray.report.results import Results
from palladio_ray.report.session_page import session_page
from palladio_ray.store.summary import Summary


def session_report(summary: Summary, tables: Mapping[str, pa.Table], manifest: dict[str, Any]) -> Files:
    """The content of report.html and of each file in figures/, by relative path."""
    return assemble(job() for job in session_jobs(summary, tables, manifest))


def session_jobs(
    summary: Summary, tables: Mapping[str, pa.Table], manifest: dict[str, Any]
) -> list[Callable[[], Files]]:
    """The page, which needs no matplotlib, then each figure. Hand what they return to `assemble`.

    Jobs can be pickled if `tables` can. Figures may be drawn in several processes, not in threads.
    """
    results = Results(summary, tables, manifest)
    return [partial(session_page, results), *(partial(_figure, results, name) for name in results.figures)]


def _figure(results: Results, name: str) -> Files:
    from palladio_ray.report import prediction_figures, session_figures, style

    with style.styled():
        if name == "roc":
            figure = prediction_figures.roc(results.cases.curves, results.pooled)
        elif name == "confusion":
            figure = prediction_figures.confusion(results.assignment, results.pooled)
        elif name in ("predicted_actual", "residuals"):
            values = results.predicted_numbers("actual"), results.predicted_numbers("predicted")
            figure = getattr(prediction_figures, name)(*values, results.summary["target"], results.pooled)
        else:
            figure = getattr(session_figures, name)(results)
        return style.figure_files(figure, f"figures/{name}")
