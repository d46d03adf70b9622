"""Tasks on Ray: a new local instance, or a running cluster."""

import logging
import os
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from palladio_ray.errors import PalladioError
from palladio_ray.execution import WAKE_SECONDS, Item, Out, Shared, become_worker, needing_ray
from palladio_ray.execution.addresses import check_task_address, token_refused
from palladio_ray.execution.shipped import UNMET
from palladio_ray.execution.shipping import runtime_env
from palladio_ray.store.attempts import WAITING

with needing_ray():
    import ray
    from ray.exceptions import AuthenticationError, OutOfMemoryError, RayError, RaySystemError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

logger = logging.getLogger(__name__)

FEWEST_SENT = 16  # what an autoscaler sees while there is no worker yet
RETRIES = 5  # after a worker or node is lost. An error in the function is never retried.
STALL_SECONDS = 8.0  # the least time without a result, after which tasks are sent again
NO_WORKER_SECONDS = 15.0
_SURVEY_SECONDS = 1.0

_fetched: dict[str, Any] = {}


class RayTasks:
    overhead, remote = 0.03, True

    def __init__(self, memory: int = 0) -> None:
        self._wanted, self._memory, self._slots = memory, 0, 0
        self._surveyed, self._idle_since, self._idle_patience = 0.0, time.monotonic(), NO_WORKER_SECONDS
        # Under any other limit, Ray repeats a task that it killed for memory for ever. So `map` retries.
        self._call = ray.remote(num_cpus=1, max_retries=0)(_call)

    @property
    def cores(self) -> int:
        if time.monotonic() - self._surveyed > _SURVEY_SECONDS:
            self._survey()
        return max(1, self._slots)

    def for_tasks(self, memory: int) -> "RayTasks":
        return RayTasks(memory)

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Generator[Out]:
        # In a list, a reference reaches the task as it is: the worker fetches it once, not once a task.
        reference, numbered = [ray.put((function, shared))], enumerate(items)
        sent: dict[Any, tuple[int, Item]] = {}  # by the reference of its result, oldest first
        twins: dict[int, list[Any]] = {}
        heard, patience = time.monotonic(), 8 * STALL_SECONDS
        longest = {False: 0.0, True: 0.0}  # a worker's first task, which loads libraries, is no measure

        def send(number: int, item: Item, **options: Any) -> None:
            task = self._call.options(memory=self._memory or None, **options).remote(reference, item)
            sent[task] = number, item
            twins.setdefault(number, []).append(task)

        def retry(task: Any, error: RayError) -> None:
            number, item = sent.pop(task)
            twins[number].remove(task)
            losses[number] += 1
            if losses[number] > RETRIES:
                raise _given_up(error) from None
            if isinstance(error, OutOfMemoryError):  # with twice the memory, half as many share a node
                logger.info("Ray killed a task because its node ran out of memory. It is sent again.")
                self._wanted = max(self._wanted, declared * 2 ** losses[number])
                self._survey()
            if not twins[number]:
                send(number, item)

        losses: Counter[int] = Counter()
        declared = self._wanted
        self._survey()
        # An empty task at the head of the queue: until it ends, none of ours has had a core.
        probe: Any = self._call.options(memory=self._memory or None).remote([], None)
        told = False
        try:
            while True:
                # The autoscaler adds nodes only for tasks that wait, so twice as many are sent as can run.
                for number, item in islice(numbered, max(0, max(2 * self.cores, FEWEST_SENT) - len(twins))):
                    send(number, item)
                if not sent:
                    return
                for task in filter(sent.__contains__, _ready(list(sent))):
                    try:
                        result, seconds, cold = _outcome(task)
                    except RayTaskError:
                        raise
                    except RayError as error:
                        retry(task, error)
                        continue
                    for twin in twins.pop(sent[task][0]):
                        del sent[twin]
                        if twin != task:
                            ray.cancel(twin, force=True)
                    longest[cold] = max(longest[cold], seconds)
                    heard, patience = (
                        time.monotonic(),
                        max(STALL_SECONDS, 3 * (longest[False] or longest[True])),
                    )
                    yield result
                if not self._slots:  # a worker that joins late needs its time to start, too
                    heard = time.monotonic()
                if probe and (any(longest.values()) or ray.wait([probe], timeout=0)[0]):
                    ray.cancel(probe)
                    probe = None
                    if told:
                        logger.info("A core has come free.")
                elif probe and not told and time.monotonic() - heard > NO_WORKER_SECONDS:
                    told = self._tell_if_full()
                # Ray takes minutes to give up on a frozen node. Idle cores need not wait for that.
                if time.monotonic() - heard > patience and (nodes := _free_cores()):
                    stalled = list(zip(sorted(twins, key=lambda n: len(twins[n])), nodes, strict=False))
                    logger.info(f"No task has ended for {patience:.0f} s: sending {len(stalled)} again.")
                    for number, node in stalled:
                        place = NodeAffinitySchedulingStrategy(node, soft=True)
                        send(*sent[twins[number][0]], scheduling_strategy=place)
                    heard, patience = time.monotonic(), 2 * patience
        finally:
            for task in filter(None, [*sent, probe]):
                ray.cancel(task, force=True)

    def _tell_if_full(self) -> bool:
        free = ray.available_resources()
        lacking = "cores" if free.get("CPU", 0) < 1 else "memory" * (free.get("memory", 0) < self._memory)
        if lacking:
            logger.warning(
                f"Other work has taken the cluster's {lacking}. {WAITING}: this starts when that ends, "
                "or a node is added. `ray status` shows what is in use."
            )
        return bool(lacking)

    def _survey(self) -> None:
        """Count the tasks that fit. One that declared more memory than any node has would wait for ever."""
        self._surveyed = now = time.monotonic()
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [(int(node["CPU"]), int(node.get("memory", 0))) for node in nodes if node.get("CPU", 0) >= 1]
        memory = min(self._wanted, max((memory for _, memory in nodes), default=0))
        if self._memory != memory and 0 < memory < self._wanted:
            logger.warning(
                f"Warning: a task may need {self._wanted / 1e9:.2f} GB, but the largest node offers "
                f"{memory / 1e9:.2f} GB. Tasks run one to a node, and may run out of memory."
            )
        self._memory = memory
        self._slots = sum(min(cpus, has // memory) if memory else cpus for cpus, has in nodes)
        if self._slots:
            if self._idle_patience > NO_WORKER_SECONDS:
                logger.info("A worker has joined.")
            self._idle_since, self._idle_patience = now, NO_WORKER_SECONDS
        elif now - self._idle_since > self._idle_patience:
            logger.warning(
                f"The cluster has had no worker with a CPU for {now - self._idle_since:.0f} s. "
                f"{WAITING}: add a node, or see why the autoscaler does not (`ray status`)."
            )
            self._idle_patience *= 4


def _ready(tasks: list[Any]) -> list[Any]:
    """All that have ended, since each wait costs the driver time for every task that is out."""
    ready: list[Any] = ray.wait(tasks, timeout=WAKE_SECONDS)[0]
    return ready and ray.wait(tasks, num_returns=len(tasks), timeout=0)[0]


def _free_cores() -> list[str]:
    """A node's id for each of its idle cores."""
    try:
        from ray._private.state import available_resources_per_node

        free = available_resources_per_node()
    except (RaySystemError, ImportError):  # Ray Client (ray://) does not tell, and a later Ray may not
        return []
    cores = [node for node, resources in free.items() for _ in range(int(resources.get("CPU", 0)))]
    return random.sample(cores, len(cores))  # the frozen node may be among them


def _outcome(task: Any) -> tuple[Any, float, bool]:
    try:
        outcome: tuple[Any, float, bool] = ray.get(task)
    except RayTaskError as error:
        if isinstance(error.cause, PalladioError):
            raise error.cause from None
        if isinstance(error.cause, ImportError) or "failed to import" in str(error.cause):
            cause = str(error.cause).strip().splitlines()[-1]
            raise PalladioError(
                f"A worker cannot load its task: {cause}. Install that on every node."
            ) from None
        raise
    return outcome


def _given_up(error: RayError) -> PalladioError:
    if isinstance(error, OutOfMemoryError):
        return PalladioError(
            f"A task was killed {RETRIES + 1} times because its node ran out of memory. What is done is "
            "kept: give the workers more memory, and `resume`."
        )
    return PalladioError(
        f"Ray gave up on a task ({type(error).__name__}): {str(error).strip().splitlines()[0]} If "
        "workers keep dying, they lack memory or the model crashes them. What is done is kept."
    )


def _call(reference: list[Any], item: object) -> tuple[Any, float, bool]:
    if not reference:
        return None, 0.0, False
    name = reference[0].hex()
    if cold := name not in _fetched:
        if UNMET in os.environ:
            raise PalladioError(os.environ[UNMET])
        become_worker()
        _fetched.clear()
        _fetched[name] = ray.get(reference[0])
    function, shared = _fetched[name]
    start = time.perf_counter()
    return function(shared, item), time.perf_counter() - start, cold


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[None]:
    """A connection for the block, unless the caller has one already."""
    if ray.is_initialized():
        yield
        return
    handler = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        options: dict[str, Any] = {}
        if address == "local":
            options = {"num_cpus": workers, "include_dashboard": False}
        elif address != "auto":
            check_task_address(address)
            options = {"runtime_env": stack.enter_context(runtime_env())}
        stack.callback(ray.shutdown)
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except AuthenticationError:
            raise token_refused(address) from None
        except (OSError, ValueError, RuntimeError) as error:
            raise PalladioError(f"Cannot use Ray at {address}: {error}") from None
        if handler and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)  # Ray has put its own there
        yield
