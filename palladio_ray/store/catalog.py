"""Finding sessions."""

from palladio_ray.errors import InputError
from palladio_ray.filesystem import Folder
from palladio_ray.store.manifest import MANIFEST

DEEPEST = 4


def find_sessions(root: Folder) -> dict[str, Folder]:
    """The sessions under a root, by their path from it; a root that is a session is named "."."""
    found, level = {}, {".": root}
    for _ in range(DEEPEST + 1):
        below = {}
        for path, folder in level.items():
            files, folders = folder.contents()
            if MANIFEST in files:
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
