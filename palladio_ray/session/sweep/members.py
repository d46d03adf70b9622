"""A sweep's combinations, and beginning a session for each."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from palladio_ray.config import Settings, validate
from palladio_ray.config.model import CUSTOM
from palladio_ray.data.sweep import Source
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples
from palladio_ray.execution import Executor
from palladio_ray.execution.tasks import one_thread
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import make_plan
from palladio_ray.experiments.plan import Plan, size
from palladio_ray.experiments.power import design_warnings
from palladio_ray.experiments.sentence import design_sentence
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode
from palladio_ray.models.registry import keys_by_model
from palladio_ray.session.claim import describe
from palladio_ray.store.manifest import MANIFEST, read_manifest
from palladio_ray.store.snapshot import has_snapshot, write_snapshot
from palladio_ray.store.sweep import Member, folder_name

MOST_SESSIONS = 100_000
_COPIES = 4  # of the matrix, while a session is begun


class Facts(NamedTuple):
    """What `check` tells of a session."""

    member: Member
    task: str | None = None
    study: str | None = None
    design: str | None = None
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Combinations:
    """`settings` are the sweep's, as they were typed."""

    source: Source
    settings: Settings
    custom: CustomCode | None

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "whole"}

    @cached_property
    def whole(self) -> Dataset:
        return self.source.whole()

    def members(self, earlier: Sequence[Member] = ()) -> list[Member]:
        """A sweep that is extended keeps the folders of its `earlier` members, and must keep them all."""
        source, sweep = self.source, self.settings.sweep
        targets, levels = source.targets or (None,), tuple(source.levels) or (None,)
        if (count := len(targets) * len(levels) * len(self._models)) > MOST_SESSIONS:
            raise InputError(
                f"[sweep] asks for {count:,} sessions; the most is {MOST_SESSIONS:,}. Narrow it."
            )
        names, members = {member.identity: member.session for member in earlier}, []
        taken = {name.lower() for name in names.values()}
        for target, level, model in product(targets, levels, self._models):
            parts = filter(None, [target, level, model if sweep.models else None])
            name = names.pop((target, level, model), None) or folder_name(parts, taken)
            members.append(Member(name, target, level, model))
        if dropped := [own.session for own in earlier if own.identity in names and own.error is None]:
            raise InputError(
                f"This sweep has sessions that [sweep] no longer asks for ({examples(dropped)}). Its "
                "q-values allow for all that were tried, so it can only grow. List them again, or choose "
                "another --out."
            )
        return members

    @cached_property
    def _models(self) -> dict[str, dict[str, object]]:
        return keys_by_model(self.settings, self.custom)

    def study(self, member: Member) -> tuple[Dataset, Settings, CustomCode | None]:
        """What a session of its own would be given."""
        typed = self.settings.model_dump(exclude_unset=True, exclude={"sweep"})
        typed["data"] = typed.get("data", {}) | self.source.data_keys(member.target, member.level)
        settings = validate(typed | {"model": self._models[member.model]})
        dataset, settings = decide(self.source.dataset(member.target, member.level), settings)
        return dataset, settings, self.custom if member.model == CUSTOM else None

    def require_one(self, members: Sequence[Member]) -> None:
        """A mistake that holds for every combination is told before anything is stored."""
        errors = []
        for member in members:
            if (error := member.error or _checked(self, member).member.error) is None:
                return
            errors.append(error)
        raise InputError(f"No session of the sweep can run. {members[0].session}: {errors[0]}")

    def check(self, members: Sequence[Member], cores: Executor) -> Iterator[Facts]:
        with closing(self._fitting(cores).map(_checked, self, members)) as checked:
            yield from checked

    def begin(self, root: Folder, members: Sequence[Member], cores: Executor) -> Iterator[Member]:
        """Each member with its size or its error, as they come. One that is stored must be the same."""
        with closing(self._fitting(cores).map(_begin, (self, root), members)) as begun:
            yield from begun

    def _fitting(self, cores: Executor) -> Executor:
        return cores.for_tasks(_COPIES * self.whole.X.nbytes)


def _checked(combinations: Combinations, member: Member) -> Facts:
    """The user's own model is not run here."""
    try:
        with one_thread():
            dataset, settings, custom = combinations.study(member)
            experiments = Experiments(dataset, settings, custom)
            plan = make_plan(dataset, settings, selects=bool(custom) or experiments.model.selects)
            warnings = design_warnings(experiments)
    except InputError as error:
        return Facts(member._replace(error=str(error)))
    design = design_sentence(dataset, settings)
    return Facts(_sized(member, experiments, plan), dataset.outcome.task, dataset.headline, design, warnings)


def _sized(member: Member, experiments: Experiments, plan: Plan) -> Member:
    """Unlike a lone session's, its matrix may be a worker's own: its rows, and those transformed."""
    memory = experiments.memory(1) - experiments.memory(0) + 2 * experiments.dataset.X.nbytes
    return member._replace(items=size(plan), memory=memory)


def _begin(shared: tuple[Combinations, Folder], member: Member) -> Member:
    (combinations, root), wanted = shared, None
    try:
        with one_thread():
            dataset, settings, custom = combinations.study(member)
            experiments = Experiments(dataset, settings, custom)
            wanted = replace(describe(experiments, dataset.fingerprint), in_sweep=True)
        member = _sized(member, experiments, wanted.plan)
    except InputError as error:
        member = member._replace(error=str(error))
    if has_snapshot(folder := root / member.session):
        stored = read_manifest(folder).fingerprint
        if not wanted or stored != wanted.fingerprint:
            changed = [key for key in stored if wanted and stored[key] != wanted.fingerprint[key]]
            cause = member.error or f"The data differ in their {' and '.join(changed)}."
            raise InputError(f"{folder} holds another session. {cause} Choose another --out.")
    elif wanted:
        folder.write_json(MANIFEST, wanted.as_json())
        rows = combinations.source.rows_of(dataset, member.level)
        write_snapshot(folder, dataset, (combinations.whole, rows))
    return member
