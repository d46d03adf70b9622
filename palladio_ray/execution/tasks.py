"""A task: run consecutive items of one kind, and commit them as one part. Sizes follow the measured pace."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from palladio_ray.execution import Executor
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.plan import Plan, size
from palladio_ray.filesystem import Folder
from palladio_ray.store.results import write_part

USUAL_SECONDS = 2.0  # what an interruption costs each worker
LONGEST_SECONDS = 60.0
FEWEST_OVERHEADS = 10  # the last tasks shrink, so that all cores finish together, but not below this
USUAL_PARTS = 400  # long sessions get longer tasks, not more parts
MOST_ITEMS = 4096


@dataclass(frozen=True)
class Work:
    """What every task of a session shares."""

    experiments: Experiments
    folder: Folder
    key: str


class Task(NamedTuple):
    kind: str
    numbers: range


class Done(NamedTuple):
    task: Task
    seconds: float


def run_task(work: Work, task: Task) -> Done:
    work.experiments.model  # noqa: B018 (built first, so that the limit reaches the libraries it loads)
    with threadpool_limits(1):
        start = time.perf_counter()
        results = [work.experiments.run(task.kind, number) for number in task.numbers]
        seconds = time.perf_counter() - start
    write_part(work.folder, work.key, task.kind, results)
    return Done(task, seconds)


class Schedule:
    """Cuts a plan into tasks as they are asked for."""

    def __init__(self, plan: Plan, executor: Executor) -> None:
        self._plan, self._executor = plan, executor
        self._total = self._left = size(plan)
        self._pace: float | None = None  # seconds for an item, lately

    def record(self, done: Done) -> None:
        self._pace = max(done.seconds / len(done.task.numbers), 1e-6)

    def __iter__(self) -> Iterator[Task]:
        for kind, ranges in self._plan.items():
            for numbers in ranges:
                while numbers:
                    task = Task(kind, numbers[: self._next_size()])
                    numbers, self._left = numbers[len(task.numbers) :], self._left - len(task.numbers)
                    yield task

    def _next_size(self) -> int:
        if self._pace is None:
            return 1
        usual = min(max(USUAL_SECONDS, self._total * self._pace / USUAL_PARTS), LONGEST_SECONDS)
        share = self._left * self._pace / (2 * self._executor.cores)
        seconds = min(usual, max(share, FEWEST_OVERHEADS * self._executor.overhead))
        return min(max(1, round(seconds / self._pace)), MOST_ITEMS)
