"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[F], F]:
    """Compile a function on first use, and keep the result on disk for later processes.

    numba's cache watches only the file that holds the function: after editing a kernel that another
    file's kernel calls, or a constant that it reads, touch the caller's file too.
    """
    return cast(Callable[[F], F], numba.njit(cache=True, nogil=True, error_model="numpy", **options))
