"""Tasks on Ray: a new local instance, or a running cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import ray

from palladio_ray.errors import PalladioError
from palladio_ray.execution import Item, Out, Shared

_fetched: dict[str, Any] = {}


class RayTasks:
    overhead = 0.02

    @property
    def cores(self) -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Out]:
        # In a list, a reference reaches the task as it is: the worker fetches it once, not once a task.
        remote, reference, items = ray.remote(num_cpus=1)(_call), [ray.put((function, shared))], iter(items)
        running: list[Any] = []
        try:
            # The autoscaler adds nodes only for tasks that wait, so twice as many are sent as can run.
            while running := running + [
                remote.remote(reference, item)
                for item in islice(items, max(0, 2 * self.cores - len(running)))
            ]:
                finished, running = ray.wait(running)
                yield ray.get(finished[0])
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, PalladioError):
                raise error.cause from None
            raise
        finally:
            for task in running:
                ray.cancel(task, force=True)


def _call(reference: list[Any], item: object) -> Any:
    name = reference[0].hex()
    if name not in _fetched:
        _fetched.clear()
        _fetched[name] = ray.get(reference[0])
    function, shared = _fetched[name]
    return function(shared, item)


@contextmanager
def ray_tasks(address: str, workers: int | None) -> Iterator[RayTasks]:
    if ray.is_initialized():
        yield RayTasks()
        return
    local = {"num_cpus": workers, "include_dashboard": False} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError) as error:
        raise PalladioError(f"Cannot reach Ray at {address}: {error}") from None
    try:
        yield RayTasks()
    finally:
        ray.shutdown()
