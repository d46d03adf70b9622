"""The user's own model code: how it is taken in, carried to the workers, and run there."""

import hashlib
import inspect
import json
import pickle
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import decode_source
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import cloudpickle

from palladio_ray.config import Settings
from palladio_ray.config.model import ModelSettings
from palladio_ray.errors import InputError, suggest
from palladio_ray.filesystem import open_file, public
from palladio_ray.models.custom.description import Describer

MOST_SOURCE_BYTES = 2**22


@dataclass(frozen=True)
class CustomCode:
    """A file's text, a pickled estimator, or neither when the settings give an import path."""

    fingerprint: str
    source: str | None = field(default=None, repr=False)
    pickled: bytes | None = field(default=None, repr=False)

    def load(self, model: ModelSettings) -> Any:
        """Run the code, and return its estimator with `model.params` set."""
        params = model.params
        if self.pickled is not None:
            with _explained("the estimator"):
                return _with_params(pickle.loads(self.pickled), params)
        if self.source is None:
            with _explained(f"model.estimator = {model.estimator!r}"):
                factory = _imported(str(model.estimator))
                known = inspect.signature(factory).parameters
                if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known.values()):
                    check_names("model.params", params, known)
                return _with_params(factory(**params), {})
        filename = public(str(model.file))
        module = ModuleType(f"palladio_ray_custom_{self.fingerprint}")
        module.__file__ = filename
        sys.modules[module.__name__] = module
        cloudpickle.register_pickle_by_value(module)
        with _explained(filename):
            exec(compile(self.source, filename, "exec", dont_inherit=True), vars(module))
            return _with_params(_function(module, model.function)(), params)


def custom_code(settings: Settings, estimator: object = None) -> CustomCode | None:
    """The code that the caller supplies, read but not run. None for a built-in model."""
    model = settings.model
    tuning = model.model_dump(mode="json", include={"params", "grid"})
    if estimator is not None:
        if model.estimator or model.file:
            raise InputError("An estimator is given both as an object and in [model]. Remove one of them.")
        describer = Describer()
        fingerprint = _digest(describer.describe(estimator), tuning)
        return CustomCode(fingerprint, pickled=_pickled(estimator, describer.own_modules))
    if model.file:
        source = _read_source(model.file)
        return CustomCode(_digest(source, model.function, tuning), source=source)
    if model.estimator:
        return CustomCode(model.estimator)
    return None


def check_names(place: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{place} has {name!r}, which the estimator lacks. {suggest(name, known)}")


def _with_params(estimator: Any, params: dict[str, Any]) -> Any:
    if isinstance(estimator, type):
        raise InputError(f"The estimator is a class. Give an instance of it: {estimator.__name__}().")
    if lacking := [name for name in ("get_params", "fit", "predict") if not hasattr(type(estimator), name)]:
        raise InputError(
            f"The model's code gives a {type(estimator).__name__}, which has no method {lacking[0]!r}. "
            "It must give a scikit-learn classifier or regressor, or a pipeline or search that ends in one."
        )
    check_names("model.params", params, estimator.get_params())
    return estimator.set_params(**params)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _read_source(url: str) -> str:
    with open_file(url) as file:
        content = file.read(MOST_SOURCE_BYTES + 1)
    if len(content) > MOST_SOURCE_BYTES:
        raise InputError(f"{public(url)} is too large to be a Python file. Check model.file.")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeDecodeError):
        raise InputError(f"{public(url)} is not Python source in UTF-8. Check model.file.") from None


def _pickled(estimator: object, own_modules: set[str]) -> bytes:
    """With the user's own modules inside, since a worker may not have their files."""
    modules = own_modules - cloudpickle.list_registry_pickle_by_value()
    for name in modules:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        return bytes(cloudpickle.dumps(estimator))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The estimator cannot be sent to the workers: {error}. Create that object inside `fit`."
        ) from error
    finally:
        for name in modules:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def _imported(path: str) -> Any:
    remedy = "It is an import path, such as 'sklearn.svm.LinearSVC', in a package that every worker has."
    owner, _, name = path.replace(":", ".").rpartition(".")
    try:
        module = resolve_name(owner)
    except (ImportError, AttributeError, ValueError) as error:
        cause = error if owner else "it names no module"
        raise InputError(f"Cannot import model.estimator = {path!r}: {cause}. {remedy}") from error
    return _function(module, name)


def _function(module: ModuleType, name: str) -> Any:
    if callable(found := getattr(module, name, None)):
        return found
    known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
    if module.__spec__ is not None:
        raise InputError(f"{module.__name__} has no class {name!r}. {suggest(name, known)}")
    own = [key for key in known if getattr(vars(module)[key], "__module__", None) == module.__name__]
    raise InputError(
        f"{module.__file__} has no function {name!r}. Define it to return the estimator, or set "
        f"model.function. {suggest(name, own) if own else ''}".strip()
    )


@contextmanager
def _explained(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == origin]
        place = f"{origin}, line {lines[-1]}" if lines else origin
        raise InputError(f"The model's code failed in {place}: {type(error).__name__}: {error}") from error
