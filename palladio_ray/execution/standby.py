"""A process that gets ready for later work, on a core that would be idle while this one starts up."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from palladio_ray.execution import local

Map = Callable[[Callable[[Any, Any], Any], Any, list[Any]], Iterable[Any]]


@contextmanager
def standby(cores: local.LocalCores, prepare: Callable[[], object]) -> Iterator[Map]:
    """`cores.map`, whose workers are forked from a process that has been running `prepare` meanwhile."""
    if cores.cores == 1 or local.START_METHOD != "fork":
        yield cores.map
        return
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, cores, prepare, os.getpid()))
    with theirs:
        process.start()

    def spread(*work: Any) -> Iterator[Any]:
        with suppress(OSError):
            ours.send(work)  # at once, so that the caller can do something else before it collects
        return collect(*work)

    def collect(*work: Any) -> Iterator[Any]:
        try:
            results = ours.recv()
        except (EOFError, OSError):  # it is gone, and an error of the work's own recurs here
            results = cores.map(*work)
        yield from results

    try:
        with ours:
            yield spread
    finally:
        process.kill()
        process.join()


def _serve(parent: Connection, cores: local.LocalCores, prepare: Callable[[], object], pid: int) -> None:
    local.serve(pid)
    with suppress(Exception):
        prepare()
        parent.send(list(cores.map(*parent.recv())))
