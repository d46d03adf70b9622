"""The kinds of kernel. None allocates, so none counts references to its arrays."""

from typing import Any

from numba import types

from palladio_ray.compiled import F, kernel


def entry_kernel(function: F) -> F:
    """A kernel that Python calls."""
    return kernel(_nrt=False)(function)


def inner_kernel(function: F, *, hot: bool = False) -> F:
    """A kernel that only others call. It is compiled once, not again for each constant that it is given."""
    compiled = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=hot)(function)
    dispatcher: Any = compiled
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return compiled


def hot_kernel(function: F) -> F:
    """An inner kernel that LLVM copies into its callers: on small data, the call would cost as much."""
    return inner_kernel(function, hot=True)


def inlined_kernel(function: F) -> F:
    """A kernel compiled as part of its caller: each level of calls optimises all those beneath it again."""
    return kernel(_nrt=False, inline="always")(function)
