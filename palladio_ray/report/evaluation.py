"""The report of an evaluation: its figures, its page, and its lines for the terminal."""

from typing import Any

from palladio_ray.arrays import Floats
from palladio_ray.metrics.assignment import Assignment
from palladio_ray.metrics.metrics import METRICS
from palladio_ray.report.classifier import Classifier
from palladio_ray.report.page import Files, assemble, render
from palladio_ray.report.wording import count, number, percent, shorten

FIGURES = ("roc", "confusion", "precision_recall", "calibration", "predicted_actual", "residuals")


def classes_report(summary: dict[str, Any], classifier: Classifier, assignment: Assignment) -> Files:
    from palladio_ray.report import prediction_figures as draw
    from palladio_ray.report import style

    cases, pooled = classifier.cases, count(summary["n_cases"], classifier.unit)
    cut = "" if summary["threshold"] is None else f", threshold {summary['threshold']:g}"
    with style.styled():
        figures = {
            "roc": draw.roc(cases.curves, pooled),
            "precision_recall": draw.precision_recall(cases.curves, pooled),
            "confusion": draw.confusion(assignment, pooled + cut),
        }
        if cases.probabilities:
            figures["calibration"] = draw.calibration(cases.calibrations, pooled)
        files = [style.figure_files(figure, f"figures/{name}") for name, figure in figures.items()]
    data = {"classifier": classifier.for_script()}
    context = {"s": summary, "classifier": classifier, "headline": headline(summary)}
    return assemble([*files, render("classes.html", data, **context)])


def values_report(summary: dict[str, Any], actual: Floats, predicted: Floats) -> Files:
    from palladio_ray.report import prediction_figures as draw
    from palladio_ray.report import style

    arguments = actual, predicted, summary["target"] or "outcome", count(summary["n_cases"], "case")
    with style.styled():
        files = [
            style.figure_files(figure(*arguments), f"figures/{figure.__name__}")
            for figure in (draw.predicted_actual, draw.residuals)
        ]
    page = render("values.html", {}, s=summary, metrics=METRICS["regression"], headline=headline(summary))
    return assemble([*files, page])


def headline(summary: dict[str, Any]) -> str:
    """The result in one sentence."""
    cases = count(summary["n_cases"], "sequence" if summary.get("sequence") else "case")
    if summary["task"] == "regression":
        return f"Over {cases}, R² is {number(summary['r2'])} and the mean error {number(summary['mae'])}"
    if summary["outcomes"]:
        share = summary["outcomes"]["right_only"] / summary["n_cases"]
        return f"{percent(share)} of {cases} get the right class and no other"
    return f"{percent(1 - summary['error_rate'])} of {cases} are classified correctly"


def evaluation_lines(summary: dict[str, Any]) -> list[str]:
    lines = [f"{headline(summary)}."]
    if summary["task"] == "regression":
        return lines
    lines.append(
        f"Error rate {number(summary['error_rate'])}, wrong per right {number(summary['wrong_per_right'])}."
    )
    if summary["rule"] == "positive":
        lines.append(
            f"{shorten(summary['positive'])} at threshold {summary['threshold']:g}: sensitivity "
            f"{number(summary['sensitivity'])}, specificity {number(summary['specificity'])}, "
            f"PPV {number(summary['ppv'])}, NPV {number(summary['npv'])}."
        )
    if n := summary["outcomes"]:
        lines.append(
            f"Above threshold {summary['threshold']:g}, {n['wrong_only']:,} got one wrong class, "
            f"{n['several_with_right'] + n['several_all_wrong']:,} several and {n['none']:,} none."
        )
    for state, auc in list(summary["auc"].items())[:20]:
        interval = summary["auc_interval"][state]
        within = f" (95% interval {number(interval[0])} to {number(interval[1])})" if interval else ""
        lines.append(f"AUC of {shorten(state)}: {number(auc)}{within}")
    if len(summary["auc"]) > 20:
        lines.append(f"{count(len(summary['auc']) - 20, 'more state')} in summary.json.")
    return lines
