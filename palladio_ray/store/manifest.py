"""session.json: what a session is. Whatever it has done is known from its parts, not from here."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from palladio_ray.errors import InputError
from palladio_ray.experiments.plan import Plan
from palladio_ray.filesystem import Folder

MANIFEST = "session.json"
FORMAT_VERSION = 1

# Settings that only add items when raised.
COUNTS = (
    "experiments.regular",
    "experiments.permutation",
    "significance.relabellings",
    "significance.decoys",
)
# Settings that no result depends on. The data and the model's file count by their fingerprints.
_FREE = ("analysis.", "significance.level", "data.", "model.file")
PLACES = ("data.path", "data.labels", "data.metadata", "model.file")


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]
    fingerprint: dict[str, str]
    code: dict[str, str]  # digests of what computes results: "package", and any "custom" and "imported"
    versions: dict[str, str]
    items: dict[str, list[list[int]]]  # the plan, as [start, stop] pairs
    round_size: int
    warnings: list[str]
    created: str
    key: str  # names the parts, so that a late write from another session at the same URL is never counted
    format_version: int = FORMAT_VERSION

    @property
    def plan(self) -> Plan:
        return {kind: [range(*pair) for pair in pairs] for kind, pairs in self.items.items()}

    @property
    def flat_settings(self) -> dict[str, Any]:
        return flatten(self.settings)

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """The settings that an item's result depends on."""
        return {key: value for key, value in self.flat_settings.items() if not key.startswith(COUNTS + _FREE)}

    def has_settings(self, settings: dict[str, Any]) -> bool:
        """Whether these are its settings, wherever the files that they name are."""
        ours, theirs = self.flat_settings, flatten(settings)
        return all(key in PLACES or ours.get(key) == value for key, value in theirs.items())

    def write(self, folder: Folder) -> None:
        folder.write_json(MANIFEST, asdict(self))


def flatten(settings: dict[str, Any]) -> dict[str, Any]:
    """By SECTION.KEY."""
    sections = {name: keys for name, keys in settings.items() if isinstance(keys, dict)}
    flat = {f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}
    return {"seed": settings["seed"], **flat}


def read_manifest(folder: Folder) -> Manifest:
    try:
        content = folder.read_json(MANIFEST)
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {content['format_version']}, and this palladio-ray reads up to "
                f"{FORMAT_VERSION}. Upgrade palladio-ray."
            )
        return Manifest(**content)
    except FileNotFoundError:
        raise InputError(
            f"There is no session at {folder}: it has no {MANIFEST}. Give the folder that was --out; "
            "`palladio-ray list` finds sessions."
        ) from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}/{MANIFEST} is damaged, or is not palladio-ray's ({error}). Restore it, or choose "
            "another folder."
        ) from None
