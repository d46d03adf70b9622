"""The figure of the verdict: the score among the relabelled studies', above the single experiments."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from palladio_ray.arrays import Floats
from palladio_ray.report import style
from palladio_ray.report.results import Results
from palladio_ray.wording import count, number, p_value

_PANEL, _MARGINS = 2.45, (0.7, 0.52, 0.3, 0.55)  # inches


def score_distribution(results: Results) -> Figure:
    summary = results.summary
    scores = {batch: results.of_batch(summary["metric"], batch) for batch in results.batches}
    scores = {batch: values[np.isfinite(values)] for batch, values in scores.items()}
    tested = summary["p_value"] is not None
    left, bottom, right, top = _MARGINS
    height = _PANEL * (1 + tested)
    axes = style.new_axes(style.WIDTH, height, (left, bottom, right, top + _PANEL * tested))
    _experiments(axes, results, scores)
    if tested:
        upper = style.figure_of(axes).add_axes(axes.get_position().translated(0, _PANEL / height).bounds)
        _relabellings(upper, results)
        ends = [*axes.get_xlim(), *upper.get_xlim()]
        for panel in (axes, upper):
            panel.set_xlim(min(ends), max(ends))
    return style.figure_of(axes)


def _relabellings(axes: Axes, results: Results) -> None:
    summary, null = results.summary, results.relabelled_scores
    edges = _bin_edges(np.append(null, summary["score"] or 0), results.bounded, 3)
    counts = np.histogram(null.clip(edges[0], edges[-1]), edges)[0]
    studies = count(len(null), "relabelled study", "relabelled studies")
    label = f"{studies}: mean {number(summary['relabelled_score'])}"
    axes.stairs(counts, edges, fill=True, color=style.GREY, label=label)
    score = summary["score"] or 0
    axes.axvline(score, color=style.BLUE, linewidth=2, label=f"True labels: {number(score)}")
    axes.set_title(f"The verdict: p = {p_value(summary['p_value'], 3)}", pad=22)
    _finish(axes, f"Mean {results.wording.metric}{_clipped(null, edges)}", "Studies", _PANEL)


def _experiments(axes: Axes, results: Results, scores: dict[str, Floats]) -> None:
    summary, every = results.summary, np.concatenate(list(scores.values()))
    edges = _bin_edges(every, results.bounded)
    # The batches stand side by side in each bin: laid over each other, they blend exactly when it matters.
    width = 0.88 * (edges[1] - edges[0]) / len(scores)
    for place, (batch, values) in enumerate(scores.items()):
        if len(values):
            label, colour = style.BATCHES[batch]
            counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
            left = (edges[:-1] + edges[1:]) / 2 + (place - len(scores) / 2) * width
            steps = np.insert(counts, np.arange(1, len(counts)), 0), np.sort([*left, *left + width])
            axes.stairs(*steps, fill=True, color=colour, label=f"{label}: {number(values.mean())}")
            axes.axvline(values.mean(), color=colour, linewidth=1, linestyle="--", zorder=0)
    if summary["ks_statistic"] is not None:
        ks = f"KS {summary['ks_statistic']:.2f}, p = {p_value(summary['ks_p_value'])} (descriptive)"
        axes.plot([], [], " ", label=ks)
    axes.set_title("Single experiments, and their means", pad=22)
    _finish(axes, f"{results.metric_label} on the test set{_clipped(every, edges)}", "Experiments", 0)


def _finish(axes: Axes, x: str, y: str, floor: float) -> None:
    axes.locator_params(axis="y", nbins=4, integer=True)
    axes.locator_params(axis="x", nbins=6)
    axes.margins(0.01, 0.1)
    style.label_axes(axes, x, y, floor)
    if axes.patches:
        style.key_above(axes)


def _clipped(scores: Floats, edges: Floats) -> str:
    return " (the first bar includes all lower scores)" * bool((scores < edges[0]).any())


def _bin_edges(scores: Floats, bounded: bool, finer: int = 1) -> Floats:
    if bounded or not len(scores):
        # Centred on round scores, and off them by a hair, so that rounding cannot split a tie.
        return np.linspace(-0.025, 1.025, 21 * finer + 1) - 1e-9
    # R² has no floor, and one wild test set would flatten the rest.
    low, high = np.quantile(scores, [0.05, 0.95])
    return np.histogram_bin_edges(scores.clip(low - (high - low), None), 30 * finer)
