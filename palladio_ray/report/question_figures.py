"""The score against the size of the panel, the site left out, and the number of training samples."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from palladio_ray.report import style
from palladio_ray.report.questions import whole_score
from palladio_ray.report.results import Results, numbers
from palladio_ray.wording import number, plural_of

_HEIGHT, _MARGINS = 2.7, (0.7, 0.52, 0.3, 0.34)
_DOT: dict[str, Any] = {"color": style.BLUE, "markersize": 4.5}


def panels(results: Results) -> Figure:
    table, axes = results.tables["panels"], style.new_axes(style.WIDTH, _HEIGHT, _MARGINS)
    size, score, low, high = (numbers(table[name]) for name in ("size", "score", "low", "high"))
    x = np.log(size)
    axes.plot(x, score, "o-", label="Panel" + ", 95% interval" * bool(np.isfinite(low).any()), **_DOT)
    axes.vlines(x, low, high, color=style.BLUE, linewidth=0.8)
    if (chosen := numbers(table["recommended"]) == 1).any():
        axes.plot(x[chosen], score[chosen], "o", color=style.PALETTE[1], markersize=7, label="Recommended")
    axes.set_xticks(x, [f"{own:,.0f}" for own in size])
    _references(axes, results, ("Whole model", whole_score(results.summary)))
    pooled = ", test sets pooled" * (results.summary["pooled_score"] is not None)
    return _finish(axes, "Features in the panel (log scale)", results.metric_label + pooled)


def learning(results: Results) -> Figure:
    table, axes = results.tables["learning"], style.new_axes(style.WIDTH, _HEIGHT, _MARGINS)
    size, score = numbers(table["n_training"]), numbers(table["score"])
    axes.plot(size, score, "o-", label="Mean over the test sets", **_DOT)
    axes.set_xticks(size, [f"{own:,.0f}" for own in size])
    axes.set_xlim(0, 1.04 * size[-1])
    _references(axes, results, None)
    return _finish(axes, "Training samples", results.metric_label)


def sites(results: Results) -> Figure:
    rows = [row for row in results.summary["sites"] if row["score"] is not None]
    names = style.literals((row["site"] for row in rows), 28)
    labels = [f"{name} (n = {row['n_samples']:,})" for name, row in zip(names, rows, strict=True)]
    left = max(style.label_width(labels) + 0.25, 0.7)
    axes = style.new_axes(style.WIDTH, 0.96 + 0.2 * len(rows), (left, *_MARGINS[1:]))
    noun, scores = results.summary["site_noun"], np.array([row["score"] for row in rows])
    axes.plot(scores, range(len(rows)), "o", label=f"Each {noun}, left out", **_DOT)
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(axis="y", color="#edf0f3")
    _references(axes, results, (f"All {plural_of(noun)} mixed", results.summary["score"]), upright=True)
    return _finish(axes, results.metric_label, "")


def _references(
    axes: Axes, results: Results, whole: tuple[str, float | None] | None, upright: bool = False
) -> None:
    summary, line = results.summary, axes.axvline if upright else axes.axhline
    if whole and whole[1] is not None:
        label = f"{whole[0]}: {number(whole[1])}"
        line(whole[1], color=style.INK, linewidth=0.8, linestyle="--", label=label)
    name, floor = "Covariates alone", summary["covariates_only_score"]
    if floor is None:
        name, floor = "Relabelled", summary["relabelled_score"]
    if floor is not None and not (whole and whole[1] != summary["score"]):  # a pooled score has another floor
        line(floor, color=style.GREY, linewidth=0.8, linestyle=":", label=f"{name}: {number(floor)}")
    # An axis that is fitted to noise makes it look like a trend.
    low, high = axes.get_xlim() if upright else axes.get_ylim()
    (axes.set_xlim if upright else axes.set_ylim)(low - 0.02, max(high + 0.02, min(low + 0.3, 1.01)))


def _finish(axes: Axes, x: str, y: str) -> Figure:
    style.label_axes(axes, x, y)
    style.key_above(axes)
    return style.figure_of(axes)
