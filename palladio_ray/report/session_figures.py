"""The figures that set a session's regular batch against its permutation batch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from palladio_ray.arrays import Floats
from palladio_ray.report import style
from palladio_ray.report.results import Results, numbers
from palladio_ray.wording import number, p_value, percent

_WIDTH = 6.9  # a journal's two columns
_BATCHES = {"regular": ("True labels", style.BLUE), "permutation": ("Shuffled labels", style.ORANGE)}
_PERCENT_TICKS = ((0, 0.25, 0.5, 0.75, 1), ("0%", "25%", "50%", "75%", "100%"))
_FREQUENCY = "Selection frequency"
_THRESHOLD: dict[str, Any] = {"color": style.INK, "linewidth": 0.8, "linestyle": "--"}


def _batches(results: Results) -> list[tuple[str, str, str]]:
    return [(batch, *look) for batch, look in _BATCHES.items() if results.n_experiments(batch)]


def _key_above(axes: Axes, columns: int = 4) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0.7 / _WIDTH, axes.get_position().y1),
        bbox_transform=axes.figure.transSubfigure,
        ncols=columns,
        borderaxespad=0.5,
        borderpad=0,
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1.3,
    )


def manhattan(results: Results) -> Figure:
    """Every feature by its rank, on a log scale: on a linear one the signature would be a sliver."""
    table, threshold = results.tables["frequencies"], results.summary["threshold"]
    axes = style.new_axes(_WIDTH, 3.1, (0.7, 0.52, 0.3, 0.34))
    rank = np.log10(np.arange(1, len(table) + 1))
    for depth, (batch, label, colour) in enumerate(_batches(results)):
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
    _key_above(axes)
    return style.figure_of(axes)


def signature_frequencies(results: Results) -> Figure:
    """Twice as many features as the signature has, so that its edge shows: at least 10 and at most 50."""
    summary = results.summary
    size = len(summary["signature"])
    table = results.tables["frequencies"].slice(0, min(max(2 * size, 10), 50) if size else 20)
    names = [style.literal(name, 32) for name in table["feature"].to_pylist()]
    left = max(style.label_width(names) + 0.2, 0.65)
    axes = style.new_axes(_WIDTH, 1.02 + 0.165 * len(names), (left, 0.52, 0.25, 0.5))
    rows, regular = np.arange(len(names), dtype=float), numbers(table["regular_frequency"])
    _bars(axes, rows[:size], regular[:size], 0.39, style.BLUE, "True labels, in the signature")
    _bars(axes, rows[size:], regular[size:], 0.39, "#a9cde5", "True labels, below the threshold")
    if results.n_experiments("permutation"):
        _bars(axes, rows, numbers(table["permutation_frequency"]), 0.16, style.ORANGE, "Shuffled labels")
    axes.axvline(summary["threshold"], label=f"Threshold, {percent(summary['threshold'])}", **_THRESHOLD)
    if len(confirmed := np.flatnonzero(numbers(table["confirmed"]) == 1)):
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
    style.label_axes(
        axes, _FREQUENCY + (f" (the first {len(names)} of {size:,})" if size > len(names) else ""), ""
    )
    _key_above(axes, 3)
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


def score_distribution(results: Results) -> Figure:
    summary = results.summary
    scores = {batch: results.of_batch(summary["metric"], batch) for batch, _, _ in _batches(results)}
    scores = {batch: values[np.isfinite(values)] for batch, values in scores.items()}
    every = np.concatenate(list(scores.values()))
    edges = _bin_edges(every, bounded=results.bounded)
    axes = style.new_axes(_WIDTH, 3.2, (0.7, 0.52, 0.3, 0.62))
    # The batches stand side by side in each bin: laid over each other, they blend exactly when it matters.
    width = 0.88 * (edges[1] - edges[0]) / len(scores)
    for place, (batch, label, colour) in enumerate(_batches(results)):
        if len(values := scores[batch]):
            counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
            left = (edges[:-1] + edges[1:]) / 2 + (place - len(scores) / 2) * width
            steps = np.insert(counts, np.arange(1, len(counts)), 0), np.sort([*left, *left + width])
            axes.stairs(*steps, fill=True, color=colour, label=f"{label}: mean {number(values.mean())}")
            axes.axvline(values.mean(), color=colour, linewidth=1, linestyle="--", zorder=0)
    if (chance := summary["relabelled_score"]) is not None:
        axes.axvline(
            chance, color=style.INK, linewidth=1, linestyle=":", label=f"Relabelled: mean {number(chance)}"
        )
    tests = []
    if summary["p_value"] is not None:
        tests.append(f"Relabelling test: p = {p_value(summary['p_value'], 3)}")
    if summary["ks_statistic"] is not None:
        ks = f"D = {summary['ks_statistic']:.2f}, p = {p_value(summary['ks_p_value'])}"
        tests.append(f"Kolmogorov-Smirnov (descriptive only): {ks}")
    axes.set_title(".   ".join(tests), pad=26)
    axes.locator_params(axis="y", nbins=4, integer=True)
    axes.locator_params(axis="x", nbins=6)
    axes.margins(0.01, 0.1)
    clipped = " (the first bar includes all lower scores)" if (every < edges[0]).any() else ""
    style.label_axes(axes, f"{results.metric_label} on the test set{clipped}", "Experiments")
    if len(every):
        _key_above(axes)
    return style.figure_of(axes)


def _bin_edges(scores: Floats, bounded: bool) -> Floats:
    if bounded or not len(scores):
        # Centred on round scores, and off them by a hair, so that rounding cannot split a tie.
        return np.linspace(-0.025, 1.025, 22) - 1e-9
    # R² has no floor, and one wild test set would flatten the rest.
    low, high = np.quantile(scores, [0.05, 0.95])
    return np.histogram_bin_edges(scores.clip(low - (high - low), None), 30)
