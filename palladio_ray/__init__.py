"""Is there a signal in a few samples with many features, and which features carry it?"""

import importlib
from typing import TYPE_CHECKING, Any

from palladio_ray.errors import InputError, PalladioError

if TYPE_CHECKING:
    from palladio_ray.session import Session, Sweep, open_session, open_sweep, run

__version__ = "0.1.0"
__all__ = ["InputError", "PalladioError", "Session", "Sweep", "open_session", "open_sweep", "run"]


def __getattr__(name: str) -> Any:
    # On first use, so that the command line starts without numpy.
    if name in __all__:
        return getattr(importlib.import_module("palladio_ray.session"), name)
    if name in ("splits", "estimators"):
        return importlib.import_module(f"palladio_ray.{name}")
    raise AttributeError(f"module 'palladio_ray' has no attribute {name!r}")
