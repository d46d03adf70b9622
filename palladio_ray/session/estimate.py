"""Everything that `run` checks before it starts, and what the run would cost."""

import time
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from palladio_ray.config import Settings
from palladio_ray.data import load_study
from palladio_ray.dataset import Dataset
from palladio_ray.execution.local import LocalCores
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import size
from palladio_ray.experiments.power import design_warnings
from palladio_ray.models import custom_code

# Starting, analysing and drawing the report.
_FIXED_SECONDS = 2.0


@dataclass(frozen=True)
class Checked:
    dataset: Dataset
    settings: Settings  # with what each "auto" became
    samples_on: str
    warnings: list[str]
    n_experiments: int
    cores: int
    seconds: float | None  # None for the user's own model, whose code is not run here
    memory: int  # bytes


def check(settings: Settings) -> Checked:
    study = load_study(settings.data)
    (dataset, settings), samples_on = decide(study.dataset, settings), study.samples_on
    del study  # its table is as large as the data
    experiments = Experiments(dataset, settings, custom_code(settings))
    count, cores, seconds = size(make_plan(dataset, settings, selects=True)), LocalCores().cores, None
    if experiments.custom is None:
        experiments.model  # noqa: B018 (a bad [model] section is told as such, not as a failed experiment)
        with threadpool_limits(1):
            experiments.run("regular", 0)  # loads the kernels
            start = time.perf_counter()
            experiments.run("permutation", 0)  # most of a session has shuffled labels
        seconds = _FIXED_SECONDS + (time.perf_counter() - start) * count / cores
    return Checked(
        dataset,
        settings,
        samples_on,
        design_warnings(experiments),
        count,
        cores,
        seconds,
        experiments.memory(cores),
    )
