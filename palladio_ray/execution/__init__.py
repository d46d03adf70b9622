"""How tasks get run. An executor maps one function over items, and knows nothing of experiments."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from palladio_ray.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Out = TypeVar("Out")

JOB_VARIABLE = "PALLADIO_RAY_JOB"  # the job's id, in a job that palladio-ray submitted
WAKE_SECONDS = 0.5  # an executor never blocks for longer, so that a signal is soon handled
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


class Executor(Protocol):
    overhead: float  # roughly what a task costs beside its work, in seconds
    remote: bool  # whether tasks may run on other machines

    @property
    def cores(self) -> int:
        """How many tasks can run at once, at present."""

    def for_tasks(self, memory: int) -> "Executor":
        """Those of the cores that can run tasks that need `memory` bytes each."""

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Generator[Out]:
        """`function(shared, item)` for each item, as they finish. Items are drawn as room comes free.

        An iterator that has run dry is asked again after each result, so items may follow from results.
        On Ray, a call that is lost or stalls is made again, so whatever it writes must bear repeating.
        """


@contextmanager
def executor(
    workers: int | None = None, ray: str | None = None, *, apart: bool = False
) -> Iterator[Executor]:
    """Ray tasks, if `ray` is "local" or an address; else the local cores.

    One local worker is this process, unless it is kept `apart`, so that it can be stopped, or crash.
    """
    if ray is None:
        from palladio_ray.execution.local import LocalCores

        yield LocalCores(workers, apart=apart)
    else:
        from palladio_ray.execution.ray_tasks import RayTasks, connected

        with connected(ray, workers):
            yield RayTasks()


@contextmanager
def needing_ray() -> Iterator[None]:
    """Around imports of Ray, which is not installed where it has no wheel."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "ray":
            raise
        raise InputError(
            "This needs Ray, which is not installed, or not made for this system and Python. Try `pip "
            "install 'ray[default]'`. `palladio-ray run` without --ray or --address needs no Ray."
        ) from None


def is_retried() -> bool:
    """Whether this is a Ray job such as the chart's, which KubeRay starts again unless its status is 0."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ and JOB_VARIABLE not in os.environ


def become_worker() -> None:
    """Give one thread to each library that this process loads from now on: the other cores are taken."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
