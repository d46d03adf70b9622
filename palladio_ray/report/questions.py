"""The interval, the panel, the sites and the learning curve in words: for the terminal, page and Methods."""

from collections.abc import Sequence
from typing import Any

from palladio_ray.analysis.panels import NEARLY
from palladio_ray.config import Settings
from palladio_ray.experiments.kinds.variants import varied_splits
from palladio_ray.preprocessing.transforms import TRANSFORMS
from palladio_ray.store.summary import Summary, is_negative
from palladio_ray.wording import count, listing, number, numbers, percent, plural_of, shorten, shorten_all

_TRENDS = {
    "rising": "It is still rising, so more samples would probably help. How much, these sizes cannot say.",
    "level": "It has levelled off, so a few more samples of this kind are unlikely to raise it much.",
    "unclear": "These splits cannot tell whether more samples would help.",
}


def within(interval: Sequence[float] | None) -> str:
    """To follow a score."""
    return f" (95% interval {number(interval[0])} to {number(interval[1])})" if interval else ""


def panel_sentence(summary: Summary) -> str:
    if is_negative(summary) or not summary["panel_sizes"]:
        return ""
    if (panel := summary["panel"]) is None:
        most = count(max(summary["panel_sizes"]), "feature")
        return f"No panel of up to {most} comes within {NEARLY:g} of the whole model's score."
    interval = None if panel["low"] is None or panel["high"] is None else (panel["low"], panel["high"])
    return (
        f"A panel of {count(panel['size'], 'feature')} scores {number(panel['score'])}{within(interval)}, "
        f"against {number(whole_score(summary))} for the whole model."
    ) + " Both pool the test sets, since a small one scores too low." * (summary["pooled_score"] is not None)


def whole_score(summary: Summary) -> float | None:
    """On the panels' scale."""
    return summary["score"] if summary["pooled_score"] is None else summary["pooled_score"]


def constant_sentence(summary: Summary) -> str:
    """Why an interval is narrow, lest it be taken for proof that there is no signal."""
    text = "The final model uses no feature, so it can only score at chance. A weak signal is not ruled out."
    return text * bool(summary["constant"] and summary["score_interval"])


def sites_sentence(summary: Summary) -> str:
    scored = [(row["score"], row["site"]) for row in summary["sites"] if row["score"] is not None]
    noun = summary["site_noun"]
    if not scored:
        return f"No {noun} could be scored without its own samples in training." * bool(summary["sites"])
    (low, worst), (high, best) = min(scored), max(scored)
    if len(scored) == 1:
        return (
            f"Left out of training, {shorten(best)} scores {number(high)}. No other {noun} could be scored."
        )
    mean = sum(score for score, _ in scored) / len(scored)
    return (
        f"Left out of training in turn, {count(len(scored), noun)} score from "
        f"{number(low)} ({shorten(worst)}) to {number(high)} ({shorten(best)}): a mean of {number(mean)}"
        f", against {number(summary['score'])} with the {plural_of(noun)} mixed."
    )


def learning_sentence(summary: Summary) -> str:
    if (curve := summary["learning"]) is None:
        return ""
    return (
        f"From {curve['from_n']:,} to {curve['to_n']:,} training samples, the score changes by "
        f"{curve['rise']:+.3f}. {_TRENDS[curve['trend']]}"
    )


def question_lines(summary: Summary) -> list[str]:
    lines = [panel_sentence(summary)]
    if panel := summary["panel"]:
        lines.append(f"  {listing(shorten_all(panel['features'], 40), 20)}; predict --panel {panel['size']}")
    lines.append(sites_sentence(summary))
    sites = summary["sites"]
    for name, row in zip(names := shorten_all((row["site"] for row in sites), 40), sites, strict=True):
        score = "-" if row["score"] is None else number(row["score"])
        size = count(row["n_samples"], "sample")
        lines.append(
            f"  {name:<{max(map(len, names))}}  {size:>13}  {score:>6}  {row['note'] or ''}".rstrip()
        )
    lines = [line for line in (*lines, learning_sentence(summary)) if line]
    return ["", *lines] if lines else []


def equation(terms: list[dict[str, Any]], labels: dict[str, str]) -> list[str]:
    """The summands of one of a model's outputs, from its rows of `panel_models`, the intercept's first."""
    intercept = terms[0]["slope"] - sum(term["slope"] * term["centre"] for term in terms[1:])
    summands = [f"{intercept:.6g}"]
    for term in terms[1:]:
        label = labels[term["feature"]]
        name = label if term["level"] is None else f"[{label}: {shorten(term['level'])}]"
        summands.append(f"{'-' if term['slope'] < 0 else '+'} {abs(term['slope']):.6g} \u00d7 {name}")
    return summands


def needs_whole_sample(settings: Settings, blocks: Sequence[str]) -> bool:
    """Whether a value in one of these blocks depends on its sample's other values."""
    names = (settings.preprocess.of("transform", block) for block in blocks)
    return any(name in TRANSFORMS and TRANSFORMS[name].size for name in names)


def question_methods(summary: Summary, settings: Settings) -> list[str]:
    sentences, splits = [], count(min(varied_splits(settings), summary["experiments"]["regular"]), "split")
    if summary["score_interval"]:
        sentences.append(
            "95% intervals for the performance of the model fitted on all samples were derived from the "
            "corrected resampled variance (Nadeau and Bengio 2003), extended to allow for the variation "
            "between the fitted models and for that model's larger training set, with "
            "constants calibrated by simulation."
            + " That model had no feature, so they span only chance and the score."
            * summary["constant"]
        )
    if sizes := summary["panel_sizes"]:
        sentences.append(
            f"On {splits}, panels of {numbers(sizes)} features were formed within the training set, by "
            "refitting the model on its heaviest features, and scored by their mean difference from the "
            f"whole model; the smallest within {NEARLY:g} of it is recommended."
        )
    if summary["learning"]:
        shares = listing([percent(share) for share in settings.experiments.learning])
        sentences.append(
            f"For a learning curve, {splits} were also trained on {shares} of their training set."
        )
    if summary["sites"]:
        sentences.append(
            f"Each of {count(len(summary['sites']), summary['site_noun'])} was also tested by a model "
            "tuned and fitted on the others."
        )
    if summary["risk_offsets"]:
        sentences.append(
            "Probabilities were turned into risks by shifting their log-odds, so that the mean held-out risk "
            "equals the study's prevalence."
        )
    return sentences
