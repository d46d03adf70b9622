"""A stored session made ready to compute again. Its own model code comes from the caller, never the store."""

from palladio_ray.config import Settings, validate
from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode, custom_code
from palladio_ray.store.manifest import Manifest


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
    if custom.fingerprint != manifest.code["custom"] and not mix_code:
        raise InputError(
            f"This is not the model that {folder} was run with: its code, model.params or model.grid has "
            "changed. Supply the version that the session was run with."
        )
    code = given.model.model_dump(include={"estimator", "file", "function", "params", "grid"})
    return settings.model_copy(update={"model": settings.model.model_copy(update=code)}), custom
