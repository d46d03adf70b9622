"""Figures of predictions against the truth, for sessions and evaluations alike."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from palladio_ray.arrays import Floats, Ints
from palladio_ray.metrics.assignment import Assignment
from palladio_ray.metrics.calibration import Calibration
from palladio_ray.metrics.roc import Roc
from palladio_ray.report import style
from palladio_ray.report.style import literal, literals
from palladio_ray.wording import count

_MOST_CURVES = 16
_MOST_STATES = 20
_MOST_POINTS = 2000
_UNIT_TICKS = (0, 0.25, 0.5, 0.75, 1)

Line = tuple[str, Floats, Floats]


def roc(
    curves: Mapping[str, Roc | None],
    pooled: str,
    aucs: Mapping[str, float] = {},
    intervals: Mapping[str, tuple[float, float] | None] = {},
) -> Figure:
    """`aucs` stand in for the curves' own. A lone curve has room for its interval."""
    areas = [
        f"{aucs.get(state, curve.auc):.3f}"
        + (
            ",\n95% interval {:.3f} to {:.3f}".format(*ends)
            if len(curves) == 1 and (ends := intervals.get(state))
            else ""
        )
        for state, curve in curves.items()
        if curve
    ]
    lines = [
        (f"{state} (AUC {area})", curve.fpr[points], curve.tpr[points])
        for (state, curve, points), area in zip(_thinned(curves), areas, strict=True)
    ]
    axes = _unit_square(lines, len(curves), pooled, "lower right", diagonal=True)
    style.label_axes(
        axes, "False-positive rate (1 \N{MINUS SIGN} specificity)", "True-positive rate (sensitivity)"
    )
    return style.figure_of(axes)


def precision_recall(curves: Mapping[str, Roc | None], pooled: str) -> Figure:
    lines = []
    for state, curve, points in _thinned(curves):
        # Steps, since precision is not linear between points; the origin has no precision of its own.
        recall, precision = curve.tpr[points].repeat(2)[1:-1], curve.precision[points[1:]].repeat(2)
        lines.append((f"{state} (AP {curve.average_precision:.3f})", recall, precision))
    axes = _unit_square(lines, len(curves), pooled, "lower left")
    style.label_axes(axes, "Recall (sensitivity)", "Precision (positive predictive value)")
    return style.figure_of(axes)


def calibration(by_state: Mapping[str, Calibration], pooled: str, of: str = "probability") -> Figure:
    lines = [
        (f"{state} (Brier {c.brier:.3f})", c.predicted, c.observed)
        for state, c in zip(literals(by_state, 24), by_state.values(), strict=True)
    ]
    axes = _unit_square(lines, len(lines), pooled, "best", diagonal=True)
    # A dot's area is its bin's size, so that a bin of two predictions does not pass for a finding.
    for line, c in zip(axes.lines[1:], by_state.values(), strict=False):
        axes.scatter(
            c.predicted, c.observed, 4 + 70 * c.count / c.count.max(), line.get_color(), linewidths=0
        )
    style.label_axes(axes, f"Mean predicted {of}", "Share observed")
    return style.figure_of(axes)


def _thinned(curves: Mapping[str, Roc | None]) -> list[tuple[str, Roc, np.typing.NDArray[np.int64]]]:
    labelled = zip(literals(curves, 24), curves.values(), strict=True)
    return [(state, curve, curve.landmarks(_MOST_POINTS)) for state, curve in labelled if curve]


def _unit_square(lines: list[Line], n_states: int, pooled: str, corner: str, diagonal: bool = False) -> Axes:
    """One line fits its key inside; more get it alongside, where it can cover nothing."""
    lines = lines[:_MOST_CURVES]
    labels = [label for label, _, _ in lines]
    beside = style.label_width(labels) + 0.55 if len(lines) > 1 else 0
    axes = style.new_axes(3.7 + beside, 3.7, (0.68, 0.52, 0.15 + beside, 0.31))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=_UNIT_TICKS, yticks=_UNIT_TICKS)
    axes.set_title(
        pooled if len(lines) in (0, n_states) else f"{pooled}; {len(lines)} of {n_states:,} states"
    )
    if diagonal:
        axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.7, linestyle=":")
    colours = len(style.PALETTE)
    handles = [
        axes.plot(x, y, ("-", "--")[i // colours], color=style.PALETTE[i % colours])[0]
        for i, (_, x, y) in enumerate(lines)
    ]
    if not lines:
        axes.text(0.5, 0.6, "Undefined: only one class occurs", ha="center", backgroundcolor="white")
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)} if beside else {"loc": corner}
        axes.legend(handles, labels, handlelength=1.4, **place)
    return axes


def confusion(assignment: Assignment, pooled: str, samples: Ints | None = None) -> Figure:
    """Counts, shaded by their share of the actual class. With `samples`, each row is scaled to its own."""
    totals = assignment.sizes
    rows = np.sort(np.argsort(-totals, kind="stable")[:_MOST_STATES])
    columns = np.concatenate([rows, np.arange(len(totals), len(assignment.columns))])
    counts = assignment.matrix[np.ix_(rows, columns)]
    shares = counts / np.maximum(totals[rows], 1)[:, None]
    amounts = counts if samples is None else (shares * samples[rows, None]).round(1)
    cells = [[f"{n:,}".removesuffix(".0") for n in row] for row in amounts.tolist()]
    names = literals(("(none)" if (name := assignment.columns[c]) is None else name for c in columns), 24)
    if len(rows) < len(totals):
        pooled = f"{pooled}; the {len(rows)} largest of {count(len(totals), 'state')}"

    widest = style.label_width(names)
    cell = max(2.6 / len(columns), style.label_width([max(chain(*cells), key=len)]) + 0.12, 0.3)
    upright = widest > cell - 0.06
    left, bottom = widest + 0.42, (widest if upright else 0.12) + 0.4
    width = left + max(cell * len(columns), style.label_width([pooled]) * 1.07) + 0.1
    right = width - left - cell * len(columns)
    axes = style.new_axes(width, bottom + cell * len(rows) + 0.31, (left, bottom, right, 0.31))
    shades = LinearSegmentedColormap.from_list("shades", ["#f3f6f9", style.BLUE])
    axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), n in np.ndenumerate(counts):
        if n or len(rows) <= 6:
            text = cells[row][column] + f"\n{shares[row, column]:.0%}" * (cell > 0.5)
            colour = "white" if shares[row, column] > 0.65 else style.INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, linespacing=1.4)
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, rotation=90 if upright else 0)
    axes.set_yticks(np.arange(len(rows)) + 0.5, names[: len(rows)])
    axes.set(ylim=(len(rows), 0), title=pooled, frame_on=False)
    axes.tick_params(length=0)
    style.label_axes(axes, "Predicted", "Actual")
    return style.figure_of(axes)


def predicted_actual(
    actual: Floats, predicted: Floats, target: str, pooled: str, ranges: tuple[Floats, Floats] | None = None
) -> Figure:
    """`ranges` are each sample's lowest and highest prediction, where `predicted` is its mean."""
    axes = _scatter(actual, predicted, pooled)
    if ranges:
        shown = style.visible_points(actual, predicted, 200)
        low, high = (end[shown] for end in ranges)
        axes.vlines(
            actual[shown], low, high, color=style.BLUE, linewidth=0.6, alpha=0.3 if len(shown) < 300 else 0.08
        )
    ends = min(actual.min(), predicted.min()), max(actual.max(), predicted.max())
    axes.plot(ends, ends, color=style.INK, linewidth=0.7, linestyle="--")
    style.label_axes(axes, f"Actual {literal(target, 30)}", f"Predicted {literal(target, 30)}")
    return style.figure_of(axes)


def residuals(actual: Floats, predicted: Floats, target: str, pooled: str) -> Figure:
    axes = _scatter(predicted, actual - predicted, pooled)
    axes.axhline(0, color=style.INK, linewidth=0.7, linestyle="--")
    style.label_axes(axes, f"Predicted {literal(target, 30)}", "Residual (actual \N{MINUS SIGN} predicted)")
    return style.figure_of(axes)


def _scatter(x: Floats, y: Floats, pooled: str) -> Axes:
    axes = style.new_axes(3.7, 3.7, (0.72, 0.52, 0.11, 0.31))
    shown = style.visible_points(x, y, 200)
    alpha = 0.8 if len(shown) < 300 else 0.3
    axes.plot(x[shown], y[shown], "o", color=style.BLUE, markersize=3.2, markeredgewidth=0, alpha=alpha)
    axes.locator_params(nbins=5)
    axes.ticklabel_format(scilimits=(-3, 4))
    axes.set_title(pooled, x=0.12 if not 1e-3 < np.abs(y).max() < 1e4 else 0)  # clear of the axis's exponent
    return axes
