"""A sweep's own tables and summary, from those of its sessions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.analysis.sequential import corrected, enough_matches
from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.metrics.tables import FLAG, INTEGER, REAL, TEXT, column, table
from palladio_ray.store.summary import Summary
from palladio_ray.store.sweep import Member, SweepSummary
from palladio_ray.wording import count, percent

Row = dict[str, Any]
SWEEP = table(
    "session, from the smallest q-value",
    column("session", TEXT, "Its folder"),
    column("target", TEXT, "The outcome"),
    column("level", TEXT, "Its value of `sweep.by`"),
    column("model", TEXT, "The model"),
    column("task", TEXT, "The type of outcome"),
    column("n_samples", INTEGER, "The samples that have the outcome"),
    column("metric", TEXT, "What `score` measures"),
    column("score", REAL, "The mean over the regular experiments"),
    column("low", REAL, "The score's 95% interval"),
    column("high", REAL, "Its other end"),
    column("relabelled_score", REAL, "Chance, for this design"),
    column("relabellings", INTEGER, "How many it took"),
    column("p_alone", REAL, "The session's own p-value"),
    column("p_value", REAL, "That, times the number of models that were tried on this outcome and level"),
    column("q_value", REAL, "The lowest false-discovery rate at which it is a finding of the sweep"),
    column("significant", FLAG, "Whether `q_value` is at most `significance.level`"),
    column("confirmed", pa.list_(TEXT), "Its confirmed features, if it is significant"),
    column("warning", TEXT, "The session's warnings"),
    column("error", TEXT, "Why it could not run"),
)
RECURRING = table(
    "feature that a significant session confirmed, from the commonest",
    column("feature", TEXT, "Its name"),
    column("label", TEXT, "What a reader calls it, where that differs"),
    column("count", INTEGER, "For how many outcomes and levels; several models count once"),
    column("sessions", pa.list_(TEXT), "The sessions that confirmed it"),
)
_AS_IN_SUMMARY = ("target", "task", "n_samples", "metric", "score", "relabelled_score", "confirmed")


def row_of(summary: Summary, relabellings: int) -> Row:
    """All that the sweep keeps of a session."""
    low, high = summary["score_interval"] or (None, None)
    return {key: value for key, value in summary.items() if key in _AS_IN_SUMMARY} | {
        "low": low,
        "high": high,
        "relabellings": relabellings,
        "p_alone": summary["p_value"],
        "warning": " ".join(summary["warnings"]) or None,
    }


def questions_of(members: Sequence[Member]) -> Ints:
    """A code from 0 for each outcome in each subset."""
    codes: dict[object, int] = {}
    return np.array([codes.setdefault((own.target, own.level), len(codes)) for own in members])


def sweep_table(members: Sequence[Member], rows: Mapping[str, Row], whole: Dataset, level: float) -> pa.Table:
    """`rows` are by session. One that failed on the way counts as tried, with a p-value of 1."""
    tried = [member for member in members if member.error is None]
    alone = np.array([rows[member.session].get("p_alone") or 1.0 for member in tried])
    found = {}
    for member, p, q in zip(tried, *corrected(alone, questions_of(tried)), strict=True):
        if rows[member.session].get("p_alone") is not None:
            found[member.session] = {"p_value": p, "q_value": q, "significant": bool(q <= level)}
    listed = []
    for member in members:
        row = member._asdict() | {"target": member.target or whole.target}
        row |= rows.get(member.session, {}) | found.get(member.session, {})
        listed.append(row if row.get("significant") else row | {"confirmed": None})
    return pa.Table.from_pylist(sorted(listed, key=_rank), SWEEP)


def _rank(row: Row) -> tuple[bool, float, float, float]:
    # An R² far below 0 on relabelled data is no merit.
    gain = (row.get("score") or 0) - max(row.get("relabelled_score") or 0, 0)
    return row["error"] is not None, row.get("q_value", 2), row.get("p_value", 2), -gain


def recurring_table(sweep: pa.Table, whole: Dataset) -> pa.Table:
    confirming = defaultdict(list)
    for row in sweep.select(["session", "target", "level", "confirmed"]).to_pylist():
        for feature in row["confirmed"] or ():
            confirming[feature].append(row)
    rows: list[Row] = [
        {
            "feature": feature,
            "label": whole.features.labels.get(feature),
            "count": len({(row["target"], row["level"]) for row in own}),
            "sessions": [row["session"] for row in own],
        }
        for feature, own in confirming.items()
    ]
    return pa.Table.from_pylist(sorted(rows, key=lambda row: -row["count"]), RECURRING)


def sweep_summary(
    sweep: pa.Table, members: Sequence[Member], whole: Dataset, settings: Settings
) -> SweepSummary:
    rows = sweep.drop_columns("confirmed").to_pylist()
    tried = [member for member in members if member.error is None]
    significant = [row for row in rows if row["significant"]]
    relabellings = [row["relabellings"] or 0 for row in rows]
    summary = SweepSummary(
        n_sessions=len(rows),
        n_failed=sum(row["error"] is not None for row in rows),
        n_tested=len(tried),
        n_questions=int(questions_of(tried).max()) + 1,
        n_significant=len({(row["target"], row["level"]) for row in significant}),
        significant=[row["session"] for row in significant],
        failed={row["session"]: row["error"] for row in rows if row["error"] is not None},
        level=settings.significance.level,
        by=settings.sweep.by,
        models=list(dict.fromkeys(member.model for member in members)),
        n_samples=len(whole.samples),
        n_features=len(whole.features.names),
        matches=enough_matches(settings.significance),
        most_relabellings=max(relabellings),
        relabellings=sum(relabellings),
        verdict="",
        notes=list(whole.notes),
    )
    summary["verdict"] = _verdict(summary, settings)
    return summary


def question_noun(settings: Settings) -> str:
    return "outcome" if not settings.sweep.by else "combination" if settings.sweep.targets else "subset"


def _verdict(summary: SweepSummary, settings: Settings) -> str:
    asked, found = count(summary["n_questions"], question_noun(settings)), summary["n_significant"]
    rate = f"at a false-discovery rate of {percent(summary['level'])}"
    beyond = " beyond the covariates" * bool(settings.data.covariates)
    if not summary["relabellings"]:
        text = "No verdict: no score was tested against chance."
    elif found:
        text = f"There is a signal{beyond} in {found:,} of {asked}, {rate}."
    else:
        text = f"No signal was found{beyond} among {asked}, {rate}."
    if summary["n_failed"]:
        text += f" {summary['n_failed']:,} of {count(summary['n_sessions'], 'session')} could not run."
    return text
