"""Tables in, figures and a self-contained HTML page out. Importing this does not import matplotlib."""

from palladio_ray.report.session import session_report

__all__ = ["prepare_figures", "session_report"]


def prepare_figures() -> None:
    """Load all that drawing needs: libraries, fonts, and the writers of both formats."""
    from palladio_ray.report import question_figures, session_figures, style, verdict_figure  # noqa: F401

    with style.styled():
        axes = style.new_axes(0.5, 0.5, (0, 0, 0, 0))
        axes.plot([0], "o", label="0")
        style.key_above(axes)
        style.figure_files(style.figure_of(axes), "")
