"""An estimator as plain JSON values that are the same in every process, and change when its code does.

An installed library's classes and functions are described by name, the user's own by their source text.
Sessions store its digest: one that is described in another way no longer knows its own estimator.
"""

import copyreg
import dis
import hashlib
import inspect
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


class Describer:
    def __init__(self) -> None:
        self.own_modules: set[str] = set()
        self._open: list[int] = []

    def describe(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | complex | str | bytes):
            return repr(value)
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        description = self._parts(value)
        self._open.pop()
        return description

    def _parts(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if value is np.random.mtrand._rand:  # scipy's distributions hold it, and it differs in each process
            return "numpy.random"
        if isinstance(value, Mapping):
            return sorted(map(self.describe, value.items()), key=str)
        if isinstance(value, set | frozenset):
            return sorted(map(self.describe, value), key=str)
        if isinstance(value, list | tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, ModuleType):
            file = self._is_own(value.__name__) and getattr(value, "__file__", None)
            return "\n".join(Path(file).read_text("latin-1").splitlines()) if file else value.__name__
        if isinstance(value, type | FunctionType):
            return self._code(value)
        if isinstance(value, CodeType):
            return self.describe([value.co_code, value.co_consts, value.co_names])
        if hasattr(value, "get_params"):
            return self.describe([type(value), value.get_params(deep=False)])
        for descriptor, functions in _DESCRIPTORS.items():
            if isinstance(value, descriptor):
                return self.describe([getattr(value, name) for name in functions])
        # Anything else is what it would be rebuilt from: a callable, its arguments and a state.
        with suppress(TypeError, pickle.PicklingError):
            reduce = copyreg.dispatch_table.get(type(value))
            recipe = reduce(value) if reduce else value.__reduce_ex__(4)
            if isinstance(recipe, str):
                return recipe
            return self.describe([list(part) if isinstance(part, Iterator) else part for part in recipe])
        return self.describe(type(value))

    def _code(self, value: type | FunctionType) -> Any:
        if isinstance(value, FunctionType):
            # A library's decorator stands for the function inside it. The user's own is code like any other.
            value = inspect.unwrap(value, stop=lambda wrapper: self._is_own(_home(wrapper)))
        if not self._is_own(_home(value)):
            # Libraries move code between private modules, and keep its public path.
            path = [part for part in value.__module__.split(".") if not part.startswith("_")]
            return [*path, value.__qualname__, self.describe(_closure(value))]
        if isinstance(value, type):
            members = {key: item for key, item in vars(value).items() if key not in _BOOKKEEPING}
            return self.describe([value.__name__, value.__bases__, members])
        try:
            # Lambdas that share a line have the same source, and differ in their names and constants.
            code: Any = [inspect.getsource(value.__code__), value.__name__ == "<lambda>" and value.__code__]
        except OSError:
            code = value.__code__
        used = {name: value.__globals__[name] for name in _names(value.__code__) & value.__globals__.keys()}
        return self.describe([code, value.__defaults__, value.__kwdefaults__, _closure(value), used])

    def _is_own(self, name: str | None) -> bool:
        module = sys.modules.get(name or "")
        if name == "__main__" or module is None:
            return True
        file = getattr(module, "__file__", None)
        if file is None or module.__name__.partition(".")[0] == "palladio_ray" or is_installed(Path(file)):
            return False
        self.own_modules.add(module.__name__)
        return True


_DESCRIPTORS = {
    property: ["fget", "fset"],
    cached_property: ["func"],
    staticmethod: ["__func__"],
    classmethod: ["__func__"],
}
_BOOKKEEPING = {
    *("__module__", "__dict__", "__weakref__", "__firstlineno__", "__static_attributes__", "__slotnames__"),
    *("__doc__", "__annotations__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl"),
}


def is_installed(path: Path) -> bool:
    """Whether a file or folder is a library's, and not the user's own."""
    return path.is_relative_to(sysconfig.get_path("stdlib")) or bool(
        {"site-packages", "dist-packages"} & set(path.parts)
    )


def _home(value: Any) -> str | None:
    """The module where code was written; a wrapper's `__module__` is that of what it wraps."""
    home: str | None = getattr(value, "__globals__", {}).get("__name__", value.__module__)
    return home


def _closure(function: object) -> list[object]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _names(code: CodeType) -> set[str]:
    """Of the globals that it reads."""
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    loads = (step for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return {step.argval for step in loads}.union(*nested)
