"""The page of a session."""

from typing import Any

import numpy as np

from palladio_ray.report import search
from palladio_ray.report.methods import methods, references
from palladio_ray.report.page import Files, render
from palladio_ray.report.results import Results, encode, numbers
from palladio_ray.report.session_tables import session_tables
from palladio_ray.wording import shorten

_MOST_FEATURES_PLOTTED = 12
_MOST_SAMPLES_PLOTTED = 400
_MOST_CLASSES_PLOTTED = 8


def session_page(results: Results) -> Files:
    summary, classifier = results.summary, results.classifier()
    values, curves, tables = _top_values(results), search.curves(results), session_tables(results)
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


def _top_values(results: Results) -> dict[str, Any] | None:
    """For each top feature, rows of sample, outcome and value. A class is its position."""
    table, classes = results.tables["top_values"], list(results.summary["classes"])
    if not len(table):
        return None
    (feature, features), (sample, samples) = encode(table["feature"]), encode(table["sample"])
    value = numbers(table["value"])
    outcome = results.outcomes(table["actual"])
    plotted = np.random.default_rng(0).permutation(len(samples)) < _MOST_SAMPLES_PLOTTED
    usable = (
        plotted[sample] & np.isfinite(value) & ~np.isin(outcome, range(_MOST_CLASSES_PLOTTED, len(classes)))
    )
    panels = []
    for position, name in enumerate(features[:_MOST_FEATURES_PLOTTED]):
        if len(rows := np.flatnonzero(usable & (feature == position))):
            points = list(
                zip(sample[rows].tolist(), outcome[rows].tolist(), value[rows].tolist(), strict=True)
            )
            panels.append({"name": shorten(name), "points": points})
    return {
        "panels": panels,
        "samples": {int(position): shorten(samples[position]) for position in np.flatnonzero(plotted)},
        "classes": [shorten(name) for name in classes[:_MOST_CLASSES_PLOTTED]],
        "target": shorten(results.summary["target"]),
    }
