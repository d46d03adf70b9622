"""Taking an attempt, and showing for as long as it lasts that its holder is alive."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.store.attempts import SILENCE, Attempt, latest, read_attempt

logger = logging.getLogger(__name__)
INTERVAL = 2.0


class BusyError(PalladioError):
    def __init__(self, folder: Folder, attempt: Attempt) -> None:
        super().__init__(
            f"{folder} is already being run, by {attempt.holder}. Wait for it, or end it with "
            "`palladio-ray cancel`."
        )
        self.attempt = attempt


def take(folder: Folder, purpose: str, *, wait: bool = False, **fields: Any) -> Attempt:
    """The next attempt, once the last is over. If that one is at work, wait for it or raise BusyError."""
    seen, since, told = None, 0.0, False
    while True:
        last = latest(folder, purpose)
        if last and last.alive:
            # A recent beat may be a dead process's last. Only a new one shows life.
            if not wait and (not last.pid or (seen and seen != last)):
                raise BusyError(folder, last)
            if seen != last:
                seen, since = last, time.monotonic()
            if (waited := time.monotonic() - since) < SILENCE:  # by this clock too: the other may be ahead
                if waited > 2 * INTERVAL and not told:
                    told = True
                    logger.info(f"Waiting up to {SILENCE:.0f} s to see whether {last.holder} is still alive.")
                time.sleep(0.25)
                continue
        attempt = Attempt(purpose, last.number + 1 if last else 1).here(**{"state": "running", **fields})
        if folder.create(attempt.file(), attempt.encode()):
            return attempt


@contextmanager
def beating(
    folder: Folder, attempt: Attempt, on_beat: Callable[[Folder], None] | None = None
) -> Iterator[None]:
    """Beat until the block ends, and then record how it ended. A pending attempt is left to its job."""
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(INTERVAL):
            with suppress(Exception):  # a missed beat harms no result, whatever a store's library raises
                attempt.here().write(folder.hasty)
            with suppress(Exception):
                if on_beat:
                    on_beat(folder.hasty)

    def end(last: Attempt, store: Folder) -> None:
        ended.set()
        thread.join()
        replace(last, time=time.time()).write(store)

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    except BaseException as error:
        cancelled = isinstance(error, KeyboardInterrupt)
        with suppress(Exception):  # the store may be what failed
            end(replace(attempt, state="cancelled") if cancelled else attempt.failed(error), folder.hasty)
        raise
    pending = attempt.state == "pending"
    end(replace(attempt, pid=None, process=None) if pending else replace(attempt, state="finished"), folder)


def ask_to_stop(folder: Folder) -> bool:
    """Leave word for the driver, which looks at each beat, and wait for it. False if there was none."""
    attempt = latest(folder)
    if attempt is None or attempt.state not in ("pending", "running", "dead"):
        return False
    folder.write(attempt.file("cancel"), b"cancel\n")  # for one that only seems dead, too
    deadline = time.monotonic() + 2 * SILENCE
    while read_attempt(folder, attempt.purpose, attempt.number).alive:
        if time.monotonic() > deadline:
            raise PalladioError(f"{folder} is told to stop, but {attempt.holder} has not yet done so.")
        time.sleep(0.25)
    return attempt.alive
