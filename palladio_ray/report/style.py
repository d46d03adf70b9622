"""What all figures share: a colour-blind safe palette, a fixed layout, and the two file formats."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's palette, in an order that keeps neighbours apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = PALETTE[:6]
INK, GREY, FAINT = "#1f2933", "#7b8794", "#d9dee3"
DPI = 200

_SETTINGS = {
    "font.family": "DejaVu Sans",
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


def literal(text: str, most: int = 40) -> str:
    """Users' text as a label: never read as a formula, on one line, and at most `most` characters long."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    if len(text) > most:
        text = f"{text[: most * 2 // 3]}…{text[len(text) - (most - 1 - most * 2 // 3) :]}"
    return text.replace("$", r"\$")


def figure_files(figure: Figure, stem: str) -> dict[str, bytes]:
    """`stem`.png and `stem`.pdf. The same figure always gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    FigureCanvasAgg(figure).print_png(png, metadata={"Software": None}, pil_kwargs={"compress_level": 1})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}
