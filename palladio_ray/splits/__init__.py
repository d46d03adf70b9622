"""From labels, and sometimes features, to the rows of each split."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palladio_ray.splits.splitters import DBSCV, DOBSCV, MSSCV, SCV

__all__ = ["DBSCV", "DOBSCV", "MSSCV", "SCV"]


def __getattr__(name: str) -> Any:
    # The splitters need scikit-learn, which takes seconds to import and which a session can do without.
    if name in __all__:
        return getattr(import_module("palladio_ray.splits.splitters"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
