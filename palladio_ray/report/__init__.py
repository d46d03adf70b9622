"""Tables in, figures and a self-contained HTML page out. Importing this does not import matplotlib."""

from palladio_ray.report.session import session_report

__all__ = ["session_report"]
