"""Tasks on this machine's cores, in processes that share one copy of large arrays."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import psutil

from palladio_ray.errors import PalladioError
from palladio_ray.execution import WAKE_SECONDS, Item, Out, Shared, become_worker
from palladio_ray.execution.memory import free_memory
from palladio_ray.models.path.scratch import release

logger = logging.getLogger(__name__)

# A forked worker starts at once, with the data and the kernels in place. Elsewhere forking is unsafe, and
# joblib's "loky" starts a fresh interpreter without importing the user's script again.
START_METHOD = "fork" if sys.platform == "linux" else "loky"
_MOST_ON_WINDOWS = 61  # it waits on at most 63 handles, and the pool needs two

_task: Callable[[Any], Any]


class LocalCores:
    overhead, remote = 0.005, False

    def __init__(self, workers: int | None = None, *, apart: bool = False) -> None:
        self.cores: int = workers or joblib.cpu_count()  # which respects affinity and cgroup limits
        if sys.platform == "win32":
            self.cores = min(self.cores, _MOST_ON_WINDOWS)
        self._asked_for, self._apart = workers is not None, apart

    def for_tasks(self, memory: int) -> "LocalCores":
        """As many as the free memory holds, unless the user has said how many."""
        free = free_memory()
        if self.cores * memory <= free:
            return self
        fitting = max(1, free // memory)
        cause = f"worker needs about {memory / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free"
        if self._asked_for or memory > free:
            logger.warning(f"Warning: Each {cause}. If the run is killed, what is done is kept.")
        else:
            logger.warning(f"Note: Using {fitting} of {self.cores} cores: each {cause}. --workers sets it.")
        return self if self._asked_for else LocalCores(fitting, apart=self._apart)

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Generator[Out]:
        if self.cores == 1 and not self._apart:
            yield from (function(shared, item) for item in items)
            return
        release()  # after a fit of its own, this process would else hold as much memory as a worker
        with ExitStack() as stack:
            load: Callable[[], Any] = lambda: shared  # noqa: E731
            if START_METHOD != "fork":  # new processes map the arrays from one file
                file = Path(stack.enter_context(TemporaryDirectory()), "shared")
                joblib.dump(shared, file)
                load = partial(joblib.load, file, mmap_mode="c")
            context = multiprocessing.get_context(START_METHOD)
            start = function, load, os.getpid()
            pool = stack.enter_context(ProcessPoolExecutor(self.cores, context, _start, start))
            try:
                yield from _as_completed(pool, iter(items), self.cores)
            except BaseException as error:
                for process in (processes := list(pool._processes.values())):
                    if process.pid and process.is_alive():  # loky's processes have no `kill`
                        with suppress(OSError):
                            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                if isinstance(error, BrokenProcessPool):
                    pool.shutdown()  # which collects their exit codes
                    raise _lost([process.exitcode for process in processes]) from None
                raise


def _lost(codes: list[int | None]) -> PalladioError:
    """Why a worker ended. The others were then ended by SIGKILL or SIGTERM (15 or 65536 on Windows)."""
    code = next((code for code in codes if code not in (None, -9, -15, 15, 65536)), None)
    if code is None:
        return PalladioError(
            "A worker process was killed, most likely for want of memory. What is done is kept: "
            "repeat the command with fewer --workers, or more memory."
        )
    how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"ended by itself, with status {code}"
    return PalladioError(
        f"A worker process {how}. The fault is in the model's code or a library that it calls: "
        "PYTHONFAULTHANDLER=1 shows where a crash happens. What is done is kept."
    )


def _as_completed(pool: ProcessPoolExecutor, items: Iterator[Any], room: int) -> Iterator[Any]:
    running: set[Future[Any]] = set()
    while running := running | {pool.submit(_call, item) for item in islice(items, room - len(running))}:
        finished, running = wait(running, WAKE_SECONDS, FIRST_COMPLETED)
        yield from (future.result() for future in finished)


def _start(function: Callable[[Any, Any], Any], load: Callable[[], Any], parent: int) -> None:
    global _task
    serve(parent)
    _task = partial(function, load())


def serve(parent: int) -> None:
    """Make this process a worker, which ends when `parent` does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    become_worker()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    if sys.platform == "win32":  # where an orphan keeps its parent's id
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def _call(item: object) -> Any:
    return _task(item)
