"""Finding sessions."""

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.store.attempts import ATTEMPTS, is_claimed
from palladio_ray.store.manifest import MANIFEST

DEEPEST = 4


def find_sessions(root: Folder, *, unread: bool = False) -> dict[str, Folder]:
    """The sessions under a root, by their path from it; a root that is a session is named ".".

    `unread` adds those whose job has not yet read the data, and which so have no manifest.
    """
    found, level = {}, {".": root}
    for _ in range(DEEPEST + 1):
        below: dict[str, Folder] = {}
        for path, folder in level.items():
            try:
                files, folders = folder.contents()
            except PalladioError as error:
                if folder is root or not isinstance(error.__cause__, PermissionError):
                    raise
                continue  # someone else's folder, or lost+found
            if MANIFEST in files or (unread and folders == [ATTEMPTS] and is_claimed(folder)):
                found[path] = folder
            else:
                visible = (name for name in folders if not name.startswith("."))
                below |= {f"{path}/{name}".removeprefix("./"): folder / name for name in visible}
        level = below
    if not found:
        raise InputError(
            f"There is no session at {root}, or within {DEEPEST} folders below it. Give a folder that was "
            "--out, or one above it."
        )
    return dict(sorted(found.items()))
