"""The modules that a model's code imports, however indirectly, and that are not installed."""

import hashlib
import sys
from contextlib import suppress
from modulefinder import Module, ModuleFinder
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from palladio_ray.execution.shipped import package_files
from palladio_ray.models.custom.description import is_installed


class _Finder(ModuleFinder):
    def import_module(self, partname: str, fqname: str, parent: Any) -> Module | None:
        try:
            return super().import_module(partname, fqname, parent)
        except AttributeError:  # how ModuleFinder meets a folder without __init__.py
            module = self.add_module(fqname)
            folders = parent.__path__ if parent else vars(self)["path"]
            vars(module)["__path__"] = [str(Path(folder, partname)) for folder in folders]
            return module


def own_files(source: str) -> dict[str, bytes]:
    """What another machine needs to import them, by path. A package goes whole."""
    files = {}
    for place, path in _imported(source).items():
        for name in package_files(path.parent) if path.stem == "__init__" else [Path(path.name)]:
            files[str(place.parent / name.as_posix())] = path.parent / name
    return {place: path.read_bytes() for place, path in files.items()}


def own_digest(source: str) -> str | None:
    """Of their code, wherever it lies. None if there are none."""
    modules, hashed = _imported(source), hashlib.sha256()
    for place, path in sorted(modules.items()):
        hashed.update(str(place).encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return hashed.hexdigest()[:32] if modules else None


def _imported(source: str) -> dict[PurePosixPath, Path]:
    """Each module's file, by its place below a folder of sys.path."""
    folders = [str(folder) for folder in map(Path.absolute, map(Path, sys.path)) if not is_installed(folder)]
    finder = _Finder(folders, excludes=["palladio_ray"])
    with TemporaryDirectory() as scratch, suppress(SyntaxError, ImportError):  # told when the code is run
        Path(scratch, "model.py").write_text(source, encoding="utf-8")
        finder.run_script(str(Path(scratch, "model.py")))
    found = {}
    for name, module in finder.modules.items():
        if name != "__main__" and (file := vars(module)["__file__"]) and (path := Path(file)).is_file():
            place = PurePosixPath(*name.split("."))
            found[(place if path.stem == "__init__" else place.parent) / path.name] = path
    return found
