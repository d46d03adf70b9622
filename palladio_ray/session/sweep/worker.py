"""What a worker does for one session of a sweep: a visit, or one task that the driver has cut."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from palladio_ray.analysis.sequential import Tally, enough_matches, observed_score
from palladio_ray.analysis.sweep import Row, row_of
from palladio_ray.arrays import Floats
from palladio_ray.config import Settings, validate
from palladio_ray.config.load import storable
from palladio_ray.config.model import CUSTOM
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution.local import LocalCores
from palladio_ray.execution.tasks import Task, one_thread
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.relabelled import null_splits
from palladio_ray.experiments.plan import Plan, joined, size, without
from palladio_ray.experiments.results import Result, sets_of
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode
from palladio_ray.session.analyze import analyzed
from palladio_ray.session.claim import MIXED, changes, describe
from palladio_ray.session.driver import unseen
from palladio_ray.session.restore import with_code_of
from palladio_ray.store.manifest import MANIFEST, Manifest, overlaid, read_manifest, sectioned
from palladio_ray.store.parts import Part, held, list_parts, sweep_parts
from palladio_ray.store.results import DamagedPartError, read_results, write_part
from palladio_ray.store.snapshot import Snapshot
from palladio_ray.store.summary import ANALYSIS, SUMMARY, read_summary

RELABELLED = "relabelled"


@dataclass
class Shared:
    """What every task of a sweep has. The matrix reaches a node once, whichever sessions it works on."""

    root: Folder
    manifest: Manifest
    settings: Settings
    custom: CustomCode | None
    matrix: Floats
    last: "_Session | None" = None  # the one that this process worked on last

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"last": None}


class Visit(NamedTuple):
    """See what the store holds, work on for some `seconds`, and analyse the session if that completes it."""

    session: str
    limit: int  # of relabellings
    seconds: float
    final: bool = False  # whether the limit can no longer rise
    report: bool = False
    alone: bool = True  # else tasks of the session are out, and it only brings the tally


class Compute(NamedTuple):
    """With a `tally`, the task's numbers are relabellings, which follow those that it has judged."""

    session: str
    task: Task
    tally: Tally | None = None


Step = Visit | Compute


@dataclass
class Reply:
    step: Step
    missing: Plan = field(default_factory=dict)  # without the relabellings
    tally: Tally | None = None  # None until the regular experiments are done
    timings: dict[str, tuple[int, float]] = field(default_factory=dict)  # by kind: items, and seconds
    row: Row | None = None  # once it is analysed, or has failed


class _Failed(Exception):
    """An experiment cannot be run. That ends its session, where a fault of the store ends the sweep."""


def take_step(shared: Shared, step: Step) -> Reply:
    if shared.last is None or shared.last.name != step.session:
        shared.last = None  # its matrix is freed before the next is made
        shared.last = _Session(shared, step.session)
    session = shared.last
    session.timings = defaultdict(lambda: (0, 0.0))
    try:
        with one_thread():
            reply = session.visit(step) if isinstance(step, Visit) else session.compute(step)
    except _Failed as failure:
        return Reply(step, row={"error": str(failure)})
    return replace(reply, timings=dict(session.timings))


def analyze_again(
    shared: tuple[Folder, Floats, Mapping[str, float]], wanted: tuple[str, bool]
) -> tuple[str, Row]:
    (root, matrix, analysis), (name, report) = shared, wanted
    folder = root / name
    summary = analyzed(
        folder, analysis, LocalCores(1).map if report else None, Snapshot(folder, matrix)
    ).summary
    return name, row_of(summary, read_manifest(folder).settings["significance"]["relabellings"])


class _Session:
    def __init__(self, shared: Shared, name: str) -> None:
        self.name, self._folder, self._sweep = name, shared.root / name, shared.manifest
        try:
            self._stored = stored = read_manifest(self._folder)
        except InputError:
            if not shared.root.exists(shared.manifest.file):
                raise unseen(shared.root, "workers") from None
            raise
        # Its counts, and how it is analysed, are the sweep's as they are now.
        settings = validate(overlaid(stored.settings, sectioned(changes(stored, shared.settings))))
        custom = shared.custom if settings.model.name == CUSTOM else None
        self._snapshot = Snapshot(self._folder, shared.matrix)
        self._settings = settings
        running = with_code_of(shared.settings, settings) if custom else settings
        self._experiments = Experiments(self._snapshot.dataset(), running, custom)
        self._experiments.model  # noqa: B018 (built first, so that `one_thread` reaches its libraries)
        self._study = self._snapshot.outline
        self._metric = next(iter(self._study.outcome.metrics.values()))
        self._enough, self._splits = enough_matches(settings.significance), null_splits(settings)
        self._written: dict[Part, bytes] = {}  # in this visit, and so not read back
        self.timings: dict[str, tuple[int, float]] = {}

    def compute(self, step: Compute) -> Reply:
        kind, numbers = step.task
        if step.tally:
            return Reply(step, tally=self._relabel(step.tally, numbers.stop, math.inf))
        self._store(kind, list(self._results(kind, numbers)))
        return Reply(step)

    def visit(self, step: Visit) -> Reply:
        damaged = set()
        while True:
            try:
                return self._visit(step)
            except DamagedPartError as damage:
                if damage.part in damaged:
                    raise
                damaged.add(damage.part)
                self._folder.remove(damage.part.name)
            finally:
                self._written = {}

    def _visit(self, step: Visit) -> Reply:
        deadline = time.perf_counter() + step.seconds
        wanted = describe(self._experiments, self._stored.fingerprint)
        parts = list_parts(self._folder, self._stored.key)
        missing = without({kind: own for kind, own in wanted.plan.items() if kind != RELABELLED}, held(parts))
        if step.alone:
            missing["regular"] = self._work("regular", missing["regular"], deadline)
        tally = None if missing["regular"] else self._tally([*parts, *self._written])
        if not (tally and step.alone):
            return Reply(step, missing, tally)
        tally = self._relabel(tally, step.limit, deadline)
        missing = {kind: self._work(kind, ranges, deadline) for kind, ranges in missing.items()}
        end = tally.end(self._enough)
        if size(missing) or not (end <= step.limit or (step.final and tally.judged >= step.limit)):
            return Reply(step, missing, tally)
        count, matches = (int(end), self._enough) if end <= step.limit else (step.limit, 0)
        return Reply(step, missing, tally, row=self._finish(wanted, count, matches, report=step.report))

    def _work(self, kind: str, ranges: list[range], deadline: float) -> list[range]:
        """Run items until the deadline, and at least one in a visit. Returns those that are left."""
        results: list[Result] = []
        for number in chain(*ranges):
            if self._is_late(deadline):
                break
            results += self._results(kind, [number])
        return without({kind: ranges}, {kind: self._store(kind, results)})[kind]

    def _relabel(self, tally: Tally, limit: int, deadline: float) -> Tally:
        results: list[Result] = []
        while tally.judged < limit and len(tally.matches) < self._enough and not self._is_late(deadline):
            first = tally.judged * self._settings.significance.splits
            results += self._results(RELABELLED, range(first, first + self._splits))
            sets = sets_of(results[-self._splits :], self._study.outcome)
            tally = tally.after(self._metric.compute(sets)[None], self._metric)
        self._store(RELABELLED, results)
        return tally

    def _is_late(self, deadline: float) -> bool:
        return bool(self.timings) and time.perf_counter() > deadline

    def _results(self, kind: str, numbers: Iterable[int]) -> Iterator[Result]:
        for number in numbers:
            start = time.perf_counter()
            try:
                result = self._experiments.run(kind, number)
            except PalladioError as error:
                raise _Failed(str(error)) from error
            count, seconds = self.timings[kind]
            self.timings[kind] = count + 1, seconds + time.perf_counter() - start
            yield result

    def _store(self, kind: str, results: list[Result]) -> list[range]:
        """A part for each run of consecutive numbers. Returns those runs."""
        runs, first = joined(range(own.number, own.number + 1) for own in results), 0
        for numbers in runs:
            part, content = write_part(
                self._folder, self._stored.key, kind, results[first : first + len(numbers)]
            )
            self._written[part], first = content, first + len(numbers)
        return runs

    def _tally(self, parts: list[Part]) -> Tally:
        """Of the relabellings that the store holds, up to the first gap."""
        parts = sorted(parts, key=lambda part: (part.numbers.start, -part.numbers.stop))
        regular = read_results(self._folder, parts, "regular", self._study, self._written)
        tally = Tally(observed_score(regular, self._metric))
        numbers, scores = [np.empty(0, np.int64)], [np.empty(0)]
        for stored in read_results(self._folder, parts, RELABELLED, self._study, self._written):
            numbers.append(stored.numbers)
            scores.append(self._metric.compute(stored.sets))
        relabelling, split = np.divmod(np.concatenate(numbers), self._settings.significance.splits)
        unbroken = np.count_nonzero(relabelling * self._splits + split == np.arange(len(split)))
        whole = np.concatenate(scores)[: unbroken - unbroken % self._splits]
        return tally.after(whole.reshape(-1, self._splits), self._metric)

    def _finish(self, wanted: Manifest, relabellings: int, matches: int, *, report: bool) -> Row:
        """Make it a session of just so many relabellings, and analyse it unless that is done."""
        settings = overlaid(storable(self._settings), {"significance": {"relabellings": relabellings}})
        numbers = KINDS[RELABELLED].numbers(self._study, validate(settings))
        folder, sweep = self._folder, self._sweep
        stored = read_manifest(folder)
        manifest = replace(
            stored,
            settings=settings,
            items=wanted.items | {RELABELLED: [[own.start, own.stop] for own in numbers]},
            warnings=wanted.warnings + [MIXED] * sweep.mixed,
            code=wanted.code,
            results_version=sweep.results_version,
            mixed=sweep.mixed,
            matches=matches,
            in_sweep=True,
        )
        summary = read_summary(folder)
        if manifest != stored:
            if summary:
                folder.remove(SUMMARY)
            folder.write_json(MANIFEST, replace(manifest, versions=sweep.versions).as_json())
        stale = manifest != stored or not summary or summary["partial"]
        if not summary or stale or (report and not folder.exists(f"{ANALYSIS}/report.html")):
            sweep_parts(folder, manifest.key)
            spread = LocalCores(1).map if report else None
            summary = analyzed(folder, {}, spread, self._snapshot, self._written).summary
        return row_of(summary, relabellings)
