"""A classifier's performance, from arrays."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Ints
from palladio_ray.evaluation.result import ABOUT, Evaluation
from palladio_ray.metrics import assignment as rules
from palladio_ray.metrics.assignment import Assignment
from palladio_ray.metrics.cases import Cases, as_typed
from palladio_ray.metrics.tables import curves_table, matrix_table
from palladio_ray.report.classifier import Classifier
from palladio_ray.report.evaluation import classes_report

Rule = Literal["positive", "max", "threshold", "model"]


def evaluate_classes(
    cases: Cases,
    names: Sequence[str] | pa.Array | None = None,
    *,
    rule: Rule | None = None,
    positive: str | None = None,
    threshold: float | None = None,
    predicted: Ints | None = None,
    independent: bool = True,
    about: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Without `names`, cases are numbered from 0.

    The rule is by default `positive` where one state has scores, else `max`. `predicted` takes a rule's
    place where a model made its own choices. `about` adds to the summary, from which the report reads
    `sequence`, `combine`, `columns` and the keys of `ABOUT`.
    """
    cases = replace(cases, scores=as_typed(cases.scores))
    rule = rule or ("positive" if len(cases.scored) == 1 else "max")
    threshold = cases.even_odds if threshold is None else threshold
    state = positive or cases.scored[-1 if rule == "positive" else 0]
    about = {**deepcopy(ABOUT), "sequence": None, **(about or {})}

    single = None
    if predicted is not None:
        cases, single = rules.as_chosen(cases, predicted)
        rule = "model" if single else rule
    elif cases.scored == cases.states and (rule != "positive" or len(cases.states) > 2):
        single = rules.most_probable(cases)
    if rule == "threshold":
        assignment = rules.above_threshold(cases, threshold)
    else:
        assignment = single if single and rule != "positive" else rules.at_threshold(cases, state, threshold)

    summary = {
        **about,
        "task": "binary" if len(assignment.rows) == 2 else "multiclass",
        "rule": rule,
        "positive": state if rule == "positive" else positive,
        "threshold": threshold if rule in ("positive", "threshold") else None,
        **_curve_summary(cases, independent),
        **_matrix_summary(assignment, rule),
        "outcomes": rules.outcomes(cases, threshold) if rule == "threshold" else None,
    }
    labels = pa.array(np.arange(len(cases.actual)) if names is None else names)
    classifier = Classifier(
        cases,
        names=lambda rows: [str(name) for name in labels.take(rows).to_pylist()],
        unit="sequence" if about["sequence"] else about["unit"],
        name_label="Sequence" if about["sequence"] else "Row" if names is None else "Case",
        state=state,
        threshold=threshold,
        single=single,
        rule=rule if rule == "threshold" or (rule == "max" and about["sequence"]) else None,
        intervals=summary["auc_interval"],
    )
    tables = partial(_tables, cases, assignment, labels)
    report = partial(classes_report, summary, classifier, assignment, partial(_every_case, cases, labels))
    return Evaluation(summary, tables, report)


def _every_case(cases: Cases, names: pa.Array) -> pa.Table:
    scores = {f"score_{state}": own for state, own in zip(cases.scored, cases.scores.T, strict=True)}
    return pa.table({"case": names, "actual": pa.array(cases.states).take(cases.actual), **scores})


def _curve_summary(cases: Cases, independent: bool) -> dict[str, Any]:
    curves = cases.curves.items()
    return {
        "n_cases": len(cases.actual),
        "classes": dict(zip(cases.states, cases.counts.tolist(), strict=True)),
        "auc": {state: roc and roc.auc for state, roc in curves},
        "auc_interval": {
            state: roc.delong_interval() if roc and independent else None for state, roc in curves
        },
        "average_precision": {state: roc and roc.average_precision for state, roc in curves},
        "brier": {state: c.brier for state, c in cases.calibrations.items()} or None,
    }


def _matrix_summary(assignment: Assignment, rule: Rule) -> dict[str, Any]:
    matrix, sizes = assignment.matrix, assignment.sizes
    by_state = {}
    for position, state in enumerate(assignment.rows):
        tp = matrix[position, position]
        fp, fn = matrix[:, position].sum() - tp, sizes[position] - tp
        by_state[state] = rules.binary_rates(np.array([[sizes.sum() - tp - fp - fn, fp], [fn, tp]]))
    of_last = by_state[assignment.rows[-1]]
    return {
        **rules.error_rates(matrix),
        "balanced_accuracy": (
            None if rule == "threshold" else float(np.mean(matrix.diagonal()[sizes > 0] / sizes[sizes > 0]))
        ),
        **(of_last if rule == "positive" else dict.fromkeys(of_last)),
        "by_state": by_state,
    }


def _tables(cases: Cases, assignment: Assignment, names: pa.Array) -> dict[str, pa.Table]:
    states = pa.array(assignment.columns, pa.string())
    precision = pa.chunked_array([roc.precision for roc in cases.curves.values() if roc], pa.float64())
    bins = [
        {"state": state, "count": count, "predicted": predicted, "observed": observed}
        for state, c in cases.calibrations.items()
        for count, predicted, observed in zip(c.count, c.predicted, c.observed, strict=True)
    ]
    assignments = {
        "case": names.take(assignment.case).cast(pa.string()),
        "actual": states.take(assignment.actual),
        "predicted": states.take(assignment.predicted),
    }
    return {
        "roc": curves_table(cases.curves).append_column("precision", precision),
        "confusion": matrix_table(assignment.matrix, assignment.rows, assignment.columns),
        "assignments": pa.table(assignments),
        **({"calibration": pa.Table.from_pylist(bins)} if bins else {}),
    }
