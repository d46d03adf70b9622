"""Settings from a TOML file, flags and dictionaries, with errors that name the key."""

import json
import os
import posixpath
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from palladio_ray.config.data import BLOCK_NAME, FILE_KEYS
from palladio_ray.config.settings import Settings
from palladio_ray.errors import InputError, suggest
from palladio_ray.filesystem import file_name, is_local, open_file, public, resolve

MOST_CONFIG_BYTES = 2**22
PATH_KEYS = [*(("data", key) for key in FILE_KEYS), ("model", "file")]


def load_settings(
    config: str | None = None,
    *,
    data: str | Sequence[str] | None = None,
    labels: str | None = None,
    assignments: Sequence[str] = (),
) -> Settings:
    return validate(given_values(config, data=data, labels=labels, assignments=assignments))


def given_values(
    config: str | None = None,
    *,
    data: str | Sequence[str] | None = None,
    labels: str | None = None,
    assignments: Sequence[str] = (),
) -> dict[str, Any]:
    """The config file's values, overridden by `SECTION.KEY=VALUE` assignments and the two file flags."""
    values = _read_config(config) if config else {}
    for assignment in assignments:
        _assign(values, *_parse_assignment(assignment))
    path = _data_path([data] if isinstance(data, str) else data) if data else None
    for key, url in (("path", path), ("labels", labels)):
        if url is not None:
            _assign(values, ["data", key], url)
    return values


def _data_path(flags: Sequence[str]) -> str | dict[str, str]:
    """Each flag is FILE or NAME=FILE. Among several, a file without a name gives its own to its block."""
    paths: dict[str, str] = {}
    for flag in flags:
        name, _, url = flag.partition("=")
        if not (url and BLOCK_NAME.fullmatch(name)) or os.path.exists(flag):  # noqa: PTH110 (any URL)
            if len(flags) == 1:
                return flag
            name, url = "_".join(BLOCK_NAME.findall(file_name(flag).partition(".")[0])) or "data", flag
        if name in paths:
            raise InputError(
                f"{public(paths[name])} and {public(url)} would both be the block {name!r}. "
                "Give each its own name, as in --data rna=FILE --data protein=FILE."
            )
        paths[name] = url
    return paths


def each_url(place: Any, change: Callable[[str], str]) -> Any:
    """The value of a key that names a file, or a table of files, with each one changed."""
    if isinstance(place, dict):
        return {name: each_url(url, change) for name, url in place.items()}
    return change(place) if isinstance(place, str) else place


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # A bad item in a list also makes the list too short: tell each key's first problem only.
        problems = {problem["loc"][:2]: problem for problem in reversed(error.errors())}
        raise InputError("\n".join(map(_explain, reversed(problems.values())))) from None


def storable(settings: Settings) -> dict[str, Any]:
    """The settings as JSON values, without the secrets that a URL may hold."""
    values: dict[str, Any] = _public(settings.model_dump(mode="json"))
    return values


def as_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{as_toml(key)} = {as_toml(own)}' for key, own in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    # TOML's strings are JSON's, except that DEL must be escaped too.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_public(item) for item in value]
    return public(value) if isinstance(value, str) and "://" in value else value


def _read_config(url: str) -> dict[str, Any]:
    with open_file(url) as file:
        content = file.read(MOST_CONFIG_BYTES + 1)
    remedy = "A data file goes after --data; `palladio-ray init` writes a config."
    if url.lower().endswith(".toml"):
        remedy = "Text needs quotes, as in path = 'data.csv'; a path with backslashes needs single ones."
    if len(content) > MOST_CONFIG_BYTES:
        raise InputError(f"{public(url)} is too large to be a config file. {remedy}")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{public(url)} is not a TOML file in UTF-8: {error}. {remedy}") from None
    folder = posixpath.dirname(resolve(url)[1] if is_local(url) else url)

    def beside(path: str) -> str:
        whole = "://" in path or path.startswith("~") or path[1:2] == ":"
        return path if whole else posixpath.join(folder, path)

    for section, key in PATH_KEYS:
        if isinstance(values.get(section), dict) and key in values[section]:
            values[section][key] = each_url(values[section][key], beside)
    return values


def _parse_assignment(assignment: str) -> tuple[list[str], Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise InputError(f"--set takes SECTION.KEY=VALUE, as in experiments.regular=20, not {assignment!r}.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    # A class or column called true, 1.50 or 2024-01-01 keeps its spelling.
    is_name = (
        key.startswith(("data.", "sweep."))
        and not isinstance(value, str | list | dict)
        and type(value) is not int
    )
    return key.split("."), text if is_name else value


def _assign(values: dict[str, Any], keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        values = values.setdefault(key, {})
        if not isinstance(values, dict):
            raise InputError(f"Cannot set {'.'.join(keys)}: {key} is a value, not a section.")
    values[keys[-1]] = value


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(part for part in problem["loc"][:2] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        known = _keys(Settings)
        misplaced = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
        likely = misplaced if misplaced and f"{key}s" not in known else known
        return f"There is no setting {key}. {suggest(key, likely)}"
    if problem["type"] == "model_type":
        return f"{key} is a section, not a value. Set one of its keys, as {key}.KEY."
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
    if isinstance(problem["input"], dict):
        return f"In [{key}]: {reason}."
    return f"{key} cannot be {problem['input']!r}: {reason}."


def _keys(section: type[BaseModel]) -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(field.annotation)]
    return keys
