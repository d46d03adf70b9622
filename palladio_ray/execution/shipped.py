"""What runs first in each of a job's processes: it picks the copy of palladio-ray, and checks its needs.

This file travels as `palladio_shipped/__init__.py`, beside a copy of the package, to nodes that may have
none. So it imports only what Ray itself needs, and keeps to syntax that older Pythons can read.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import platform
import runpy
import sys
from contextlib import redirect_stdout
from importlib import metadata, util
from pathlib import Path
from typing import Any

NAME = "palladio_shipped"
COPY, NEEDS = "copy", "needs.json"
PYTHON, UNMET = "PALLADIO_RAY_PYTHON", "PALLADIO_RAY_UNMET"  # variables that `prepare` sets
# Ray keeps a job's notes and its result in one log. These lines part them.
NOTES, RESULT = "--- palladio-ray: notes ---\n", "--- palladio-ray: result ---\n"


def package_files(package: Path) -> list[Path]:
    """What a wheel holds of a package, relative to its folder."""
    names = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return sorted(n for n in names if not any(part.startswith((".", "__pycache__")) for part in n.parts))


def digest(package: Path) -> str:
    hashed = hashlib.sha256()
    for name in sorted(name.as_posix() for name in package_files(package)):
        hashed.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return hashed.hexdigest()


def unmet(needs: dict[str, Any]) -> list[str]:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    found = []
    if not SpecifierSet(needs["python"]).contains(platform.python_version(), prereleases=True):
        found.append(f"Python{needs['python']} (it has {platform.python_version()})")
    for need in map(Requirement, needs["packages"]):
        if need.marker is None or need.marker.evaluate({"extra": ""}):
            try:
                version = metadata.version(need.name)
            except metadata.PackageNotFoundError:
                version = None
            if version is None or not need.specifier.contains(version, prereleases=True):
                found.append(f"{need.name}{need.specifier} (it has {version or 'none'})")
    return found


def prepare() -> bool:
    """Returns whether the shipped copy is used. A node's own is preferred, for its compiled kernels."""
    here = Path(__file__).parent
    needs = json.loads((here / NEEDS).read_text(encoding="utf-8"))
    os.environ[PYTHON] = sys.executable
    if missing := unmet(needs):
        os.environ[UNMET] = (
            f"The cluster's node {platform.node()} lacks {', '.join(missing)}. Install that on every node, "
            "or use palladio-ray's image."
        )
    own_config = Path(os.environ.get("AWS_CONFIG_FILE", "~/.aws/config")).expanduser().exists()
    if not own_config and not any("ENDPOINT_URL" in name for name in os.environ):
        for name, value in needs["s3"].items():
            os.environ.setdefault(name, value)
    own = util.find_spec("palladio_ray")
    if own and own.origin and digest(Path(own.origin).parent) == needs["digest"]:
        return False
    sys.path.insert(0, str(here / COPY))
    return True


def main() -> None:
    print(NOTES, end="", flush=True)
    shipped = prepare()
    if UNMET in os.environ:
        sys.exit(f"Error: {os.environ[UNMET]}")
    if shipped:
        print("The cluster lacks this version of palladio-ray, so it uses the copy sent with the job.")
    result = io.StringIO()
    try:
        with redirect_stdout(result):
            runpy.run_module("palladio_ray", run_name="__main__")
    finally:
        if result.getvalue():
            print(RESULT + result.getvalue(), end="")
