"""The one way that kernels are compiled, and the kernels that several packages share."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])
logger = logging.getLogger(__name__)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that one of our kernels is not found in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith(
            "palladio_ray"
        ):
            self.announced = True
            logger.info("Compiling the kernels that this needs. They are kept, so later runs start at once.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and keep the result on disk for later processes.

    A kernel may use the kernels and constants of any file in its own folder or this one. numba's cache
    watches only the function's file, so its name, and with it its cache file, carries a digest of them all.
    """

    def compile_lazily(function: F) -> F:
        function.__qualname__ += f"_{_edition(Path(function.__code__.co_filename).parent)}"
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))

    return compile_lazily


@cache
def _edition(folder: Path) -> str:
    sources = sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
