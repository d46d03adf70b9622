"""The report of an evaluation: its figures, its page, and its lines for the terminal."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.arrays import Floats
from palladio_ray.metrics.assignment import Assignment
from palladio_ray.outcomes import Outcome, Regression, Survival
from palladio_ray.report.classifier import Classifier
from palladio_ray.report.outcomes import RESULTS
from palladio_ray.report.page import Files, assemble, render
from palladio_ray.wording import count, exact

EVERY_CASE = "cases.parquet"
FIGURES: tuple[str, ...] = (
    "roc",
    "confusion",
    "precision_recall",
    "calibration",
    "predicted_actual",
    "residuals",
)
FIGURES += ("kaplan_meier", "time_auc")


def classes_report(
    summary: dict[str, Any],
    classifier: Classifier,
    assignment: Assignment,
    every_case: Callable[[], pa.Table],
) -> Files:
    from palladio_ray.report import prediction_figures as draw
    from palladio_ray.report import style

    cases, pooled = classifier.cases, count(summary["n_cases"], classifier.unit)
    cut = "" if summary["threshold"] is None else f", threshold {exact(summary['threshold'])}"
    with style.styled():
        figures = {
            "roc": draw.roc(cases.curves, pooled, intervals=classifier.intervals),
            "precision_recall": draw.precision_recall(cases.curves, pooled),
            "confusion": draw.confusion(assignment, pooled + cut),
        }
        if cases.probabilities:
            figures["calibration"] = draw.calibration(cases.calibrations, pooled, cases.calibrated)
        files = [style.figure_files(figure, f"figures/{name}") for name, figure in figures.items()]
    data = {"classifier": classifier.for_script()}
    if len(data["classifier"]["cases"]) < len(cases.actual):  # the page sends its reader here for the rest
        pq.write_table(every_case(), buffer := pa.BufferOutputStream(), use_dictionary=["actual"])
        files.append({EVERY_CASE: buffer.getvalue().to_pybytes()})
    context = {"s": summary, "classifier": classifier, "headline": headline(summary)}
    return assemble([*files, render("classes.html", data, **context)])


def values_report(summary: dict[str, Any], actual: Outcome, predicted: Floats) -> Files:
    from palladio_ray.report import prediction_figures as draw
    from palladio_ray.report import style

    about = summary["target"] or "outcome", count(summary["n_cases"], summary["unit"])
    figures = (draw.predicted_actual, draw.residuals) if isinstance(actual, Regression) else ()
    with style.styled():
        files = [
            style.figure_files(figure(actual.quantities[0], predicted, *about), f"figures/{figure.__name__}")
            for figure in figures
        ]
    context = {"s": summary, "metrics": actual.metrics, "drawn": bool(files), "headline": headline(summary)}
    page = render("values.html", {}, **context)
    return assemble([*files, page])


def survival_report(
    summary: dict[str, Any], outcome: Survival, groups: list[str | None], aucs: Callable[[float], Floats]
) -> Files:
    from palladio_ray.report import style
    from palladio_ray.report import survival_figures as draw

    target, cases = summary["target"] or "time", count(summary["n_cases"], summary["unit"])
    with style.styled():
        figures = {
            "kaplan_meier": draw.kaplan_meier(outcome, groups, target, f"Risk groups of {cases}"),
            "time_auc": draw.time_auc(outcome, aucs, target, cases),
        }
        files = [style.figure_files(figure, f"figures/{name}") for name, figure in figures.items()]
    return assemble([*files, render("survival.html", {}, s=summary, headline=headline(summary))])


def headline(summary: dict[str, Any]) -> str:
    """The result in one sentence."""
    return evaluation_lines(summary)[0].removesuffix(".")


def evaluation_lines(summary: dict[str, Any]) -> list[str]:
    return RESULTS[summary["task"]].evaluated(summary)
