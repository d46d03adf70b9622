"""The commands that take a session and a sweep alike."""

from collections.abc import Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any

from palladio_ray.config import Settings
from palladio_ray.filesystem import Folder
from palladio_ray.session import steps
from palladio_ray.session.view import Session, open_session
from palladio_ray.store.manifest import is_sweep

if TYPE_CHECKING:
    from palladio_ray.session.sweep.view import Sweep


def run_files(
    folder: Folder, settings: Settings, config: str | None, options: steps.RunOptions
) -> "Session | Sweep":
    done: Session | Sweep = _steps(settings.sweep.is_set).run_files(folder, settings, config, options)
    return done


def resume(folder: Folder, given: dict[str, Any], options: steps.RunOptions) -> "Session | Sweep":
    done: Session | Sweep = _steps(is_sweep(folder)).resume(folder, given, options)
    return done


def analyze(
    folder: Folder, analysis: Mapping[str, float], *, report: bool, workers: int | None
) -> "Session | Sweep":
    done: Session | Sweep = _steps(is_sweep(folder)).analyze(folder, analysis, report=report, workers=workers)
    return done


def opened(folder: Folder) -> "Session | Sweep":
    if not is_sweep(folder):
        return open_session(folder.url)
    from palladio_ray.session.sweep.view import open_sweep

    return open_sweep(folder.url)


def _steps(sweep: bool) -> ModuleType:
    if not sweep:
        return steps
    from palladio_ray.session.sweep import steps as of_sweep

    return of_sweep
