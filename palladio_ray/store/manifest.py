"""session.json: what a session is. Whatever it has done is known from its parts, not from here."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from palladio_ray.errors import InputError
from palladio_ray.experiments.plan import Plan
from palladio_ray.filesystem import Folder
from palladio_ray.store.migrations import FORMAT_VERSION, RESULTS_VERSION, migrated_manifest

MANIFEST, SWEEP_MANIFEST = "session.json", "sweep.json"
_STORED = (
    *("settings", "fingerprint", "code", "versions", "items", "round_size", "warnings", "created", "key"),
    *("results_version", "mixed", "first_format", "in_sweep", "matches"),
)
PLACES = ("data.path", "data.labels", "data.metadata", "model.file")


@dataclass(frozen=True)
class Manifest:
    settings: dict[str, Any]
    fingerprint: dict[str, str]
    code: dict[str, str]  # fingerprints of any "custom" model, and of own modules "imported" by it
    versions: dict[str, str]
    items: dict[str, list[list[int]]]  # the plan, as [start, stop] pairs
    round_size: int
    warnings: list[str]
    created: str
    key: str  # names the parts, so that a late write from another session at the same URL is never counted
    results_version: int = RESULTS_VERSION
    mixed: bool = False  # whether --mix-code has put results of different code in it
    first_format: int = FORMAT_VERSION  # the one that it was begun in, whose defaults it keeps
    in_sweep: bool = False
    matches: int = 0  # if its sweep stopped relabelling because so many had scored as well as the true labels

    @property
    def is_sweep(self) -> bool:
        """A sweep's root has a manifest too: of the settings and the matrix that its sessions share."""
        return any(self.settings["sweep"].values())

    @property
    def file(self) -> str:
        return SWEEP_MANIFEST if self.is_sweep else MANIFEST

    @property
    def plan(self) -> Plan:
        """A kind that is newer than the session has no items."""
        return defaultdict(list, {kind: [range(*p) for p in pairs] for kind, pairs in self.items.items()})

    @property
    def heeds_verdict(self) -> bool:
        """Whether its tables and `predict` do. A session of the first release keeps that release's."""
        return self.first_format > 1

    @property
    def flat_settings(self) -> dict[str, Any]:
        return flatten(self.settings)

    def settled(self, settings: dict[str, Any]) -> dict[str, Any]:
        """`settings`, with its own value for each "auto". In [model] that word is the user's estimator's."""
        return {
            name: keys if name == "model" else _settled(keys, self.settings.get(name))
            for name, keys in settings.items()
        }

    def has_settings(self, settings: dict[str, Any]) -> bool:
        """Whether these are its settings, wherever the files that they name are."""
        ours, theirs = self.flat_settings, flatten(self.settled(settings))
        return all(key in PLACES or ours.get(key) == value for key, value in theirs.items())

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED} | {"format_version": FORMAT_VERSION}


def _settled(typed: Any, stored: Any) -> Any:
    if isinstance(typed, dict) and isinstance(stored, dict):
        return {key: _settled(value, stored.get(key, value)) for key, value in typed.items()}
    return stored if typed == "auto" else typed


def overlaid(settings: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`settings`, with the keys that `over` has in place of its own."""
    return settings | {
        name: settings.get(name, {}) | keys if isinstance(keys, dict) else keys for name, keys in over.items()
    }


def flatten(settings: dict[str, Any]) -> dict[str, Any]:
    """By SECTION.KEY."""
    sections = {name: keys for name, keys in settings.items() if isinstance(keys, dict)}
    flat = {f"{name}.{key}": value for name, keys in sections.items() for key, value in keys.items()}
    return {"seed": settings["seed"], **flat}


def sectioned(flat: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Keys that are given as SECTION.KEY, by section."""
    sections: dict[str, dict[str, Any]] = {}
    for name, value in flat.items():
        section, key = name.split(".")
        sections.setdefault(section, {})[key] = value
    return sections


def is_sweep(folder: Folder) -> bool:
    return folder.exists(SWEEP_MANIFEST)


def has_manifest(folder: Folder) -> bool:
    return folder.exists(MANIFEST) or is_sweep(folder)


def read_manifest(folder: Folder, *, or_sweep: bool = False) -> Manifest:
    name = MANIFEST
    try:
        try:
            content = folder.read_json(name)
        except FileNotFoundError:
            content = folder.read_json(name := SWEEP_MANIFEST)
            if not or_sweep:
                raise InputError(
                    f"{folder} is a sweep, not one session. Give one of the folders in it, which "
                    "`palladio-ray list` shows; in Python, `open_sweep` opens the whole."
                ) from None
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {content['format_version']}, and this palladio-ray reads up to "
                f"{FORMAT_VERSION}. Upgrade palladio-ray."
            )
        content = migrated_manifest(content)
        return Manifest(**{name: content[name] for name in _STORED})
    except FileNotFoundError:
        raise InputError(
            f"There is no session at {folder}: it has no {MANIFEST}. Give the folder that was --out; "
            "`palladio-ray list` finds sessions."
        ) from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}/{name} is damaged, or is not palladio-ray's ({error}). Restore it, or choose "
            "another folder."
        ) from None
