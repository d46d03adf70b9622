"""Tables in, figures and a self-contained HTML page out. Importing this does not import matplotlib."""

from palladio_ray.report.session import session_report

__all__ = ["prepare_figures", "session_report"]


def prepare_figures() -> None:
    """Load all that drawing needs: libraries, fonts, and the writers of both formats."""
    from palladio_ray.report import style

    with style.styled():
        axes = style.new_axes(0.5, 0.5, (0, 0, 0, 0))
        axes.set_axis_off()
        axes.text(0, 0, "0")
        style.figure_files(style.figure_of(axes), "")
