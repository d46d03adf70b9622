"""A sweep on Ray with S3: python -m benchmarks.sweep_cluster [throughput] [projection] [memory]"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cluster import counts, driver_peak, stage, timed
from benchmarks.harness import Row, command, race, show
from benchmarks.sweep_cost import screen
from palladio_ray.config import load_settings
from palladio_ray.execution import executor
from palladio_ray.execution.local import LocalCores
from palladio_ray.filesystem import Folder
from palladio_ray.session.steps import RunOptions
from palladio_ray.session.sweep import steps, worker
from palladio_ray.session.sweep.members import Combinations
from palladio_ray.store.manifest import read_manifest
from tests.support.sweep_simulation import PLAN, SPLITS, SweepSimulation

SWEEP = "--set=sweep.targets=drug_*"
MANY = 2000
HOUR_OF_100_CORES = 360_000


def throughput(scratch: Path, address: str, root: str) -> Iterator[Row]:
    """Whole commands with default settings. Both have had their first start, which loads and compiles."""
    on_ray = ["--address", address, "--out"]
    few = [*screen(scratch / "few", outcomes=2), SWEEP, *counts(4, 0, 19, 1), "--no-report"]
    command("run", *few, "--out", scratch / "first")
    command("submit", *few, *on_ray, f"{root}/first")
    for outcomes, p in (20, 20_000), (200, 5000):
        inputs = [*screen(scratch / f"screen-{p}", 100, p, outcomes), SWEEP]
        local = timed("run", *inputs, "--out", scratch / f"local-{p}")
        work = f"`submit` with S3: {outcomes} outcomes on 100 x {p:,}"
        yield Row(work, timed("submit", *inputs, *on_ray, f"{root}/{p}"), local, "`run`")


def memory(scratch: Path, address: str, root: str) -> Iterator[Row]:
    """The matrix has its usual size, and the sessions few experiments: the driver holds none of those."""
    inputs = [*screen(scratch / "many", outcomes=MANY), SWEEP, *counts(4, 0, 19, 0), "--no-report"]
    inputs += [
        "--set=experiments.panels=false",
        "--set=experiments.learning=false",
        "--set=significance.splits=1",
    ]
    for place in (1, 3):  # in the store, so that the job reads them and begins the sessions too
        Folder(root).copy_in(inputs[place], name := Path(inputs[place]).name)
        inputs[place] = f"{root}/{name}"
    peak = driver_peak(inputs, address, Folder(f"{root}/many"))
    yield Row(f"{MANY:,} sessions on 100 x 5,000: the driver's peak memory", peak / 1e6, unit="MB")


def unit_costs(scratch: Path, address: str, root: str) -> dict[str, float]:
    """Seconds, from the worker's own steps on default sessions in S3."""
    inputs, folder = screen(scratch / "costs", outcomes=10), Folder(f"{root}/costs")
    settings = load_settings(data=inputs[1], labels=inputs[3], assignments=["sweep.targets=drug_000[0-3]"])
    combinations = Combinations(steps.source_of_files(settings), settings, None)
    start = steps.Start(folder, combinations, RunOptions())
    with start.holding() as driver:
        (begin,) = race(lambda: start.begin_sessions(driver, LocalCores(1)), rounds=1)
    shared = worker.Shared(folder, read_manifest(folder, or_sweep=True), settings, None, start.whole.X)

    def visit(report: bool = False) -> None:
        for name in ("drug_0000", "drug_0001"):
            (folder / name).remove("analysis/summary.json")
            worker.take_step(shared, worker.Visit(name, 99, np.inf, final=True, report=report))

    def look() -> None:
        for name in ("drug_0002", "drug_0003"):
            worker.take_step(shared, worker.Visit(name, 99, 0, alone=False))

    visit(report=True)
    analysis, drawn, load, write = race(
        visit, lambda: visit(report=True), look, lambda: folder.write("part", bytes(10**5))
    )
    with executor(ray="auto") as cores:
        (ray,) = race(lambda: list(cores.map(max, 0, range(1000))), clock=time.process_time)
    idle = SweepSimulation(np.random.default_rng(0).random(200), 1, 1000)
    (schedule,) = race(idle.run, rounds=1, clock=time.process_time)
    tiny = [*inputs, "--set=sweep.targets=drug_0000", *counts(1, 0, 0, 0), "--no-report"]
    return {
        "start": timed("submit", *tiny, "--address", address, "--out", f"{root}/tiny"),
        "begin": begin / 4,
        "driver": ray / 1000 + schedule / idle.steps,
        "load": load / 2,
        "write": write,
        "analysis": analysis / 2,
        "report": (drawn - analysis) / 2,
    }


def projection(scratch: Path, address: str, root: str) -> Iterator[Row]:
    costs = unit_costs(scratch, address, root)
    yield from (Row(f"measured: {name}", seconds) for name, seconds in costs.items())
    yield from projected(**costs)


def projected(start: float, begin: float, **costs: float) -> Iterator[Row]:
    """The real schedule on simulated cores. A perfect split has only the experiments that the result uses."""
    for sessions in (20, 200, 2000):
        chances = np.where(np.arange(sessions) % 10, np.random.default_rng(0).random(sessions), 1e-5)
        (needed := SweepSimulation(chances, 1e-3, 1)).run()
        pace = HOUR_OF_100_CORES / (
            sessions * sum(PLAN.values()) + SPLITS * sum(needed.relabellings.values())
        )
        for cores in (100, 1000):
            wall = SweepSimulation(chances, pace, cores, **costs).run()
            wall += start + begin * -(-sessions // cores) + costs["driver"] * sessions
            work = f"projected: {sessions:,} sessions, experiments of {pace:.2g} s, {cores:,} cores"
            yield Row(work, wall, HOUR_OF_100_CORES / cores, "a perfect split")


def measure(names: list[str]) -> Iterator[Row]:
    with TemporaryDirectory() as scratch, stage() as (address, root):
        for part in (throughput, projection, memory):
            if part.__name__ in names or not names:
                yield from part(Path(scratch), address, root)


if __name__ == "__main__":
    show(measure(sys.argv[1:]))
