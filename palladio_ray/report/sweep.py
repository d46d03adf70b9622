"""A sweep's answer: a page, and a few lines of text."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from rich.cells import cell_len, set_cell_size

from palladio_ray.analysis.sweep import Row, question_noun
from palladio_ray.config import Settings
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.report.page import PAGE, render
from palladio_ray.report.questions import within
from palladio_ray.report.results import Heading
from palladio_ray.report.session_tables import page_table
from palladio_ray.store.sweep import SweepSummary
from palladio_ray.wording import count, labelled, listing, number, p_value, shorten

_TOP, _MOST_DRAWN, _FEWEST_DRAWN = 10, 40, 5
_MOST_BYTES = 2_000_000


def sweep_page(summary: SweepSummary, sweep: pa.Table, recurring: pa.Table, settings: Settings) -> bytes:
    rows, features = sweep.to_pylist(), recurring.to_pylist()
    best, noun = _best(rows), question_noun(settings)
    drawn = best[: min(max(summary["n_significant"] + _FEWEST_DRAWN, _TOP), _MOST_DRAWN)]
    by_metric: dict[str, list[Row]] = {}
    for row in drawn:
        by_metric.setdefault(_metric(row), []).append(row | {"name": _name(row, summary, settings)})
    tables = {
        "sweep": _sessions([row for row in rows if row["error"] is None], summary),
        "recurring": _features(features, noun),
        "failed": _listed([Heading("session", "Session"), Heading("error", "Reason")], rows, "error"),
    }
    page = render(
        "sweep.html",
        {
            "tables": {
                name: table | {"source": name.replace("failed", "sweep")} for name, table in tables.items()
            }
        },
        s=summary,
        noun=noun,
        settings=settings,
        forests={metric: _forest(own) for metric, own in by_metric.items()},
        n_drawn=len(drawn),
        n_features=len(features),
        n_recurring=sum(row["count"] > 1 for row in features),
        n_alone=sum(row["p_value"] is not None and row["p_value"] <= summary["level"] for row in best),
        warned=[row["session"] for row in rows if row["warning"]],
    )
    return page[PAGE]


def _best(rows: Sequence[Row]) -> list[Row]:
    """The first of each question's sessions, which is its best model's."""
    first: dict[object, Row] = {}
    for row in rows:
        if row["score"] is not None:
            first.setdefault((row["target"], row["level"]), row)
    return list(first.values())


def _metric(row: Row) -> str:
    return OUTCOMES[row["task"]].metrics[row["metric"]].label


def _name(row: Row, summary: SweepSummary, settings: Settings | None = None) -> str:
    outcome = row["target"] if not settings or settings.sweep.targets or not row["level"] else None
    name = " in ".join(shorten(part, 40) for part in (outcome, row["level"]) if part)
    return f"{name} ({row['model']})" if len(summary["models"]) > 1 else name


def _forest(rows: list[Row]) -> dict[str, Any]:
    """The rows with the places of their marks, and the ticks with theirs, in percent of the axis."""
    keys = "score", "low", "high", "relabelled_score"
    least = max(-1.0, min(row[key] for row in rows for key in keys if row[key] is not None))
    start = max(own for own in (-1, -0.5, 0, 0.25) if own <= least)  # no main metric is above 1

    def place(value: float | None) -> float | None:
        return None if value is None else round(100 * min(max((value - start) / (1 - start), 0), 1), 2)

    step = 0.25 if start >= 0 else 0.5
    ticks = [start + step * n for n in range(round((1 - start) / step) + 1)]
    return {
        "rows": [row | {"at": {key: place(row[key]) for key in keys}} for row in rows],
        "ticks": [(f"{tick:g}", place(tick)) for tick in ticks],
    }


def _sessions(rows: list[Row], summary: SweepSummary) -> dict[str, Any]:
    def shown_if(varies: bool, kind: str = "text") -> str:
        return kind if varies else "csv"

    columns = [
        Heading("session", "Folder", "csv"),
        Heading("target", "Outcome"),
        Heading("level", shorten(summary["by"] or "", 30)),
        Heading("model", "Model", shown_if(len(summary["models"]) > 1)),
        Heading("n_samples", "Samples", "count"),
        Heading("metric", "Metric", shown_if(len({row["metric"] for row in rows}) > 1)),
        Heading("score", "Score", "number"),
        Heading("low", "From", "number"),
        Heading("high", "To", "number"),
        Heading("relabelled_score", "Chance", "number"),
        Heading("relabellings", "Relabellings", "csv"),
        Heading("p_value", "p‑value", "p"),  # noqa: RUF001
        Heading("q_value", "q‑value", "p"),  # noqa: RUF001
        Heading("significant", "Significant", "flag"),
        Heading("warning", "Warning", "csv"),
    ]
    return _listed(columns, [row | {"metric": _metric(row)} for row in rows], "session")


def _features(features: list[Row], noun: str) -> dict[str, Any]:
    columns = [
        Heading("feature", "Feature"),
        Heading("label", "Label"),
        Heading("count", f"{noun.capitalize()}s", "count"),
        Heading("sessions", "Confirmed in"),
    ]
    return _listed(columns, [row | {"sessions": listing(row["sessions"], 6)} for row in features], "feature")


def _listed(columns: list[Heading], rows: list[Row], having: str) -> dict[str, Any]:
    rows = [row for row in rows if row[having] is not None]
    values = {column.name: [row[column.name] for row in rows] for column in columns}
    return page_table(columns, values, len(rows), _MOST_BYTES) | {"whole": having == "error"}


def sweep_lines(summary: SweepSummary, sweep: pa.Table, recurring: pa.Table) -> list[str]:
    rows = sweep.to_pylist()
    lines, cells = [summary["verdict"], ""], [("", "score", "p", "q")]
    for row in _best(rows)[:_TOP]:
        interval = within(None if row["low"] is None else [row["low"], row["high"]])
        name = f"{'*' if row['significant'] else ' '} {_name(row, summary)}"
        score = f"{_metric(row)} {number(row['score'])}{interval}"
        cells.append((name, score, p_value(row["p_value"]), p_value(row["q_value"])))
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines += ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]
    if summary["n_significant"] > _TOP:
        lines.append(f"* and {summary['n_significant'] - _TOP:,} more")
    if common := [row for row in recurring.slice(0, _TOP).to_pylist() if row["count"] > 1]:
        names = [f"{labelled(row['feature'], row['label'])} ({row['count']})" for row in common]
        lines += ["", f"Confirmed most often: {listing(names, _TOP)}"]
    if warned := [row for row in rows if row["warning"]]:
        first = warned[0]
        lines += [
            "",
            f"Warning in {count(len(warned), 'session')}, such as {first['session']}: {first['warning']}",
        ]
    if failed := list(summary["failed"].items()):
        lines += ["", "Could not run:", *(f"  {name}: {reason}" for name, reason in failed[:_TOP])]
        lines += [f"  and {len(failed) - _TOP:,} more"] * (len(failed) > _TOP)
    return lines
