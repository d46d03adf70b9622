"""The figures of a session's features: how often each was selected, and their values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from palladio_ray.arrays import Floats
from palladio_ray.report import style
from palladio_ray.report.results import Results, numbers
from palladio_ray.report.top_values import plotted_values
from palladio_ray.wording import percent

_PERCENT_TICKS = ((0, 0.25, 0.5, 0.75, 1), ("0%", "25%", "50%", "75%", "100%"))
_FREQUENCY = "Selection frequency"
_THRESHOLD: dict[str, Any] = {"color": style.INK, "linewidth": 0.8, "linestyle": "--"}


def manhattan(results: Results) -> Figure:
    """Every feature by its rank, on a log scale: on a linear one the signature would be a sliver."""
    table, threshold = results.tables["frequencies"], results.summary["threshold"]
    axes = style.new_axes(style.WIDTH, 3.1, (0.7, 0.52, 0.3, 0.34))
    rank = np.log10(np.arange(1, len(table) + 1))
    for depth, batch in enumerate(results.batches):
        label, colour = style.BATCHES[batch]
        frequency = numbers(table[f"{batch}_frequency"])
        shown = style.visible_points(rank, frequency)
        look: dict[str, Any] = {"color": colour, "markersize": 3.4, "markeredgewidth": 0, "zorder": 3 - depth}
        axes.plot(rank[shown], frequency[shown], "os"[depth], label=label, **look)
    axes.axhline(threshold, label=f"Signature threshold, {percent(threshold)}", **_THRESHOLD)
    steps = (1, 2, 5) if len(table) < 300 else (1,)
    ticks = [step * 10**power for power in range(9) for step in steps if step * 10**power <= len(table)]
    axes.set_xticks(np.log10(ticks), [f"{tick:,}" for tick in ticks])
    axes.set_yticks(*_PERCENT_TICKS)
    axes.set(ylim=(-0.03, 1.04), xmargin=0.015)
    style.label_axes(
        axes, f"All {len(table):,} features, by rank under the true labels (log scale)", _FREQUENCY
    )
    style.key_above(axes)
    return style.figure_of(axes)


def signature_frequencies(results: Results) -> Figure:
    """Twice as many features as the signature has, so that its edge shows: at least 10 and at most 50."""
    summary = results.summary
    size = len(summary["signature"])
    table = results.tables["frequencies"].slice(0, min(max(2 * size, 10), 50) if size else 20)
    names = style.literals(results.labelled(table["feature"].to_pylist()), 32)
    left = max(style.label_width(names) + 0.2, 0.65)
    axes = style.new_axes(style.WIDTH, 1.02 + 0.165 * len(names), (left, 0.52, 0.25, 0.5))
    rows, regular = np.arange(len(names), dtype=float), numbers(table["regular_frequency"])
    _bars(axes, rows[:size], regular[:size], 0.39, style.BLUE, "True labels, in the signature")
    _bars(axes, rows[size:], regular[size:], 0.39, "#a9cde5", "True labels, below the threshold")
    if results.n_experiments("permutation"):
        _bars(axes, rows, numbers(table["permutation_frequency"]), 0.16, style.ORANGE, "Shuffled labels")
    axes.axvline(summary["threshold"], label=f"Threshold, {percent(summary['threshold'])}", **_THRESHOLD)
    if results.confirmed and len(confirmed := np.flatnonzero(numbers(table["confirmed"]) == 1)):
        look: dict[str, Any] = {
            "color": style.INK,
            "markersize": 3,
            "label": f"Confirmed, q ≤ {summary['fdr']:g}",
        }
        axes.plot(regular[confirmed] + 0.016, confirmed, "D", **look)
    # Plain text is several times cheaper than tick labels.
    for row, name in enumerate(names):
        axes.text(-0.01, row, name, ha="right", va="center_baseline")
    axes.set(xlim=(0, 1.03), ylim=(len(names) - 0.4, -0.7), yticks=[])
    axes.set_xticks(*_PERCENT_TICKS)
    first = f" (the first {len(names)} of {size:,})" * (size > len(names))
    style.label_axes(
        axes, _FREQUENCY + first + ". No signal was shown: none is a finding" * results.negative, ""
    )
    style.key_above(axes, 3)
    return style.figure_of(axes)


def _bars(axes: Axes, rows: Floats, lengths: Floats, half: float, colour: str, label: str) -> None:
    boxes = [
        [(0, row - half), (length, row - half), (length, row + half), (0, row + half)]
        for row, length in zip(rows, lengths, strict=True)
    ]
    if boxes:
        axes.add_collection(
            PolyCollection(boxes, facecolors=colour, linewidths=0, label=label), autolim=False
        )


def top_values(results: Results) -> Figure:
    """A panel for each feature. They share one pair of axes, in inches: a pair for each is slow to draw."""
    plotted = plotted_values(results)
    assert plotted
    panels, classes = plotted["panels"], style.literals(plotted["classes"], 24)
    width, height, across = style.WIDTH / 4, 1.6, min(len(classes), 4)
    rows, top = max(-(-len(panels) // 4), 1), 0.2 + 0.2 * -(-len(classes) // 4)
    axes = style.new_axes(style.WIDTH, rows * height + top + 0.25, (0, 0.25, 0, top))
    axes.set(xlim=(0, style.WIDTH), ylim=(-rows * height, 0))
    axes.set_axis_off()
    dots: dict[int, list[Floats]] = {code: [np.empty((2, 0))] for code in range(len(classes) or 1)}
    lines: list[Any] = []
    small: dict[str, Any] = {"fontsize": 7}
    for place, name in enumerate(style.literals((panel["name"] for panel in panels), 20)):
        sample, outcome, value = np.array(panels[place]["points"]).T
        left, bottom = place % 4 * width + 0.5, -(place // 4 + 1) * height + 0.2
        right, upper = left + width - 0.58, bottom + height - 0.47
        axes.text((left + right) / 2 - 0.08, upper + 0.06, name, ha="center", fontsize=8)
        lines.append([(left, upper), (left, bottom), (right, bottom)])
        y, ticks = _fitted(value, bottom, upper)
        for label, at in ticks.items():
            axes.text(left - 0.05, at, label, ha="right", va="center", **small)
            lines.append([(left - 0.03, at), (left, at)])
        if not classes:
            x, ticks = _fitted(outcome, left, right)
            for label, at in ticks.items():
                axes.text(at, bottom - 0.05, label, ha="center", va="top", **small)
                lines.append([(at, bottom - 0.03), (at, bottom)])
            dots[0].append(np.array([x, y]))
        for code in np.unique(outcome).astype(int).tolist() if classes else ():
            own, step = outcome == code, (right - left) / len(classes)
            middle = left + (code + 0.5) * step
            # Multiples of the golden ratio spread evenly, as on the page.
            dots[code].append(np.array([middle + (sample[own] * 0.618034 % 1 - 0.5) * 0.55 * step, y[own]]))
            lines.append([(middle + side * step, np.median(y[own])) for side in (-0.36, 0.36)])
    for code, points in dots.items():
        look: dict[str, Any] = {"color": style.PALETTE[code], "markersize": 2.6, "markeredgewidth": 0}
        axes.plot(*np.hstack(points), "o", alpha=0.7, **look)
    axes.add_collection(LineCollection(lines, colors=style.INK, linewidths=0.7, zorder=3), autolim=False)
    if classes:
        style.key_above(axes, across, axes.lines, classes, markerscale=2)
    against = "Bars are medians" if classes else f"Across: {style.literal(plotted['target'], 30)}"
    # A class in which a protein was never detected would otherwise be an unexplained blank.
    against += ". A missing value has no dot" * bool(results.summary["n_missing"])
    axes.text(0.5, -rows * height - 0.14, f"Each dot is a sample, {results.value_scale}. {against}.", **small)
    return style.figure_of(axes)


def _fitted(values: Floats, start: float, end: float) -> tuple[Floats, dict[str, float]]:
    """The values' places between two ends, and the labels and places of round ticks."""
    margin = 0.06 * (np.ptp(values) or abs(values[0]) or 1)
    ends = values.min() - margin, values.max() + margin
    ticks = [
        tick for tick in MaxNLocator(4, steps=[1, 2, 5]).tick_values(*ends) if ends[0] <= tick <= ends[1]
    ]
    places = np.interp(ticks, ends, (start, end)).tolist()
    labels = [f"{tick + 0.0:.5g}".replace("e+0", "e") for tick in ticks]
    return np.interp(values, ends, (start, end)), dict(zip(labels, places, strict=True))
