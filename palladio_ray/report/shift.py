"""The figure that compares the partitioning methods' covariate shift."""

from collections.abc import Mapping

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.report import style

_TIMES = "\N{MULTIPLICATION SIGN}"


def shift_figure(shifts: Mapping[str, Floats], name: str) -> dict[str, bytes]:
    """shift.png and shift.pdf, from each method's [repeat, fold] energy distances. The first is the base."""
    first, baseline = next(iter(shifts.items()))
    with style.styled():
        axes = style.new_axes(6.0, 2.6, (0.8, 0.5, 1.0, 0.35))
        jitter = np.random.default_rng(0).uniform(-0.22, 0.22, baseline.size)
        for row, (energies, colour) in enumerate(zip(shifts.values(), style.PALETTE, strict=False)):
            x, y = energies.ravel(), row + jitter
            shown = style.visible_points(x, y, cells=100)
            axes.plot(x[shown], y[shown], "o", color=colour, markersize=3.5, markeredgewidth=0, alpha=0.65)
            axes.vlines(x.mean(), row - 0.35, row + 0.35, color=style.INK, zorder=3)
            if baseline.mean() > 0:
                ratio = f"{x.mean() / baseline.mean():.2f} {_TIMES} {first}"
                axes.text(1.03, row, ratio, va="center", transform=axes.get_yaxis_transform())
        axes.axvline(baseline.mean(), color=style.GREY, linestyle=":", linewidth=0.8, zorder=0)
        axes.set_yticks(range(len(shifts)), list(shifts))
        axes.tick_params(axis="y", length=0)
        axes.ticklabel_format(axis="x", scilimits=(-3, 4), useMathText=True)
        axes.set(xlim=(0, None), ylim=(len(shifts) - 0.5, -0.5))
        n_repeats, n_folds = baseline.shape
        axes.set_title(
            f"{style.literal(name, 28)}: {n_repeats} {_TIMES} {n_folds} folds (dots) and their mean"
        )
        style.label_axes(axes, "Covariate shift: energy distance of the test part from the training part", "")
        return style.figure_files(style.figure_of(axes), "shift")
