"""A session's answer as a few lines of text."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from palladio_ray.outcomes import OUTCOMES
from palladio_ray.report.blocks import block_lines
from palladio_ray.report.questions import constant_sentence, question_lines, within
from palladio_ray.store.summary import Summary, is_negative
from palladio_ray.wording import count, labelled, listing, number, p_value, percent, shorten

TOP = 10


def summary_lines(summary: Summary, frequencies: pa.Table) -> list[str]:
    lines = [f"Warning: {warning}" for warning in summary["warnings"]]
    lines += [summary["verdict"], "", *_score_lines(summary), *block_lines(summary)]
    if linked := [row for row in summary["other_columns"] if row["linked"]]:
        lines += ["", linked_line(linked)]
    lines += question_lines(summary)
    if not summary["selects"]:
        return [*lines, "", "This model selects nothing out, so it has scores but no signature."]
    if is_negative(summary) and frequencies["regular_count"][0].as_py():
        return [*lines, "", "Without a signal, no feature is confirmed: noise has favourite features too."]
    return [*lines, "", *_signature_lines(summary), *_top_features(frequencies)]


def linked_line(linked: Sequence[Mapping[str, Any]]) -> str:
    """Of the unused columns that go with the outcome."""
    named = listing([f"{shorten(row['name'], 30)} ({row['strength']:.2f})" for row in linked], 5)
    return (
        f"Linked to the outcome, but not used: {named}. To ask what the features add to such a column, "
        "name it in data.covariates."
    )


def _score_lines(summary: Summary) -> list[str]:
    label, regular = (
        OUTCOMES[summary["task"]].metrics[summary["metric"]].label,
        summary["experiments"]["regular"],
    )
    spread = "" if summary["score_sd"] is None else f" (SD {number(summary['score_sd'])})"
    spread = within(summary["score_interval"]) or spread
    noun = OUTCOMES[summary["task"]].positive_noun
    positive = "" if summary["positive"] is None else f"; {noun}: {summary['positive']}"
    lines = [f"{label}: {number(summary['score'])}{spread} over {count(regular, 'experiment')}{positive}"]
    if constant := constant_sentence(summary):
        lines.append(f"  {constant}")
    if summary["covariates_only_score"] is not None:
        lines.append(f"  covariates alone: {number(summary['covariates_only_score'])}")
    if summary["gain"] is not None:
        lines.append(f"  the features add: {number(summary['gain'])}{within(summary['gain_interval'])}")
    if summary["relabelled_score"] is not None:
        lines.append(f"  relabelled, which is chance for this design: {number(summary['relabelled_score'])}")
    if summary["permutation_score"] is not None:
        ks = f"KS {number(summary['ks_statistic'])}, p = {p_value(summary['ks_p_value'])}; a description only"
        lines.append(f"  training labels shuffled: {number(summary['permutation_score'])} ({ks})")
    if summary["optimistic"]:
        lines.append("  These splits flatter any model: only a relabelled score shows what chance is.")
    if summary["auc"] is not None:
        lines.append(f"AUC: {number(summary['auc'])}{within(summary['auc_interval'])}")
    return lines


def _signature_lines(summary: Summary) -> list[str]:
    size, threshold = count(len(summary["signature"]), "feature"), percent(summary["threshold"])
    lines = [f"Signature: {size} selected in at least {threshold} of the experiments"]
    if summary["confirmed"] is not None:
        confirmed = count(len(summary["confirmed"]), "feature")
        lines.insert(0, f"Confirmed: {confirmed} at a false-discovery rate of {percent(summary['fdr'])}")
    return lines


def _top_features(frequencies: pa.Table) -> list[str]:
    """The confirmed ones, or for want of any, the most often selected."""
    confirmed = frequencies.filter(frequencies["confirmed"])
    top = confirmed.slice(0, TOP).to_pylist() or [
        row for row in frequencies.slice(0, TOP).to_pylist() if row["regular_count"]
    ]
    if not top:
        return ["No experiment selected any feature."]
    cells = [("confirmed feature" if len(confirmed) else "most selected", "selected", "q-value", "effect")]
    for row in top:
        q_value = "-" if row["q_value"] is None else p_value(row["q_value"])
        effect = f"higher in {row['toward']}" if row["toward"] else ""
        if row.get("away_from"):
            effect = f"lower in {row['away_from']}"
        if row.get("hazard_ratio") and row["toward"]:
            effect = f"{row['toward']} (hazard ratio {row['hazard_ratio']:.3g} per SD)"
        if not effect and row["mean_weight"]:
            effect = "rises with the outcome" if row["mean_weight"] > 0 else "falls with the outcome"
        name, block = labelled(row["feature"], shorten(row.get("label") or "", 30)), row.get("block")
        name = f"{name} ({block})" if block and not row["feature"].startswith(f"{block}:") else name
        cells.append((name, percent(row["regular_frequency"]), q_value, effect))
    width = max(len(row[0]) for row in cells)
    lines = ["", *(f"  {a:<{width}}  {b:>8}  {c:>7}  {d}".rstrip() for a, b, c, d in cells)]
    return lines + [f"  and {len(confirmed) - TOP:,} more"] * (len(confirmed) > TOP)
