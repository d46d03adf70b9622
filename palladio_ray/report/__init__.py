"""Tables in, figures and a self-contained HTML page out. Importing this does not import matplotlib."""

from palladio_ray.report.page import assemble
from palladio_ray.report.session import session_jobs, session_report

__all__ = ["assemble", "session_jobs", "session_report"]
