"""How tasks get run. An executor maps one function over items, and knows nothing of experiments."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Out = TypeVar("Out")


class Executor(Protocol):
    @property
    def cores(self) -> int:
        """How many tasks can run at once, at present."""

    @property
    def overhead(self) -> float:
        """Roughly what a task costs beside its work, in seconds."""

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Out]:
        """`function(shared, item)` for each item, as they finish. Items are drawn as room comes free."""


@contextmanager
def executor(workers: int | None = None, ray: str | None = None) -> Iterator[Executor]:
    """Ray tasks if `ray` is "local" or an address, else the local cores."""
    if ray is None:
        from palladio_ray.execution.local import LocalCores

        yield LocalCores(workers)
    else:
        from palladio_ray.execution.ray_tasks import ray_tasks

        with ray_tasks(ray, workers) as tasks:
            yield tasks
