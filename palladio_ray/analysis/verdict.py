"""The answer in plain words."""

from palladio_ray.outcomes import OUTCOMES
from palladio_ray.store.summary import Summary
from palladio_ray.wording import number


def verdict(summary: Summary, relabellings: int, *, in_sweep: bool = False) -> str:
    finding = _finding(summary, relabellings)
    if in_sweep and summary["significant"]:
        finding += " That does not allow for the other sessions of its sweep: sweep.parquet has its q-value."
    if summary["p_value"] is None or not summary["n_strata"]:
        return finding
    # A batch can lift chance far above what the reader expects of the metric.
    label = OUTCOMES[summary["task"]].metrics[summary["metric"]].label
    score, chance = number(summary["score"]), number(summary["relabelled_score"])
    return f"{finding} {label} is {score}, where chance for this design is {chance}."


def _finding(summary: Summary, relabellings: int) -> str:
    p_value, level = summary["p_value"], summary["level"]
    if summary["partial"]:
        return (
            f"No verdict yet: the session is partial, with {summary['done']:,} of {summary['total']:,} "
            "experiments done."
        )
    if p_value is None:
        cause = "the score is undefined" if summary["score"] is None else "significance.relabellings is 0"
        return f"No verdict: {cause}, so the score was not tested against chance."
    beyond = " beyond the covariates" if summary["covariates"] else ""
    if summary["significant"]:
        return f"There is a signal{beyond}: p = {p_value:.3g}, at or below the level of {level:g}."
    distrust = " The signature is not to be trusted." if summary["selects"] else ""
    if batch := summary["confounded_with"]:
        return (
            f"No signal can be shown{beyond}: the outcome cannot be told from the {batch} "
            f"(p = {p_value:.3g}).{distrust}"
        )
    if summary["too_few_relabellings"]:
        return (
            f"No signal can be shown{beyond}: p = {p_value:.3g}, and with {relabellings} relabellings no "
            f"p-value can reach the level of {level:g}. Raise significance.relabellings.{distrust}"
        )
    if summary["powerless"]:
        return (
            f"No signal can be shown{beyond}: p = {p_value:.3g}, but this design's relabellings are too like "
            f"the study itself to test it. The warning gives the remedy.{distrust}"
        )
    return f"No signal was found{beyond}: p = {p_value:.3g}, above the level of {level:g}.{distrust}"
