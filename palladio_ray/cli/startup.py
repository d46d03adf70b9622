"""What a command may spare itself because the process is its own, and a library may not."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from palladio_ray.config import Settings


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def spare_pandas(settings: "Settings | None" = None) -> None:
    """pyarrow looks for pandas once, at its first array, and importing it takes longer than most files.

    A command meets no data frame, unless the `settings` name a model of the user's own.
    """
    import pyarrow as pa

    if settings and (settings.model.estimator or settings.model.file):
        return
    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(_NoPandas)
