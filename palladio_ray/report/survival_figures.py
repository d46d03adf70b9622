"""Figures of risk scores against what happened, for sessions and evaluations alike."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from palladio_ray.arrays import Floats
from palladio_ray.metrics.hazards import KaplanMeier
from palladio_ray.outcomes import Survival
from palladio_ray.report import style
from palladio_ray.wording import count

_GROUPS = {"low": (style.BLUE, "-"), "middle": (style.GREY, "--"), "high": (style.PALETTE[1], "-.")}
_ROW = 0.17  # inches


def kaplan_meier(outcome: Survival, groups: Sequence[str | None], target: str, title: str) -> Figure:
    """With a tick for each censoring, and the numbers at risk beneath."""
    members = {name: np.array([own == name for own in groups]) for name in _GROUPS}
    members = {name: rows for name, rows in members.items() if rows.any()}
    floor, end = 0.3 + _ROW * len(members), outcome.times.max() or 1.0
    axes = style.new_axes(style.WIDTH, 3.5 + floor, (1.05, 0.5 + floor, 0.3, 0.56))
    ticks = np.array(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]
    beneath = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "va": "center"}
    beside = beneath | {"xycoords": "axes fraction", "ha": "left"}
    axes.annotate("Number at risk", (0, 0), (-68, -42), **beside)  # type: ignore[arg-type]
    for place, (name, rows) in enumerate(members.items(), 1):
        curve, (colour, dashes) = KaplanMeier.of(outcome.times[rows], outcome.events[rows]), _GROUPS[name]
        label = f"{name.capitalize()} risk" if len(members) > 1 else "All alike"
        line = np.append(0, curve.times), np.append(1, curve.survival)
        events = count(int(curve.events.sum()), "event")
        axes.plot(*line, dashes, drawstyle="steps-post", color=colour, label=f"{label} ({events})")
        lost = curve.censored > 0
        axes.plot(curve.times[lost], curve.survival[lost], "|", color=colour, ms=5, markeredgewidth=0.7)
        down = -42 - 72 * _ROW * place
        axes.annotate(label, (0, 0), (-68, down), color=colour, **beside)  # type: ignore[arg-type]
        for tick, n in zip(ticks, curve.at_risk_at(ticks).tolist(), strict=True):
            axes.annotate(f"{n:,}", (tick, 0), (0, down), ha="center", **beneath)  # type: ignore[arg-type]
    axes.set(xlim=(-0.02 * end, 1.02 * end), ylim=(-0.02, 1.03), xticks=ticks)
    axes.set_title(title, pad=24)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.4, borderpad=0)
    style.label_axes(axes, style.literal(target), "Share without the event", floor)
    axes.yaxis.set_label_coords(-0.08, 0.5)
    return style.figure_of(axes)


def time_auc(outcome: Survival, aucs: Callable[[float], Floats], target: str, title: str) -> Figure:
    """Over the middle of the event times: at either end, one side of the comparison is nearly empty."""
    axes = style.new_axes(style.WIDTH, 2.4, (1.05, 0.52, 0.3, 0.31))
    times = np.unique(np.quantile(outcome.times[outcome.events], np.linspace(0.1, 0.9, 33)))
    means = np.ma.masked_invalid([aucs(time) for time in times.tolist()]).mean(axis=1).filled(np.nan)
    axes.axhline(0.5, color=style.GREY, linewidth=0.7, linestyle=":")
    axes.plot(times, means, "o-", color=style.BLUE, markersize=2.5)
    axes.set(ylim=(min(0.4, np.fmin.reduce(means, initial=1) - 0.03), 1.02), title=title)
    style.label_axes(axes, style.literal(target), "AUC for an event by then")
    axes.yaxis.set_label_coords(-0.08, 0.5)
    return style.figure_of(axes)


def hazard_ratios(names: Sequence[str], weights: Sequence[Floats], confirmed: bool) -> Figure:
    """`weights` are each feature's log hazard ratios, in the experiments that selected it."""
    labels, rows = style.literals(names, 32), np.arange(len(names))
    left = max(style.label_width(labels) + 0.25, 1.05)
    axes = style.new_axes(style.WIDTH, 1.0 + 0.2 * len(names), (left, 0.52, 1.35, 0.36))
    means = np.array([own.mean() for own in weights])
    ends = np.array([np.quantile(own, [0.05, 0.95]) for own in weights])
    colours = [style.PALETTE[int(mean > 0)] for mean in means]
    bars = [[(low, row), (high, row)] for row, (low, high) in zip(rows, ends, strict=True)]
    axes.add_collection(LineCollection(bars, colors=colours), autolim=False)
    axes.scatter(means, rows, 18, colours)
    axes.axvline(0, color=style.INK, linewidth=0.7)
    reach = 1.08 * max(np.abs(ends).max(), np.abs(means).max(), 0.02)
    steps = next((own for own in (0.02, 0.05, 0.1, 0.2) if reach < 4 * own), None)
    ratios = 1 + steps * np.arange(-4, 7) if steps else 2.0 ** (np.arange(-4, 5) * np.ceil(reach / 2.8))
    ratios = ratios[np.abs(np.log(ratios)) <= reach]
    axes.set_xticks(np.log(ratios), [f"{ratio:.3g}" for ratio in ratios])
    axes.set_yticks(rows, labels)
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(-reach, reach), ylim=(len(names) - 0.4, -0.6))
    for row, mean in enumerate(means):
        said = f"{np.exp(mean):.2f}  {'higher' if mean > 0 else 'lower'} risk"
        axes.text(1.03 * reach, row, said, va="center_baseline")
    axes.set_title("Confirmed features" if confirmed else "Features of the signature, none of them confirmed")
    style.label_axes(
        axes, "Hazard ratio per standard deviation (mean, and 90% of the fits that selected it)", ""
    )
    return style.figure_of(axes)
