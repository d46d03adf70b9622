"""Whole commands and API calls, by the clock on the wall.

    python -m benchmarks.commands [--against CHECKOUT]

With --against, the same commands race those of another checkout, which has its own .venv.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import palladio_ray
from benchmarks.accuracy import inputs
from benchmarks.harness import COMMAND, OMICS, Row, command, race, show
from palladio_ray.config import load_settings
from palladio_ray.data import load_dataset

PLAIN = [f"--set=experiments.{key}=false" for key in ("panels", "learning", "sites")]


def python(*args):
    subprocess.run([sys.executable, *args], check=True, capture_output=True)


def measure() -> Iterator[Row]:
    if not OMICS.exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())

        def golub(*flags, out=None):
            command("run", *inputs("golub"), "--out", out := out or next(folders), *flags)
            return out

        session = golub()
        script = partial(python, "-m", "benchmarks.joblib_peer")
        default, plain, peer = race(golub, partial(golub, *PLAIN), script, rounds=5)
        yield Row("The default Golub command, with its report", default)
        yield Row("The same without panels and learning curve", plain, peer, "a joblib script of the fits")
        data = load_dataset(load_settings(data=str(inputs("golub")[1]), labels=str(inputs("golub")[3])).data)
        (api,) = race(lambda: palladio_ray.run(data.X, data.y, out=next(folders)))
        yield Row("The default session through `palladio_ray.run`, in a running Python", api)

        large = [
            "--no-report",
            *PLAIN,
            "--set=experiments.regular=4802",
            "--set=experiments.permutation=4802",
        ]
        many = next(folders)
        two, one = race(
            partial(golub, *large, "--workers=2", out=many), partial(golub, *large, "--workers=1"), rounds=1
        )
        yield Row("10,000 Golub experiments on two workers", two, one, "one worker")
        (analysis,) = race(partial(command, "analyze", many, "--no-report"))
        yield Row("`analyze` of those 10,000", analysis, two - analysis, "running them on two workers")

        command("resume", many, "--set=experiments.regular=4803", "--no-report")
        (unequal,) = race(partial(command, "analyze", many, "--no-report"))
        yield Row("The same with batches of unequal size", unequal, two - analysis, "running them")

        baseline = partial(python, "-c", "import typer")
        for name, args in (("`--help`", ["--help"]), ("`status`", ["status", session])):
            yield Row(name, *race(partial(command, *args), baseline, rounds=15), "`import typer`")
        cohort, sql = (
            inputs("golub")[1],
            "SELECT feature, count(*) FROM selections GROUP BY ALL ORDER BY 2 LIMIT 9",
        )
        for name, args in {
            "`check` on Golub": ["check", *inputs("golub")],
            "`predict` on Golub": ["predict", session, cohort, "--out", Path(scratch, "predictions.csv")],
            "`query` over the selections of 10,000 experiments": ["query", many, sql],
            "`compare` of that session and a default one": ["compare", many, session],
        }.items():
            yield Row(name, *race(partial(command, *args)))

        start, cold = time.perf_counter(), {**os.environ, "NUMBA_CACHE_DIR": str(next(folders))}
        first = [COMMAND, "run", *inputs("golub"), "--out", next(folders)]
        subprocess.run(first, env=cold, check=True, capture_output=True)
        yield Row("The first Golub command after installing, which compiles", time.perf_counter() - start)


def against(checkout: Path, rounds: int) -> Iterator[Row]:
    """Both run from bytecode and compiled kernels, as an installed package does after its first run."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())
        variables = {**os.environ, "PYTHONPYCACHEPREFIX": str(next(folders)), "PYTHONDONTWRITEBYTECODE": ""}

        def call(program, name, *flags):
            out = ["--out", next(folders)] * (name == "run")
            args = [program, name, *inputs("golub"), *flags, *out]
            subprocess.run(args, env=variables, check=True, capture_output=True)

        for work, args in {
            "The default Golub command": ["run"],
            "The same with `--no-report`": ["run", "--no-report"],
            "`check` on Golub": ["check"],
        }.items():
            # The other runs its own defaults, since it may not know these settings.
            runners = [partial(call, COMMAND, *args, *flags) for flags in ([], PLAIN)]
            runners.append(partial(call, checkout / ".venv" / "bin" / "palladio-ray", *args))
            race(*runners, rounds=1)
            *own, theirs = race(*runners, rounds=rounds)
            for name, ours in zip((work, "without panels and learning curve"), own, strict=True):
                yield Row(f"{name}: {ours / theirs:.0%} of the other's time", ours, theirs, checkout.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=9, help="of the race against it")
    given = parser.parse_args()
    show(against(given.against.resolve(), given.rounds) if given.against else measure())
