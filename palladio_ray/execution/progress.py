"""Progress on standard error: a bar in a terminal or notebook, a line now and then in a log."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

logger = logging.getLogger(__name__)
LINE_SECONDS = 10
LINE = re.compile(r"[\d,]+ of [\d,]+ \w+ done, .* left\.")


@contextmanager
def progress(done: int, total: int, noun: str = "experiments") -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of items done so far."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield _lines(done, total, noun)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = noun.capitalize(), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    with Progress(
        *columns,
        console=Console(stderr=True),
        speed_estimate_period=3600,
        auto_refresh=False,  # no thread: workers are forked while the bar is up
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", completed=done, total=total)
        yield lambda now: bar.update(task, completed=now, refresh=True)


def _lines(first: int, total: int, noun: str) -> Callable[[int], None]:
    start, last = None, time.monotonic()

    def show(done: int) -> None:
        nonlocal first, start, last
        if start is None and done > first:  # the wait for workers says nothing of the pace
            first, start = done, (last := time.monotonic())
        if start and time.monotonic() - last >= LINE_SECONDS and first < done < total:
            last = time.monotonic()
            left = timedelta(seconds=round((last - start) * (total - done) / (done - first)))
            logger.info(f"{done:,} of {total:,} {noun} done, {left} left.")

    return show
