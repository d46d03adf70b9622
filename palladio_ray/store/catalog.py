"""Finding sessions."""

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder, concurrently, legible
from palladio_ray.store.attempts import ATTEMPTS, is_claimed
from palladio_ray.store.manifest import MANIFEST

DEEPEST = 4


def find_sessions(root: Folder, *, unread: bool = False) -> dict[str, Folder]:
    """The sessions under a root, by their path from it; a root that is a session is named ".".

    `unread` adds those whose job has not yet read the data, and which so have no manifest.
    """

    def inside(folder: Folder) -> list[str] | None:
        """The folders to look into, or None for a session."""
        try:
            files, folders = folder.contents()
        except PalladioError as error:
            if folder is root or not isinstance(error.__cause__, PermissionError):
                raise
            return []  # someone else's folder, or lost+found
        if MANIFEST in files or (unread and folders == [ATTEMPTS] and is_claimed(folder)):
            return None
        return [name for name in folders if not name.startswith(".")]

    found, level = {}, {".": root}
    for _ in range(DEEPEST + 1):
        below: dict[str, Folder] = {}
        for (path, folder), names in zip(level.items(), concurrently(inside, level.values()), strict=True):
            if names is None:
                found[path] = folder
            else:
                below |= {f"{path}/{legible(name)}".removeprefix("./"): folder / name for name in names}
        level = below
    if not found:
        raise InputError(
            f"There is no session at {root}, or within {DEEPEST} folders below it. Give a folder that was "
            "--out, or one above it."
        )
    return dict(sorted(found.items()))
