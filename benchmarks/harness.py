"""Side-by-side timing, and the table that shows it."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

OMICS = Path(__file__).parents[2] / "shared" / "data" / "omics"
COMMAND = str(Path(sys.executable).with_name("palladio-ray"))


@dataclass(frozen=True)
class Row:
    """One comparison. Less is better in `unit`."""

    work: str
    ours: float
    peer: float | None = None
    peer_name: str = ""
    unit: str = "s"

    def __str__(self) -> str:
        peer = ratio = ""
        if self.peer is not None:
            peer, ratio = f"{self._amount(self.peer)}, {self.peer_name}", f"{self.peer / self.ours:,.2f}"
        return f"| {self.work} | {self._amount(self.ours)} | {peer} | {ratio} |"

    def _amount(self, value: float) -> str:
        return amount(value, self.unit)


def amount(value: float, unit: str = "s") -> str:
    value, unit = (value * 1000, "ms") if unit == "s" and value < 1 else (value, unit)
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def show(rows: Iterable[Row]) -> None:
    print("| work | palladio-ray | peer | ratio |\n|---|---|---|---|", flush=True)
    for row in rows:
        print(row, flush=True)


def race(
    *runners: Callable[[], object], rounds: int = 3, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Each runner's median time. They take turns, so that a slow spell of the machine falls on all."""
    times: list[list[float]] = [[] for _ in runners]
    for _ in range(rounds):
        for runner, own in zip(runners, times, strict=True):
            start = clock()
            runner()
            own.append(clock() - start)
    return [statistics.median(own) for own in times]


def command(*args: object) -> str:
    return subprocess.run([COMMAND, *map(str, args)], check=True, capture_output=True, text=True).stdout
