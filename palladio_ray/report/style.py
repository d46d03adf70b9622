"""What all figures share: a colour-blind safe palette, a fixed layout, and the two file formats."""

import io
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.backends.backend_agg
import matplotlib.backends.backend_pdf  # here, so that importing this module ahead of time covers it
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path

from palladio_ray.arrays import Floats, Ints
from palladio_ray.wording import shorten_all

# Okabe and Ito's palette, in an order that keeps neighbours apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
BLUE, ORANGE = PALETTE[0], PALETTE[4]
INK, GREY = "#1f2933", "#7b8794"
DPI = 200
WIDTH = 6.9  # inches: a journal's two columns
BATCHES = {"regular": ("True labels", BLUE), "permutation": ("Shuffled labels", ORANGE)}

# Journals ask for embedded TrueType text. Embedding from the whole of DejaVu Sans takes longer than drawing
# the figure, so its Latin part comes first, and the whole serves only for other letters.
_LATIN_FILE = Path(__file__).parent / "assets" / "DejaVuSans-Latin.ttf"
_LATIN = FontEntry(fname=str(_LATIN_FILE), name="DejaVu Sans Latin", size="scalable")
fontManager.ttflist.append(_LATIN)

_SETTINGS: dict[Any, Any] = {
    "font.family": [_LATIN.name, "DejaVu Sans"],
    "text.hinting": "no_hinting",
    "font.size": 8.5,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares a pass over the ticks
    "xtick.color": INK,
    "ytick.color": INK,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save figures inside this, so that the user's matplotlibrc neither applies nor changes."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def new_axes(width: float, height: float, margins: tuple[float, float, float, float]) -> Axes:
    """The axes of a new figure. All in inches; the margins are left, bottom, right and top."""
    left, bottom, right, top = margins
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
    return Figure((width, height), DPI).add_axes(box)


def literals(texts: Iterable[str], most: int = 40) -> list[str]:
    """Users' texts as labels: never read as a formula, on one line, and at most `most` characters long."""
    lines = (re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text) for text in texts)
    return [label.replace("$", r"\$") for label in shorten_all(lines, most)]


def literal(text: str, most: int = 40) -> str:
    return literals([text], most)[0]


def figure_files(figure: Figure, stem: str) -> dict[str, bytes]:
    """`stem`.png and `stem`.pdf. The same figure always gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None}, pil_kwargs={"compress_type": zlib.Z_RLE})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}


def label_width(labels: Iterable[str]) -> float:
    """The room, in inches, that the widest of these `literal` labels needs."""
    font = FontProperties()
    return max(text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels) / 72


def label_axes(axes: Axes, x: str, y: str, floor: float = 0) -> None:
    """At fixed places, which spares measuring every tick. Leave 0.5 inches above `floor`, and 0.65 beside."""
    figure = axes.figure
    middle = axes.get_position().get_points().mean(axis=0)
    axes.set(xlabel=x, ylabel=y)
    width, height = figure.bbox.width / DPI, figure.bbox.height / DPI
    axes.xaxis.set_label_coords(middle[0], (floor + 0.21) / height, figure.transSubfigure)
    axes.yaxis.set_label_coords(0.19 / width, middle[1], figure.transSubfigure)


def key_above(axes: Axes, columns: int = 4, *entries: Any, **look: Any) -> None:
    axes.legend(
        *entries,
        loc="lower left",
        bbox_to_anchor=(0.7 / WIDTH, axes.get_position().y1),
        bbox_transform=axes.figure.transSubfigure,
        ncols=columns,
        borderaxespad=0.5,
        borderpad=0,
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1.3,
        **look,
    )


def visible_points(x: Floats, y: Floats, cells: int = 400) -> Ints:
    """One point for each cell of a grid over the plot: the others would be drawn on top of it."""
    column, row = (((v - v.min()) / (np.ptp(v) or 1) * cells).astype(np.int64) for v in (x, y))
    kept = np.full((cells + 1) ** 2, -1)
    kept[column * (cells + 1) + row] = np.arange(len(x))
    return kept[kept >= 0]


def figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure
