"""How this package's kernels are compiled. None allocates, so none counts references to its arrays."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import types

from palladio_ray.compiled import F, kernel

# numba's cache watches a function's own file only, but these kernels take in code and constants from their
# neighbours. Their names, and so their cache files, carry a digest of them all.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:12]


def _compiled(function: F, **options: Any) -> F:
    function.__qualname__ += f"_{_EDITION}"
    compiler: Callable[[F], F] = kernel(_nrt=False, **options)
    return compiler(function)


def entry_kernel(function: F) -> F:
    """A kernel that Python calls."""
    return _compiled(function)


def inner_kernel(function: F, *, hot: bool = False) -> F:
    """A kernel that only others call. It is compiled once, not again for each constant that it is given."""
    compiled = _compiled(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=hot)
    dispatcher: Any = compiled
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return compiled


def hot_kernel(function: F) -> F:
    """An inner kernel that LLVM copies into its callers: on small data, the call would cost as much."""
    return inner_kernel(function, hot=True)


def inlined_kernel(function: F) -> F:
    """A kernel compiled as part of its caller: each level of calls optimises all those beneath it again."""
    return _compiled(function, inline="always")
