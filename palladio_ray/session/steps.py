"""The steps of a session, in order: claim the folder, store the data, compute what is missing, analyse."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice

from palladio_ray.analysis.aggregate import Aggregation
from palladio_ray.config import Settings, validate
from palladio_ray.dataset import Dataset
from palladio_ray.execution import executor
from palladio_ray.execution.progress import progress
from palladio_ray.execution.tasks import Schedule, Work, run_task
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.plan import size, without
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode
from palladio_ray.session.claim import describe, reconcile, stored_manifest
from palladio_ray.session.view import Session
from palladio_ray.store.heartbeat import beating, refuse_if_running
from palladio_ray.store.manifest import Manifest, read_manifest
from palladio_ray.store.parts import held, list_parts
from palladio_ray.store.results import DamagedPartError
from palladio_ray.store.snapshot import has_snapshot, write_snapshot
from palladio_ray.store.summary import ANALYSIS, SUMMARY
from palladio_ray.store.tables import Tables

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    """How a session is run. None of this changes a result."""

    workers: int | None = None
    ray: str | None = None
    report: bool = True
    mix_code: bool = False


def run_session(
    folder: Folder,
    dataset: Dataset,
    settings: Settings,
    custom: CustomCode | None,
    options: RunOptions,
    copy_inputs: Callable[[], None] = lambda: None,
) -> Session:
    """Begin the session, or continue it if the folder holds it already."""
    experiments = Experiments(dataset, settings, custom)
    manifest = describe(experiments, dataset.fingerprint)
    if stored := stored_manifest(folder):
        manifest = reconcile(folder, stored, manifest, mix_code=options.mix_code)
        refuse_if_running(folder)
    for warning in manifest.warnings:
        logger.warning(f"Warning: {warning}")
    folder.remove(SUMMARY)
    manifest.write(folder)
    with beating(folder):
        if not has_snapshot(folder):
            copy_inputs()
            write_snapshot(folder, dataset)
        while True:
            compute(Work(experiments, folder, manifest.key), manifest, options)
            try:
                return analyze(folder, report=options.report)
            except DamagedPartError as damage:
                logger.warning(f"{damage.part.name} is damaged, and is computed again.")
                folder.remove(damage.part.name)


def compute(work: Work, manifest: Manifest, options: RunOptions) -> None:
    """Run the items that no part holds."""
    missing = without(manifest.plan, held(list_parts(work.folder, manifest.key)))
    total = size(manifest.plan)
    done = total - size(missing)
    if done:
        logger.info(f"{done:,} of {total:,} experiments are done already.")
    if done == total:
        return
    workers = 1 if work.folder.in_memory else options.workers
    with executor(workers, options.ray) as cores, progress(done, total) as show:
        schedule = Schedule(missing, cores)
        tasks = iter(schedule)
        # One experiment here first, so that kernels are compiled or loaded once and not by every worker.
        here = islice(tasks, options.ray is None and work.experiments.custom is None)
        for finished in chain((run_task(work, task) for task in here), cores.map(run_task, work, tasks)):
            schedule.record(finished)
            done += len(finished.task.numbers)
            show(done)


def analyze(folder: Folder, *, report: bool = True, **analysis: float) -> Session:
    """Rebuild analysis/ from the rest of the folder. `analysis` overrides that section, this once."""
    manifest = read_manifest(folder)
    settings = {**manifest.settings, "analysis": {**manifest.settings["analysis"], **analysis}}
    manifest = replace(manifest, settings=validate(settings).model_dump(mode="json"))
    aggregation = Aggregation(folder, manifest)
    for stale in (SUMMARY, f"{ANALYSIS}/report.html", f"{ANALYSIS}/figures"):
        folder.remove(stale)
    summary = aggregation.write()
    if report:
        from palladio_ray.report import session_report

        for name, content in session_report(
            summary, Tables(folder, summary["task"]), asdict(manifest)
        ).items():
            folder.write(f"{ANALYSIS}/{name}", content)
    folder.write_json(SUMMARY, summary)
    return Session(folder, summary)
