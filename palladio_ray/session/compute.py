"""Running the items that no part holds."""

import logging
from collections.abc import Generator
from contextlib import AbstractContextManager, closing
from itertools import chain, islice

from palladio_ray.errors import PalladioError
from palladio_ray.execution import Executor
from palladio_ray.execution.progress import progress
from palladio_ray.execution.tasks import Done, Schedule, Task, Work, run_task
from palladio_ray.experiments.plan import Plan, size
from palladio_ray.session.claim import record_versions
from palladio_ray.session.driver import Driver, unseen
from palladio_ray.store.manifest import MANIFEST, Manifest
from palladio_ray.store.parts import missing

logger = logging.getLogger(__name__)


def compute(
    work: Work, manifest: Manifest, driver: Driver, executor: AbstractContextManager[Executor]
) -> None:
    """`executor` is entered only if something is missing: Ray takes seconds to start."""
    plan, total = missing(work.folder, manifest), size(manifest.plan)
    if size(plan) < total:
        logger.info(f"{total - size(plan):,} of {total:,} experiments are done already.")
    if not size(plan):
        return
    record_versions(work.folder, manifest, first=size(plan) == total)
    memory = work.experiments.memory(1) - work.experiments.memory(0)  # a node's tasks share the matrix
    with executor as opened:
        cores = opened.for_tasks(memory)
        place = "Ray" if cores.remote else f"{cores.cores} cores"
        driver.log(f"Running {size(plan):,} experiments on {place}.")
        # The store has the last word: a part that was cut short on its way there is missing again.
        while left := size(plan):
            done = total - left
            with (
                progress(done, total) as show,
                closing(_finished(work, plan, cores)) as tasks,
            ):
                for task in tasks:
                    driver.check()
                    show(done := done + len(task.numbers))
            if size(plan := missing(work.folder, manifest)) >= left:
                raise PalladioError(
                    f"The results written to {work.folder} do not stay there. Check the store."
                )


def _finished(work: Work, plan: Plan, cores: Executor) -> Generator[Task]:
    schedule = Schedule(plan, cores)
    tasks = iter(schedule)
    # One experiment here first, so that kernels are compiled or loaded once and not by every worker.
    first = not cores.remote and work.experiments.custom is None
    here = (run_task(work, task) for task in islice(tasks, first))
    with closing(cores.map(_run_elsewhere, work, tasks)) as elsewhere:
        for done in chain(here, elsewhere):
            schedule.record(done)
            yield done.task


def _run_elsewhere(work: Work, task: Task) -> Done:
    """A worker that does not see the session would leave its results where nobody finds them."""
    if not work.warm and not work.folder.exists(MANIFEST):
        raise unseen(work.folder, "workers")
    return run_task(work, task)
