"""A stored session made ready to compute again. Its own model code comes from the caller, never the store."""

import logging
from typing import Any

from palladio_ray.config import Settings, validate
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.config.load import storable
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode, custom_code
from palladio_ray.session.claim import custom_digests, refuse_other_settings, same_code
from palladio_ray.store.attempts import owed
from palladio_ray.store.manifest import Manifest, overlaid
from palladio_ray.store.snapshot import has_snapshot
from palladio_ray.store.sweep import read_members

logger = logging.getLogger(__name__)


def restore_settings(
    folder: Folder, manifest: Manifest, given: Settings, estimator: object = None, *, mix_code: bool = False
) -> tuple[Settings, CustomCode | None]:
    """The stored settings, and the model code that `given` or `estimator` supplies, checked against them."""
    settings = validate(manifest.settings)
    if "custom" not in manifest.code:
        return settings, None
    custom = custom_code(given, estimator)
    if custom is None:
        raise InputError(
            f"{folder} has a custom model, and code is never run from a stored session. Supply it again: "
            "give the session's config with --config, or its [model] keys with --set; in Python, `estimator`."
        )
    typed, stored = storable(given)["model"], manifest.settings["model"]
    tuned_alike = (typed["params"], typed["grid"]) == (stored["params"], stored["grid"])
    if not (mix_code or (tuned_alike and same_code(custom_digests(given, custom), manifest.code))):
        raise InputError(
            f"This is not the model that {folder} was run with: its code, model.params or model.grid has "
            "changed. Supply the version that the session was run with."
        )
    return with_code_of(given, settings), custom


def with_code_of(given: Settings, stored: Settings) -> Settings:
    code = given.model.model_dump(include={"estimator", "file", "function", "params", "grid"})
    return stored.model_copy(update={"model": stored.model.model_copy(update=code)})


def resumed_settings(
    folder: Folder, manifest: Manifest, given: dict[str, Any], *, mix_code: bool
) -> tuple[Settings, CustomCode | None]:
    """The stored settings under those that the caller typed, which may only extend or re-analyse it."""
    if not (read_members(folder) if manifest.is_sweep else has_snapshot(folder)):
        raise InputError(
            f"{folder} was stopped before its data was stored. Repeat the command that began it."
        )
    restored, custom = restore_settings(folder, manifest, validate(given), mix_code=mix_code)
    values = restored.model_dump(mode="json")
    for name, value in owed(folder, manifest.flat_settings).items():
        section, key = name.split(".")
        values[section][key] = value
        if (typed := given.get(section, {}).get(key, value)) != value:
            logger.warning(f"Note: {name} is {typed}, as given now, not {value}, as the last job was asked.")
    values = overlaid(values, manifest.settled(given))
    values["data"] |= {key: getattr(restored.data, key) for key in FILE_KEYS}
    settings = validate(values)
    if changed := [key for key, value in settings.data if value != getattr(restored.data, key)]:
        raise InputError(
            f"data.{changed[0]} cannot change: {folder} goes on with its data as it was first read. "
            "Run a new session with another --out."
        )
    if settings.sweep != restored.sweep:
        raise InputError(
            f"[sweep] cannot change here, since {folder} goes on without the files. To add sessions to a "
            "sweep, repeat its `run` or `submit` with the new [sweep]."
        )
    refuse_other_settings(folder, manifest, storable(settings))
    return settings, custom
