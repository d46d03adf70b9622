"""The page of a session."""

import numpy as np

from palladio_ray.report import questions, search
from palladio_ray.report.methods import methods, references
from palladio_ray.report.page import Files, render
from palladio_ray.report.panel import shown_panel
from palladio_ray.report.results import Results
from palladio_ray.report.session_tables import session_tables
from palladio_ray.report.top_values import plotted_values


def session_page(results: Results) -> Files:
    summary, classifier = results.summary, results.classifier()
    panel = shown_panel(results)
    values, curves = plotted_values(results), search.curves(results)
    tables = session_tables(results, panel.terms if panel else None)
    data = {"classifier": classifier and classifier.for_script(), "values": values, "curves": curves}
    return render(
        "session.html",
        {**data, "tables": tables},
        s=summary,
        manifest=results.manifest,
        results=results,
        w=results.wording,
        metrics=results.outcome.metrics,
        statistics=results.tables["statistics"].to_pylist(),
        classifier=classifier,
        questions=questions,
        panel=panel,
        values=values,
        curves=curves,
        choices=search.choices(results),
        edge=search.edge(results, curves),
        n_selected=_selection_sizes(results),
        tables=tables,
        methods=(text := methods(results)),
        references=references(text),
    )


def _selection_sizes(results: Results) -> list[int]:
    """The least, median and greatest number of features selected in a regular experiment."""
    sizes = results.of_batch("n_selected")
    sizes = sizes[np.isfinite(sizes)]
    return np.quantile(sizes, [0, 0.5, 1], method="nearest").astype(int).tolist() if len(sizes) else []
