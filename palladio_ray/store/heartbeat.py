"""driver.json: who is working on a session. It serves status and cancel, and never says what is done."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder

HEARTBEAT = "driver.json"
INTERVAL = 3.0
SILENCE = 30.0  # seconds without a beat, after which a driver is taken for dead


@dataclass(frozen=True)
class Heartbeat:
    state: str  # running, finished, failed or cancelled
    time: float
    host: str
    pid: int
    error: str | None = None

    @property
    def alive(self) -> bool:
        if self.state != "running" or time.time() - self.time > SILENCE:
            return False
        return self.host != socket.gethostname() or _exists(self.pid)


def _exists(pid: int) -> bool:
    if os.name == "posix":
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            pass
    return True


def read_heartbeat(folder: Folder) -> Heartbeat | None:
    try:
        return Heartbeat(**folder.read_json(HEARTBEAT))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def refuse_if_running(folder: Folder) -> None:
    """Wait until the last driver either beats again or has been silent for too long."""
    first = latest = read_heartbeat(folder)
    while latest and latest.alive:
        if latest != first:
            raise PalladioError(
                f"{folder} is already being run, by process {latest.pid} on {latest.host}. Wait for it, "
                "or end it with `palladio-ray cancel`."
            )
        time.sleep(0.5)
        latest = read_heartbeat(folder)


@contextmanager
def beating(folder: Folder) -> Iterator[None]:
    """Say that this process is at work until the block ends, and then how it ended."""
    heartbeat, ended = Heartbeat("running", 0, socket.gethostname(), os.getpid()), threading.Event()

    def beat(state: str = "running", error: str | None = None) -> None:
        with suppress(PalladioError):  # a missed beat harms no result
            folder.write_json(
                HEARTBEAT, asdict(replace(heartbeat, state=state, time=time.time(), error=error))
            )

    def keep_beating() -> None:
        while not ended.wait(INTERVAL):
            beat()

    beat()
    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    state, message = "finished", None
    try:
        yield
    except KeyboardInterrupt:
        state = "cancelled"
        raise
    except BaseException as error:
        state, message = "failed", str(error)
        raise
    finally:
        ended.set()
        thread.join()
        beat(state, message)
