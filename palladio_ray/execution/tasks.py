"""A task: run consecutive items of one kind, and commit them as one part. Sizes follow the measured pace."""

import sys
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from threadpoolctl import ThreadpoolController

from palladio_ray.execution import Executor
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.plan import Plan
from palladio_ray.filesystem import Folder
from palladio_ray.store.results import write_part

USUAL_SECONDS = 2.0  # what an interruption costs each worker
USUAL_PARTS = 400  # long sessions get longer tasks, not more parts
LONGEST_SECONDS = 60.0
# The last tasks shrink, so that all cores finish together, but not below any of these.
FEWEST_OVERHEADS = 10
LEAST_SHARE = 0.01  # of one core's work
CORE_SECONDS = 0.01  # for each core: all of them wait while the driver sends and reads one more part
GROWTH = 16  # a task holds at most this many items for each of its kind that has been timed
MOST_ITEMS = 4096


@dataclass
class Work:
    """What every task of a session shares."""

    experiments: Experiments
    folder: Folder
    key: str
    warm: bool = False  # whether this process has run one of them

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"warm": False}


class Task(NamedTuple):
    kind: str
    numbers: range


class Done(NamedTuple):
    task: Task
    seconds: float
    cold: bool = False  # a process's first task, which also loaded or compiled the kernels


def run_task(work: Work, task: Task) -> Done:
    work.experiments.model  # noqa: B018 (built first, so that the limit reaches the libraries it loads)
    with one_thread():
        start = time.perf_counter()
        results = [work.experiments.run(task.kind, number) for number in task.numbers]
        seconds = time.perf_counter() - start
    write_part(work.folder, work.key, task.kind, results)
    cold, work.warm = not work.warm, True
    return Done(task, seconds, cold)


def one_thread() -> AbstractContextManager[object]:
    limited: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limited


@lru_cache(1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, so it is done again only after an import."""
    return ThreadpoolController()


class Schedule:
    """Cuts a plan into tasks as they are asked for."""

    def __init__(self, plan: Plan, executor: Executor) -> None:
        self._executor = executor
        self._ranges = {kind: deque(filter(None, ranges)) for kind, ranges in plan.items() if any(ranges)}
        self._total = {kind: sum(map(len, ranges)) for kind, ranges in self._ranges.items()}
        self._left = dict(self._total)
        self._timed: Counter[str] = Counter()
        self._pace: dict[str, float] = {}  # seconds for an item, lately
        self._warm: set[str] = set()

    def record(self, done: Done) -> None:
        kind, numbers = done.task
        self._timed[kind] += len(numbers)
        if not (done.cold and kind in self._warm):
            self._pace[kind] = max(done.seconds / len(numbers), 1e-6)
        if not done.cold:
            self._warm.add(kind)

    def __iter__(self) -> Iterator[Task]:
        for kind in self._ranges:  # one of each first, since kinds differ in pace
            yield self._cut(kind, 1)
        for kind, ranges in self._ranges.items():
            while ranges:
                yield self._cut(kind, self._next_size(kind))

    def _cut(self, kind: str, size: int) -> Task:
        numbers = cut(self._ranges[kind], size)
        self._left[kind] -= len(numbers)
        return Task(kind, numbers)

    def _next_size(self, kind: str) -> int:
        if kind not in self._pace:
            return 1
        pace = self._pace[kind]
        paces = {other: self._pace[other] if other in self._warm else pace for other in self._total}
        total, left = (sum(n * paces[k] for k, n in items.items()) for items in (self._total, self._left))
        seconds = task_seconds(total, left, self._executor)
        return min(max(1, round(seconds / pace)), GROWTH * self._timed[kind], MOST_ITEMS)


def cut(ranges: deque[range], size: int) -> range:
    """Take about so many numbers from the first of the ranges."""
    numbers = ranges.popleft()
    if len(numbers) < 1.5 * size:  # a short remainder goes along
        return numbers
    ranges.appendleft(numbers[size:])
    return numbers[:size]


def task_seconds(total: float, left: float, executor: Executor) -> float:
    """How long the next task should be, with `left` seconds of the `total` work not yet given out."""
    cores, usual = executor.cores, min(max(USUAL_SECONDS, total / USUAL_PARTS), LONGEST_SECONDS)
    least = max(FEWEST_OVERHEADS * executor.overhead, LEAST_SHARE * total / cores)
    seconds = usual if cores == 1 else min(usual, max(left / (2 * cores), least))
    return max(seconds, min(CORE_SECONDS * cores, total / cores, LONGEST_SECONDS))
