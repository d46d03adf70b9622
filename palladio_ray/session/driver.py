"""Being a session's driver: it holds the attempt, keeps its notes in the store, and stops when told to."""

import _thread
import logging
import os
import signal
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution import JOB_VARIABLE, is_retried
from palladio_ray.filesystem import Folder, without_secrets
from palladio_ray.store.attempts import RUN, Attempt, latest, reason_to_stop
from palladio_ray.store.heartbeat import beating, take

MOST_LOG_LINES = 2000


class Driver(logging.Handler):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self.attempt = attempt
        self.reason: str | None = None  # to stop
        self.interruptible = False
        self._lines: deque[str] = deque(maxlen=MOST_LOG_LINES)
        self._saved: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if threading.get_ident() == self._thread:  # another thread's notes are another session's
            self.log(record.getMessage())

    def log(self, text: str) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self._lines.extend([f"{now} {line}" for line in without_secrets(text).splitlines()])

    def save_log(self, folder: Folder) -> None:
        if (lines := list(self._lines)) != self._saved:
            with suppress(PalladioError):
                folder.write(self.attempt.file("log"), "\n".join([*lines, ""]).encode(errors="replace"))
                self._saved = lines

    def on_beat(self, folder: Folder) -> None:
        self.save_log(folder)
        if not self.reason and (reason := reason_to_stop(folder, self.attempt)):
            self.reason = reason
            if self.interruptible:
                _thread.interrupt_main(signal.SIGTERM)

    def check(self) -> None:
        """For where a signal does not reach: another thread, or a library that swallowed it."""
        if self.reason:
            raise KeyboardInterrupt


@contextmanager
def driving(folder: Folder, **fields: Any) -> Iterator[Driver]:
    """Hold the session for the block. `fields` are the attempt's."""
    job = os.environ.get(JOB_VARIABLE)
    driver = Driver(_adopt(folder, job) if job else take(folder, RUN, **fields))
    logger = logging.getLogger("palladio_ray")
    try:
        with ExitStack() as stack:
            stack.enter_context(beating(folder, driver.attempt, driver.on_beat))
            stack.callback(driver.save_log, folder.hasty)
            logger.addHandler(driver)
            stack.callback(logger.removeHandler, driver)
            stack.enter_context(_terminable(driver))
            try:
                yield driver
            except Exception as error:
                if not isinstance(error, PalladioError):
                    driver.log(traceback.format_exc())
                raise
    except KeyboardInterrupt:
        if driver.reason:
            stopped = PalladioError(driver.reason)
            if is_retried():
                stopped.exit_status = 0
            raise stopped from None
        raise


def driving_if_submitted(folder: Folder) -> AbstractContextManager[Driver | None]:
    """A job takes over before it reads any data, so that its first error too is found in the store."""
    return driving(folder) if JOB_VARIABLE in os.environ else nullcontext()


def _adopt(folder: Folder, job: str) -> Attempt:
    attempt = latest(folder)
    if attempt is None:
        raise unseen(folder, "head")
    if attempt.job != job:
        raise PalladioError(f"{folder} now belongs to {attempt.holder}.")
    if reason := reason_to_stop(folder, attempt):
        raise PalladioError(reason)
    attempt = attempt.here(state="running")
    attempt.write(folder)
    return attempt


def unseen(folder: Folder, who: str) -> InputError:
    return InputError(
        f"The cluster's {who} cannot see the session at {folder}. Put it where every node reaches it: in a "
        "bucket (s3://BUCKET/NAME, with the same AWS_ENDPOINT_URL behind it), or on a shared file system."
    )


@contextmanager
def _terminable(driver: Driver) -> Iterator[None]:
    """SIGTERM, as Ray, SLURM and Kubernetes send it, does what Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    driver.interruptible = True
    try:
        yield
    finally:
        driver.interruptible = False
        signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)
