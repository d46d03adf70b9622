"""The one way that kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])
logger = logging.getLogger(__name__)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that one of our kernels is not found in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.announced = True
            logger.info("Compiling the kernels that this needs. They are kept, so later runs start at once.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and keep the result on disk for later processes.

    numba's cache watches only the file that holds the function: after editing a kernel that another
    file's kernel calls, or a constant that it reads, touch the caller's file too.
    """
    return cast(Callable[[F], F], numba.njit(cache=True, nogil=True, error_model="numpy", **options))
