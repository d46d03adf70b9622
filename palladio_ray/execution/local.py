"""Tasks on this machine's cores, in processes that share one copy of large arrays."""

import mmap
import multiprocessing
import os
import pickle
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

import cloudpickle
import joblib

from palladio_ray.errors import PalladioError
from palladio_ray.execution import WAKE_SECONDS, Item, Out, Shared, become_worker

# A forked worker starts at once, with the data and the kernels in place. Elsewhere forking is unsafe, and
# joblib's "loky" starts a fresh interpreter without importing the user's script again.
START_METHOD = "fork" if sys.platform == "linux" else "loky"

_task: Callable[[Any], Any]


class LocalCores:
    overhead = 0.005

    def __init__(self, workers: int | None = None) -> None:
        self.cores: int = workers or joblib.cpu_count()  # which respects affinity and cgroup limits

    def map(
        self, function: Callable[[Shared, Item], Out], shared: Shared, items: Iterable[Item]
    ) -> Generator[Out]:
        task = partial(function, shared)
        if self.cores == 1:
            yield from map(task, items)
            return
        with ExitStack() as stack:
            load = (lambda: task) if START_METHOD == "fork" else _spill(task, stack)
            context = multiprocessing.get_context(START_METHOD)
            pool = stack.enter_context(ProcessPoolExecutor(self.cores, context, _start, (load, os.getpid())))
            try:
                yield from _as_completed(pool, iter(items), self.cores)
            except BaseException as error:
                for process in list(pool._processes.values()):
                    if process.pid and process.is_alive():  # loky's processes have no `kill`
                        with suppress(OSError):
                            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                if isinstance(error, BrokenProcessPool):
                    raise PalladioError(
                        "A worker process was killed, most likely for want of memory. What is done is kept: "
                        "repeat the command with fewer --workers."
                    ) from None
                raise


def _as_completed(pool: ProcessPoolExecutor, items: Iterator[Any], room: int) -> Iterator[Any]:
    running: set[Future[Any]] = set()
    while running := running | {pool.submit(_call, item) for item in islice(items, room - len(running))}:
        finished, running = wait(running, WAKE_SECONDS, FIRST_COMPLETED)
        yield from (future.result() for future in finished)


def _spill(task: object, stack: ExitStack) -> Callable[[], Any]:
    """A way for a new process to get `task`, with its large arrays mapped from files that all share."""
    folder, files = Path(stack.enter_context(TemporaryDirectory())), list[Path]()

    def keep_in_band(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < 2**20:
            return True
        files.append(folder / str(len(files)))
        files[-1].write_bytes(buffer)
        return False

    return partial(_unspill, cloudpickle.dumps(task, protocol=5, buffer_callback=keep_in_band), files)


def _unspill(pickled: bytes, files: list[Path]) -> Any:
    buffers = []
    for path in files:
        with path.open("rb") as file:
            buffers.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    return pickle.loads(pickled, buffers=buffers)


def _start(load: Callable[[], Any], parent: int) -> None:
    global _task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    become_worker()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    _task = load()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(item: object) -> Any:
    return _task(item)
