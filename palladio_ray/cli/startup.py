"""What a command may spare itself because the process is its own, and a library may not."""

import gc
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from palladio_ray.config import Settings


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def start_quickly(settings: "Settings | None" = None) -> None:
    """Does nothing if the `settings` name the user's own model, which may use data frames or leave cycles."""
    if settings and (settings.model.estimator or settings.model.file):
        return
    gc.set_threshold(1_000_000)  # more than all the libraries make as they are imported
    # OpenBLAS's idle threads spin for 2^n cycles, on cores that other processes of ours are waiting for.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    import pyarrow as pa

    # pyarrow looks for pandas once, at its first array, and importing it takes longer than most files do.
    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(_NoPandas)
