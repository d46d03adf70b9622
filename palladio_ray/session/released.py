"""A session of the first release goes on with its data as that release understood them."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from palladio_ray.config import Settings
from palladio_ray.config.data import FILE_KEYS, DataSettings
from palladio_ray.config.load import storable
from palladio_ray.dataset import Dataset
from palladio_ray.filesystem import Folder, file_name, open_file
from palladio_ray.store.manifest import MANIFEST, read_manifest
from palladio_ray.store.snapshot import Snapshot, has_snapshot


def as_first_read(folder: Folder, settings: Settings, read: Callable[[DataSettings], Dataset]) -> Dataset:
    """The stored data, if the files and settings are the session's own. Else at least its positive class."""
    data = settings.data
    if not (folder.exists(MANIFEST) and has_snapshot(folder)):
        return read(data)
    if (manifest := read_manifest(folder)).first_format > 1:
        return read(data)
    snapshot, was, now = Snapshot(folder), manifest.settings["data"], storable(settings)["data"]
    alike = all(was.get(key) == value for key, value in now.items() if key not in FILE_KEYS)
    if (
        alike
        and data.path
        and all(_is_stored(folder, key, was[key], getattr(data, key)) for key in FILE_KEYS)
    ):
        return snapshot.dataset(manifest.fingerprint)
    dataset, first = read(data), snapshot.outline.outcome
    if data.positive is None and first.positive and dataset.outcome.classes == first.classes[::-1]:
        return read(data.model_copy(update={"positive": first.positive}))
    return dataset


def _is_stored(folder: Folder, key: str, first: str | None, url: Any) -> bool:
    if first is None or not isinstance(url, str):
        return first is None and url is None
    names = (f"input/{prefix}{file_name(first)}" for prefix in (f"{key}-", ""))
    copy = next(filter(folder.exists, names), None)
    return copy is not None and _digest(folder.url_of(copy)) == _digest(url)


def _digest(url: str) -> bytes:
    digest = sha256()
    with open_file(url) as file:
        while chunk := file.read(2**23):
            digest.update(chunk)
    return digest.digest()
