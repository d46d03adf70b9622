"""The steps of a session, in order: claim the folder, store the data, compute what is missing, analyse."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.execution import Executor, executor
from palladio_ray.execution.addresses import check_task_address
from palladio_ray.execution.local import LocalCores
from palladio_ray.execution.standby import Map, standby
from palladio_ray.execution.tasks import Work
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode, custom_code
from palladio_ray.report import prepare_figures
from palladio_ray.session.analyze import analyzed, manifest_to_analyze
from palladio_ray.session.claim import as_begun, claim, describe
from palladio_ray.session.compute import compute
from palladio_ray.session.driver import Driver, driving, driving_if_submitted
from palladio_ray.session.inputs import copy_inputs, load_announced
from palladio_ray.session.restore import resumed_settings
from palladio_ray.session.view import Session
from palladio_ray.store.manifest import Manifest, read_manifest
from palladio_ray.store.parts import sweep_parts
from palladio_ray.store.results import DamagedPartError
from palladio_ray.store.snapshot import Snapshot, has_snapshot, write_snapshot
from palladio_ray.store.summary import SUMMARY

logger = logging.getLogger(__name__)
_MOST_DRAWING = 4  # processes


@dataclass(frozen=True)
class RunOptions:
    """How a session is run. None of this changes a result."""

    workers: int | None = None
    ray: str | None = None
    report: bool = True
    mix_code: bool = False
    executor: Executor | None = None  # one that several sessions share, in place of `workers` and `ray`
    apart: bool = False  # whether even one worker is a process of its own, as it is for a command

    def cores(self, folder: Folder) -> AbstractContextManager[Executor]:
        if folder.in_memory:
            return executor(1)
        return (
            nullcontext(self.executor)
            if self.executor
            else executor(self.workers, self.ray, apart=self.apart)
        )

    def drawing(self, folder: Folder) -> AbstractContextManager[Map | None]:
        """What draws the report, if there is to be one. It gets ready from now on, so enter it early."""
        alone = folder.in_memory or self.ray or self.executor
        cores = LocalCores(1 if alone else min(LocalCores(self.workers).cores, _MOST_DRAWING))
        return standby(cores, prepare_figures) if self.report else nullcontext()


def run_files(folder: Folder, settings: Settings, config: str | None, options: RunOptions) -> Session:
    """Run the session of the files that the settings name."""
    with driving_if_submitted(folder) as driver:
        # A folder or address that cannot be used is told before the data is read.
        settings = as_begun(folder, settings)
        check_task_address(options.ray or "local")
        with options.drawing(folder) as spread:
            dataset, settings = load_announced(folder, settings)
            copy = partial(copy_inputs, folder, settings, config)
            options, custom = replace(options, apart=True), custom_code(settings)
            return run_session(folder, dataset, settings, custom, options, spread, copy, driver)


def resume(folder: Folder, given: dict[str, Any], options: RunOptions) -> Session:
    """Continue a session from its stored data. `given` holds the settings that the caller typed."""
    with driving_if_submitted(folder) as driver, options.drawing(folder) as spread:
        manifest = read_manifest(folder)
        settings, custom = resumed_settings(folder, manifest, given, mix_code=options.mix_code)
        dataset = Snapshot(folder).dataset(manifest.fingerprint)
        return run_session(
            folder, dataset, settings, custom, replace(options, apart=True), spread, held=driver
        )


def run_session(
    folder: Folder,
    dataset: Dataset,
    settings: Settings,
    custom: CustomCode | None,
    options: RunOptions,
    spread: Map | None,
    copy_inputs: Callable[[], None] = lambda: None,
    held: Driver | None = None,
) -> Session:
    """Begin the session, or continue it if the folder holds it already. `held` is a job's driver."""
    if folder.in_memory and options.ray:
        raise InputError(f"Ray's workers cannot see {folder}. Give a folder or a bucket.")
    experiments = Experiments(dataset, settings, custom)
    wanted = describe(experiments, dataset.fingerprint)
    with begun(folder, dataset, wanted, options, copy_inputs, held) as driver:
        manifest = read_manifest(folder)
        for warning in manifest.warnings:
            logger.warning(f"Warning: {warning}")
        damaged = set()
        while True:
            compute(Work(experiments, folder, manifest.key), manifest, driver, options.cores(folder))
            sweep_parts(folder, manifest.key)
            driver.log("Analysing.")
            try:
                return analyzed(folder, {}, spread)
            except DamagedPartError as damage:
                if damage.part in damaged:
                    raise
                damaged.add(damage.part)
                logger.warning(f"Warning: {damage.part.name} is damaged, and is computed again.")
                folder.remove(damage.part.name)


@contextmanager
def begun(
    folder: Folder,
    dataset: Dataset,
    wanted: Manifest,
    options: RunOptions,
    copy_inputs: Callable[[], None],
    held: Driver | None = None,
    **attempt: Any,
) -> Iterator[Driver]:
    """Hold the folder for the block, with all in it that the session needs to be run from anywhere."""
    claim(folder, wanted, mix_code=options.mix_code)  # a refusal leaves the folder as it is
    with nullcontext(held) if held else driving(folder, **attempt) as driver:
        stored, manifest = claim(folder, wanted, mix_code=options.mix_code)  # another may have come between
        if stored and not stored.has_settings(manifest.settings):
            folder.remove(SUMMARY)
        if stored != manifest:
            folder.write_json(manifest.file, manifest.as_json())
        if not has_snapshot(folder):  # which is written last, so that a killed start is made again whole
            folder.sweep()
            copy_inputs()
            write_snapshot(folder, dataset)
        yield driver


def analyze(
    folder: Folder, analysis: Mapping[str, float] = {}, *, report: bool = True, workers: int | None = 1
) -> Session:
    """Rebuild analysis/ from the rest of the folder. `analysis` overrides that section, this once."""
    manifest_to_analyze(folder, analysis)  # a refusal leaves the folder as it is
    with RunOptions(workers, report=report).drawing(folder) as spread:
        return analyzed(folder, analysis, spread)
