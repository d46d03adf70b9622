"""The one way that kernels are compiled, and the kernels that several packages share."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])
logger = logging.getLogger(__name__)
_KNOWN_NUMBA = (0, 68)  # the newest whose private parts `_load_lightly` is tested with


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


def _load_lightly(cache: Any, signature: Any, context: Any) -> Any:
    """numba imports its whole compiler, and scipy, before it loads a kernel. Only the runtime is needed."""
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and keep the result on disk for later processes.

    A kernel may use the kernels and constants of any file in its own folder or this one. numba's cache
    watches only the function's file, so its name, and with it its cache file, carries a digest of them all.
    """

    def compile_lazily(function: F) -> F:
        function.__qualname__ += f"_{_edition(Path(function.__code__.co_filename).parent)}"
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if not numba.config.DISABLE_JIT and _keep(dispatcher) and numba.version_info.short <= _KNOWN_NUMBA:
            dispatcher._cache.load_overload = partial(_load_lightly, dispatcher._cache)
        return cast(F, dispatcher)

    return compile_lazily


def _keep(dispatcher: Any) -> bool:
    """Cache a kernel where numba would, else in a temporary folder. False if there is no such place."""
    with suppress(RuntimeError):  # neither the installation nor the home folder can be written to
        dispatcher.enable_caching()
        return True
    if folder := _spare_folder():
        os.environ["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR = folder
        with suppress(RuntimeError):
            dispatcher.enable_caching()
            return True
    return False


@cache
def _spare_folder() -> str | None:
    """The user's alone, since what is loaded from it is run."""
    with suppress(OSError, AttributeError):  # Windows has no user ids
        folder = Path(tempfile.gettempdir(), f"palladio-ray-kernels-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        if (found := folder.lstat()).st_uid == os.getuid() and not found.st_mode & 0o077:
            return str(folder)
    logger.warning("Note: Every run compiles anew. Set NUMBA_CACHE_DIR to a folder that can be written to.")
    return None


@cache
def _edition(folder: Path) -> str:
    sources = sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
