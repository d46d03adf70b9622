"""Everything that `run` checks before it starts a sweep, and what the sweep would cost."""

from dataclasses import dataclass
from functools import cached_property

from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM
from palladio_ray.dataset import Dataset
from palladio_ray.execution.local import LocalCores
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.pace import cpu_seconds
from palladio_ray.experiments.plan import size
from palladio_ray.models import custom_code
from palladio_ray.session.sweep.members import Combinations, Facts
from palladio_ray.session.sweep.steps import source_of_files

_ANALYSIS_SECONDS = 0.2  # beginning and analysing one session


@dataclass(frozen=True)
class CheckedSweep:
    combinations: Combinations
    sessions: list[Facts]
    cores: int
    memory: int  # bytes

    @property
    def whole(self) -> Dataset:
        return self.combinations.whole

    @property
    def n_experiments(self) -> int:
        """As many as the sessions would have alone. A sweep has fewer for noise, more for a signal."""
        return sum(own.member.items for own in self.sessions)

    @cached_property
    def seconds(self) -> float | None:
        """From one session of each model, the median in size. None with the user's own model."""
        members, total = [own.member for own in self.sessions if own.member.error is None], 0.0
        for model in dict.fromkeys(member.model for member in members):
            if model == CUSTOM:
                return None
            own = sorted((member for member in members if member.model == model), key=lambda m: m.memory)
            dataset, settings, _ = self.combinations.study(own[len(own) // 2])
            plan = make_plan(dataset, settings, selects=True)
            total += cpu_seconds(dataset, settings, plan) / size(plan) * sum(member.items for member in own)
        return (total + _ANALYSIS_SECONDS * len(members)) / self.cores


def check_sweep(settings: Settings) -> CheckedSweep:
    combinations = Combinations(source_of_files(settings), settings, custom_code(settings))
    members = combinations.members()
    found = {own.member.session: own for own in combinations.check(members, LocalCores())}
    sessions = [found[member.session] for member in members]
    combinations.require_one([own.member for own in sessions])
    memory = max(own.member.memory for own in sessions)
    cores = LocalCores().for_tasks(memory).cores
    return CheckedSweep(combinations, sessions, cores, combinations.whole.X.nbytes + cores * memory)
