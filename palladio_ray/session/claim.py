"""Whether a folder may be used: it is empty, or it holds this very session. Nothing else is overwritten."""

import hashlib
import json
import logging
import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import palladio_ray
from palladio_ray.config import Settings
from palladio_ray.config.load import storable, validate
from palladio_ray.errors import InputError, examples
from palladio_ray.execution.own_code import own_digest
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import KINDS, make_plan
from palladio_ray.experiments.power import design_warnings
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode
from palladio_ray.session.inputs import model_source
from palladio_ray.store.attempts import ATTEMPTS, is_claimed
from palladio_ray.store.manifest import MANIFEST, SWEEP_MANIFEST, Manifest, flatten, overlaid, read_manifest
from palladio_ray.store.migrations import format_1_defaults

logger = logging.getLogger(__name__)
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pyarrow")
# Settings that only add items when raised.
COUNTS = tuple(dict.fromkeys(kind.extended_by for kind in KINDS.values() if kind.extended_by))
# Settings that no result depends on. The data and the model's file count by their fingerprints.
_ANALYSED = ("analysis.", "significance.level")
_FREE = (*_ANALYSED, "data.", "model.file", "sweep.")
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".directory", "lost+found"}  # what systems leave behind
MIXED = "This session mixes results from different versions of the model's code."


def describe(experiments: Experiments, fingerprint: dict[str, str]) -> Manifest:
    """The manifest of a session that begins now."""
    plan = make_plan(experiments.dataset, experiments.settings, selects=experiments.model.selects)
    return replace(
        describe_inputs(fingerprint, experiments.settings, experiments.custom),
        items={kind: [[numbers.start, numbers.stop] for numbers in ranges] for kind, ranges in plan.items()},
        round_size=experiments.design.round_size,
        warnings=design_warnings(experiments),
    )


def describe_inputs(fingerprint: dict[str, str], settings: Settings, custom: CustomCode | None) -> Manifest:
    """A manifest without any work, as a sweep's root has."""
    identity = json.dumps([fixed_settings(storable(settings)), fingerprint], sort_keys=True)
    return Manifest(
        settings=storable(settings),
        fingerprint=fingerprint,
        code=custom_digests(settings, custom) if custom else {},
        versions=_versions(),
        items={},
        round_size=0,
        warnings=[],
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        key=hashlib.sha256(identity.encode()).hexdigest()[:10],
    )


def _versions() -> dict[str, str]:
    own = {"palladio-ray": palladio_ray.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def record_versions(folder: Folder, manifest: Manifest, *, first: bool) -> None:
    """Before this process computes: add its versions to those behind any earlier results."""
    versions, changed = {} if first else dict(manifest.versions), []
    for name, now in _versions().items():
        if now not in (earlier := versions.setdefault(name, now)).split(" and "):
            versions[name] = f"{earlier} and {now}"
            changed.append(f"{name} {now} (before, {earlier})")
    if changed:
        logger.warning(f"Note: The session goes on with {', '.join(changed)}. It keeps a record of both.")
    if versions != manifest.versions:
        folder.write_json(manifest.file, replace(manifest, versions=versions).as_json())


def changes(stored: Manifest, settings: Settings) -> dict[str, Any]:
    """How `settings` extend a session or change its analysis, by SECTION.KEY."""
    was, now = stored.flat_settings, flatten(stored.settled(storable(settings)))
    return {key: now[key] for key in now if key.startswith(COUNTS + _ANALYSED) and now[key] != was.get(key)}


def fixed_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that an item's result depends on, by SECTION.KEY."""
    return {key: value for key, value in flatten(settings).items() if not key.startswith(COUNTS + _FREE)}


def custom_digests(settings: Settings, custom: CustomCode) -> dict[str, str]:
    """Of the user's model, and of any modules of their own that it imports."""
    imported = own_digest(model_source(settings, custom))
    return {"custom": custom.fingerprint, **({"imported": imported} if imported else {})}


def same_code(ours: dict[str, str], theirs: dict[str, str]) -> bool:
    """A module that is the user's own on one machine may be installed on another, and have no digest."""
    return all(ours[name] == theirs[name] for name in ours.keys() & theirs.keys())


def as_begun(folder: Folder, settings: Settings) -> Settings:
    """The settings with which a command goes on with the folder's session.

    What was not typed has the default that the session began with, and an "auto" is what it became then.
    [data] is decided again as the files are read, so that the fingerprint tells if they mean something else.
    """
    if (stored := stored_manifest(folder, sweep=settings.sweep.is_set)) is None or stored.is_sweep:
        return settings  # a sweep's own sessions have what each "auto" became
    typed = settings.model_dump(mode="json", exclude_unset=True)
    if stored.first_format == 1:
        settings = validate(overlaid(format_1_defaults(stored.settings), typed))
    return validate(stored.settled(settings.model_dump(mode="json")) | {"data": settings.data})


def stored_manifest(folder: Folder, *, sweep: bool) -> Manifest | None:
    """None for an empty folder. One that holds something other than a session is refused."""
    names = folder.sizes().keys() - _LITTER
    if MANIFEST in names or SWEEP_MANIFEST in names:
        if (stored := read_manifest(folder, or_sweep=True)).is_sweep != sweep:
            holds = "one session, and [sweep] asks for many" if sweep else "a sweep, and [sweep] is not set"
            raise InputError(f"{folder} holds {holds}. Choose another --out.")
        return stored
    if names and not (names == {ATTEMPTS} and is_claimed(folder)):
        raise InputError(
            f"{folder} holds other files ({examples(sorted(names), 3)}), which are left as they are. "
            "Choose a new or empty folder with --out."
        )
    return None


def claim(folder: Folder, wanted: Manifest, *, mix_code: bool) -> tuple[Manifest | None, Manifest]:
    """The stored session, and `wanted` as it continues that. Refused unless all results stay the same."""
    if (stored := stored_manifest(folder, sweep=wanted.is_sweep)) is None:
        return None, wanted
    changed = [name for name, digest in stored.fingerprint.items() if wanted.fingerprint[name] != digest]
    refuse_other_settings(folder, stored, wanted.settings, changed)
    own = not same_code(stored.code, wanted.code)
    other_code = own or stored.results_version != wanted.results_version
    if other_code and not mix_code:
        whose = "your own" if own else "palladio-ray's"
        raise InputError(
            f"{folder} was begun with other model code: {whose} has changed. Choose another --out, or "
            "add --mix-code to put results of both versions in one session."
        )
    if stored.in_sweep and stored.items != wanted.items:
        raise InputError(
            f"{folder} is one session of a sweep, whose q-values rest on it as it is. Extend the whole "
            f"sweep, {folder.parent}, or run this outcome alone with another --out."
        )
    mixed = other_code or stored.mixed
    settings = wanted.settings
    if stored.has_settings(settings):
        settings = stored.settings  # which name the files where they first came from
    if stored.matches:  # it stays as its sweep stopped it
        warnings = [warning for warning in stored.warnings if warning != MIXED]
        wanted = replace(wanted, matches=stored.matches, warnings=warnings)
    return stored, replace(
        wanted,
        in_sweep=stored.in_sweep,
        settings=settings,
        warnings=wanted.warnings + [MIXED] * mixed,
        mixed=mixed,
        versions=stored.versions,
        created=stored.created,
        key=stored.key,
        first_format=stored.first_format,
    )


def refuse_other_settings(
    folder: Folder, stored: Manifest, settings: dict[str, Any], changed_data: Sequence[str] = ()
) -> None:
    was, now = stored.flat_settings, flatten(stored.settled(settings))

    def told(keys: Iterable[str]) -> list[str]:
        return [
            f"{key} was {was[key]!r} and is now {now.get(key)!r}" for key in keys if now.get(key) != was[key]
        ]

    differences = told([*fixed_settings(stored.settings), *(key for key in COUNTS if now[key] < was[key])])
    if changed_data:
        differences.append(f"the data differ in their {' and '.join(changed_data)}")
        differences += told(key for key in was if key.startswith("data."))
    if differences:
        raise InputError(
            f"{folder} holds another session: {'; '.join(differences)}. Choose another --out. "
            "A session can only be extended, by raising its counts, or given other [analysis] settings."
        )
