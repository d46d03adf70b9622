"""Files on any fsspec store: how they are named, reached and written."""

from palladio_ray.filesystem.access import open_file, resolve
from palladio_ray.filesystem.folder import Folder, in_store
from palladio_ray.filesystem.requests import concurrently
from palladio_ray.filesystem.urls import file_name, is_local, legible, public, scheme, without_secrets

__all__ = [
    "Folder",
    "concurrently",
    "file_name",
    "in_store",
    "is_local",
    "legible",
    "open_file",
    "public",
    "resolve",
    "scheme",
    "without_secrets",
]
