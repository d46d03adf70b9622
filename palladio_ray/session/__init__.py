"""A session from beginning to end, and what is done with it afterwards."""

from palladio_ray.session.api import run
from palladio_ray.session.estimate import Checked, check
from palladio_ray.session.sweep.view import Sweep, open_sweep
from palladio_ray.session.view import Session, open_session

__all__ = ["Checked", "Session", "Sweep", "check", "open_session", "open_sweep", "run"]
