"""Ray with S3 against the same cores used directly, a 50,000-experiment session, and what both imply."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import joblib
import numpy as np
import psutil

from benchmarks.harness import COMMAND, Row, command, race, show
from palladio_ray.execution import executor
from palladio_ray.filesystem import Folder
from palladio_ray.store.attempts import latest
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.parts import list_parts
from palladio_ray.store.results import read_parts
from tests.support import loopback
from tests.support.ray_cluster import RayCluster
from tests.support.s3 import s3_server
from tests.support.simulation import Simulation

LOCAL_SECONDS = 75
MANY = 50_000


@dataclass(frozen=True)
class Costs:
    """In seconds."""

    driver: float  # CPU for each task
    write: float  # a worker's wait for each part
    read: float  # the analysis's wait for each part
    analysis: float  # for each experiment
    start: float  # a whole submission with next to no work


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as scratch, stage() as (address, root):
        wide, small = study(Path(scratch, "wide"), 100, 20_000), study(Path(scratch, "small"), 30, 20)
        yield throughput(wide, address, root, Path(scratch))
        yield from many(small, address, f"{root}/many")
        costs = unit_costs(small, address, root)
    yield Row("the driver's CPU for each Ray task", costs.driver)
    yield Row("writing a part to S3", costs.write)
    yield Row("reading a part from S3", costs.read)
    yield Row("analysing an experiment", costs.analysis)
    yield Row("submitting a session with next to no work", costs.start)
    yield from projection(costs)


@contextmanager
def stage() -> Iterator[tuple[str, str]]:
    """A node of one CPU for each core, and a bucket: the Jobs API's address, and a URL."""
    loopback.apply()
    with (
        s3_server() as s3,
        s3.in_environment(),
        RayCluster(workers=joblib.cpu_count(), env=s3.env) as cluster,
        mock.patch.dict(os.environ, cluster.env),
    ):
        yield cluster.address, s3.new_url()


def study(folder: Path, n: int, p: int) -> list[str]:
    """The arguments that name a new study. It is run briefly, so that no compilation is timed."""
    y = np.arange(n) % 2
    X = np.random.default_rng(0).normal(size=(n, p)) + np.outer(y, np.arange(p) < 10)
    folder.mkdir()
    header = ",".join(["status", *(f"g{j}" for j in range(p))])
    np.savetxt(folder / "data.csv", np.column_stack([y, X]), "%.4g", ",", header=header, comments="")
    arguments = ["--data", str(folder / "data.csv"), "--set=data.target=status", "--no-report"]
    command("run", *arguments, *counts(8, 0, 0, 1), "--out", folder / "warm")
    return arguments


def counts(regular: int, permutation: int, relabellings: int, decoys: int) -> list[str]:
    keys = (
        "experiments.regular",
        "experiments.permutation",
        "significance.relabellings",
        "significance.decoys",
    )
    return [
        f"--set={key}={n}" for key, n in zip(keys, (regular, permutation, relabellings, decoys), strict=True)
    ]


def timed(*arguments: object) -> float:
    return race(lambda: command(*arguments), rounds=1)[0]


def throughput(inputs: list[str], address: str, root: str, scratch: Path) -> Row:
    """Whole commands, from reading the file to the summary, on a session that takes over a minute."""
    short, longer = (timed("run", *inputs, *counts(n, n, n, 5), "--out", scratch / str(n)) for n in (10, 160))
    n = 160 + max(0, round(150 * (LOCAL_SECONDS - longer) / (longer - short)))
    inputs = [*inputs, *counts(n, n, n, 5)]
    local = timed("run", *inputs, "--out", scratch / "local")
    on_ray = timed("submit", *inputs, "--address", address, "--out", f"{root}/wide")
    return Row(f"`submit` with S3: {6 * n + 21:,} experiments on 100 x 20,000", on_ray, local, "`run`")


def driver_peak(arguments: list[str], address: str, folder: Folder) -> int:
    """Submit a job and wait for it. Returns the most bytes that its driver held."""
    submit, peak = [COMMAND, "submit", *arguments, "--address", address, "--out", folder.url], 0
    with subprocess.Popen(submit, stdout=subprocess.DEVNULL) as laptop:
        while not ((attempt := latest(folder)) and attempt.state == "running") and laptop.poll() is None:
            time.sleep(0.5)
        while laptop.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, psutil.Process(attempt.pid).memory_info().rss)
            time.sleep(0.05)
    if laptop.returncode:
        raise RuntimeError("The job failed.")
    return peak


def many(inputs: list[str], address: str, url: str) -> Iterator[Row]:
    folder, start = Folder(url), time.perf_counter()
    peak = driver_peak([*inputs, *counts(MANY // 10, MANY // 10, MANY // 5, 20)], address, folder)
    name = f"{MANY:,} experiments on 30 x 20"
    yield Row(f"{name}, through `submit`", time.perf_counter() - start)
    yield Row(f"{name}: objects in the store", len(folder.filesystem.find(folder.root)), unit="")
    yield Row(f"{name}: the driver's peak memory", peak / 1e6, unit="MB")


def unit_costs(inputs: list[str], address: str, root: str) -> Costs:
    folder, scratch = Folder(f"{root}/many"), Folder(f"{root}/scratch")
    parts = list_parts(folder, read_manifest(folder).key)
    contents = [folder.read(part.name) for part in parts]
    write, read = race(
        lambda: [scratch.write(str(number), content) for number, content in enumerate(contents)],
        lambda: list(read_parts(folder, parts)),
    )
    with executor(ray="auto") as cores:
        (driver,) = race(lambda: list(cores.map(max, 0, range(2000))), clock=time.process_time)
    return Costs(
        driver=driver / 2000,
        write=write / len(parts),
        read=read / len(parts),
        analysis=max(0, timed("analyze", folder.url, "--no-report") - read) / MANY,
        start=timed("submit", *inputs, *counts(1, 0, 0, 0), "--address", address, "--out", f"{root}/tiny"),
    )


def projection(costs: Costs) -> Iterator[Row]:
    """The real schedule on simulated cores. The ratio to a perfect split is the efficiency."""
    from palladio_ray.execution.ray_tasks import FEWEST_SENT, RayTasks  # only after `loopback.apply`

    plan = {
        "regular": [range(MANY // 10)],
        "permutation": [range(MANY // 10)],
        "relabelled": [range(MANY * 4 // 5)],
    }
    for pace in (0.1, 1, 10, 600):
        for cores in (100, 1000):
            rng = np.random.default_rng(0)
            simulation = Simulation(
                cores, max(FEWEST_SENT, 2 * cores), RayTasks.overhead, costs.driver, costs.write
            )
            # Experiments vary by 30% about their mean.
            wall, done = simulation.run(
                plan, lambda task, rng=rng, pace=pace: rng.gamma(11 * len(task.numbers), pace / 11)
            )
            wall += costs.start + costs.read * len(done) + costs.analysis * MANY
            work = f"projected: {MANY:,} experiments of {pace:g} s on {cores:,} cores, in {len(done):,} parts"
            yield Row(work, wall, sum(each.seconds for each in done) / cores, "a perfect split")


if __name__ == "__main__":
    show(measure())
