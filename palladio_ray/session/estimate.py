"""Everything that `run` checks before it starts, and what the run would cost."""

from dataclasses import dataclass
from functools import cached_property

from palladio_ray.config import Settings
from palladio_ray.data import load_study
from palladio_ray.dataset import Dataset
from palladio_ray.execution.local import LocalCores
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import Plan, size
from palladio_ray.experiments.power import design_warnings
from palladio_ray.models import custom_code

# Starting, analysing and drawing the report.
_FIXED_SECONDS = 1.2


@dataclass(frozen=True)
class Checked:
    dataset: Dataset
    settings: Settings  # with what each "auto" became
    samples_on: str
    warnings: list[str]
    plan: Plan
    cores: int
    memory: int  # bytes
    built_in: bool  # whether the model is

    @property
    def n_experiments(self) -> int:
        return size(self.plan)

    @cached_property
    def seconds(self) -> float | None:
        """Takes a few seconds itself. None for the user's own model, whose code is not run here."""
        if not self.built_in:
            return None
        from palladio_ray.experiments.pace import cpu_seconds

        return _FIXED_SECONDS + cpu_seconds(self.dataset, self.settings, self.plan) / self.cores


def check(settings: Settings) -> Checked:
    study = load_study(settings.data)
    (dataset, settings), samples_on = decide(study.dataset, settings), study.samples_on
    del study  # its table is as large as the data
    experiments = Experiments(dataset, settings, custom_code(settings))
    built_in = experiments.custom is None
    plan = make_plan(dataset, settings, selects=not built_in or experiments.model.selects)
    cores = LocalCores().for_tasks(experiments.memory(1) - experiments.memory(0)).cores
    warnings = design_warnings(experiments)
    return Checked(dataset, settings, samples_on, warnings, plan, cores, experiments.memory(cores), built_in)
