"""Whether a folder may be used: it is empty, or it holds this very session. Nothing else is overwritten."""

import hashlib
import platform
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import palladio_ray
from palladio_ray.config.load import storable
from palladio_ray.errors import InputError, examples
from palladio_ray.experiments.doubts import doubts
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.plan import make_plan
from palladio_ray.filesystem import Folder
from palladio_ray.store.manifest import COUNTS, MANIFEST, Manifest, read_manifest

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pyarrow")
_COMPUTING = ("experiments", "models", "splits")  # the packages that a result depends on


def describe(experiments: Experiments, fingerprint: dict[str, str]) -> Manifest:
    """The manifest of a session that begins now."""
    settings, custom = experiments.settings, experiments.custom
    plan = make_plan(settings, selects=experiments.model.selects)
    return Manifest(
        settings=storable(settings),
        fingerprint=fingerprint,
        code={"package": _package_digest(), **({"custom": custom.fingerprint} if custom else {})},
        versions={
            "palladio-ray": palladio_ray.__version__,
            "python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
        items={kind: [[numbers.start, numbers.stop] for numbers in ranges] for kind, ranges in plan.items()},
        round_size=experiments.design.round_size,
        warnings=doubts(experiments),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _package_digest() -> str:
    package, digest = Path(palladio_ray.__file__).parent, hashlib.sha256()
    for path in sorted(path for name in _COMPUTING for path in (package / name).rglob("*.py")):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:32]


def stored_manifest(folder: Folder) -> Manifest | None:
    """None for an empty folder. One that holds something other than a session is refused."""
    names = folder.sizes()
    if names and MANIFEST not in names:
        raise InputError(
            f"{folder} holds other files ({examples(names, 3)}), which are left as they are. "
            "Choose a new or empty folder with --out."
        )
    return read_manifest(folder) if names else None


def reconcile(folder: Folder, stored: Manifest, wanted: Manifest, *, mix_code: bool) -> Manifest:
    """The stored session as `wanted` continues it. Refused unless its results would all stay the same."""
    was, now = stored.flat_settings, wanted.flat_settings
    differences = [
        f"{key} was {was[key]!r} and is now {now.get(key)!r}"
        for key in (*stored.fixed_settings, *COUNTS)
        if (now[key] < was[key] if key in COUNTS else now.get(key) != was[key])
    ]
    if changed := [name for name, digest in stored.fingerprint.items() if wanted.fingerprint[name] != digest]:
        keys = [key for key in was if key.startswith("data.") and now.get(key) != was[key]]
        causes = "".join(f"; {key} was {was[key]!r} and is now {now.get(key)!r}" for key in keys)
        differences.append(f"the data differ in their {' and '.join(changed)}{causes}")
    if differences:
        raise InputError(
            f"{folder} holds another session: {'; '.join(differences)}. Choose another --out. "
            "A session can only be extended, by raising its counts, or given other [analysis] settings."
        )
    warnings = [*wanted.warnings, *([_MIXED] if _MIXED in stored.warnings else [])]
    if stored.code != wanted.code:
        if not mix_code:
            whose = "palladio-ray's" if stored.code.get("custom") == wanted.code.get("custom") else "your own"
            raise InputError(
                f"{folder} was begun with other model code: {whose} has changed. Choose another --out, or "
                "add --mix-code to put results of both versions in one session."
            )
        warnings = [*wanted.warnings, _MIXED]
    return replace(wanted, created=stored.created, warnings=warnings)


_MIXED = "This session mixes results from different versions of the model's code."
