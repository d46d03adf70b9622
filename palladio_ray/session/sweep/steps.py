"""The steps of a sweep: store the matrix, begin a session for each combination, run them, correct."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.analysis.sweep import Row, recurring_table, sweep_summary, sweep_table
from palladio_ray.config import Settings, validate
from palladio_ray.data.frames import tables_of
from palladio_ray.data.joined import read_tables
from palladio_ray.data.sweep import Source, read_source
from palladio_ray.dataset import Dataset
from palladio_ray.execution import Executor
from palladio_ray.execution.addresses import check_task_address
from palladio_ray.execution.local import LocalCores
from palladio_ray.execution.progress import progress
from palladio_ray.filesystem import Folder
from palladio_ray.models import CustomCode, custom_code
from palladio_ray.report.sweep import sweep_page
from palladio_ray.session.analyze import manifest_to_analyze
from palladio_ray.session.claim import claim, describe_inputs, record_versions, stored_manifest
from palladio_ray.session.driver import Driver, driving_if_submitted, unseen
from palladio_ray.session.inputs import copy_inputs
from palladio_ray.session.restore import resumed_settings
from palladio_ray.session.steps import RunOptions, begun
from palladio_ray.session.sweep.members import Combinations
from palladio_ray.session.sweep.schedule import SweepSchedule
from palladio_ray.session.sweep.view import Sweep, open_sweep
from palladio_ray.session.sweep.worker import Shared, Visit, analyze_again, take_step
from palladio_ray.store import sweep as store
from palladio_ray.store.heartbeat import INTERVAL
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.snapshot import Snapshot
from palladio_ray.store.sweep import Member
from palladio_ray.wording import count

logger = logging.getLogger(__name__)


def source_of_files(settings: Settings) -> Source:
    return read_source(read_tables(settings.data), settings.data, settings)


def source_of_arrays(X: Any, y: Any, groups: Any, strata: Any, settings: Settings) -> Source:
    tables, data, given = tables_of(X, y, groups, strata, settings.data)
    if settings.sweep.targets:  # even if `y` has one column, or just a time and an event
        data = data.model_copy(update=settings.data.model_dump(include={"target", "time", "event"}))
    return read_source(tables, data, settings, given)


class Start:
    """A sweep that has been read and checked against its folder, and of which nothing is stored yet."""

    def __init__(
        self,
        root: Folder,
        combinations: Combinations,
        options: RunOptions,
        config: str | None = None,
    ) -> None:
        self._root, self._combinations, self._options, self._config = root, combinations, options, config
        self.whole, self.settings = combinations.whole, combinations.settings
        self._wanted = describe_inputs(self.whole.fingerprint, self.settings, combinations.custom)
        members = self.check()
        logger.info(headline(self.whole, members))
        for note in self.whole.notes:
            logger.info(f"Note: {note}")
        combinations.require_one(members)

    def check(self) -> list[Member]:
        claim(self._root, self._wanted, mix_code=self._options.mix_code)
        return self._combinations.members(store.read_members(self._root))

    def holding(self, held: Driver | None = None, **attempt: Any) -> AbstractContextManager[Driver]:
        pooled = self._combinations.source.cells.names
        copy = partial(copy_inputs, self._root, self.settings, self._config, pooled=bool(pooled))
        return begun(self._root, self.whole, self._wanted, self._options, copy, held, **attempt)

    def begin_sessions(self, driver: Driver, cores: Executor) -> list[Member]:
        """Those that are stored already go first, so that a refusal adds none."""
        root, members, done = self._root, self.check(), {}
        stored = {member.session for member in store.read_members(root) if member.error is None}
        for some in (
            [m for m in members if m.session in stored],
            [m for m in members if m.session not in stored],
        ):
            for member in self._combinations.begin(root, some, cores) if some else ():
                driver.check()
                done[member.session] = member
        root.remove(store.SUMMARY)
        store.write_members(root, members := [done[member.session] for member in members])
        return members

    @contextmanager
    def staged(self, **attempt: Any) -> Iterator[Driver]:
        """Hold the root, with all in it that a job needs to `resume` it."""
        with self.holding(**attempt) as driver:
            self.begin_sessions(driver, LocalCores())
            yield driver


def headline(whole: Dataset, members: Sequence[Member]) -> str:
    sides = zip(
        zip(*(own.identity for own in members), strict=True), ("outcome", "subset", "model"), strict=True
    )
    varied = " x ".join(count(len(set(side)), noun) for side, noun in sides if side[0] is not None)
    shape = f"{len(whole.samples):,} samples x {len(whole.features.names):,} features"
    return f"{shape}; a sweep of {count(len(members), 'session')}: {varied}"


def run_files(root: Folder, settings: Settings, config: str | None, options: RunOptions) -> Sweep:
    """Run the sweep of the files that the settings name."""
    read = partial(source_of_files, settings)
    return run_sweep(root, read, settings, custom_code(settings), replace(options, apart=True), config)


def run_sweep(
    root: Folder,
    read: Callable[[], Source],
    settings: Settings,
    custom: CustomCode | None,
    options: RunOptions,
    config: str | None = None,
) -> Sweep:
    """Begin the sweep, or continue it if the folder holds it already."""
    if root.in_memory and options.ray:
        raise unseen(root, "workers")
    with driving_if_submitted(root) as held:
        # A folder or address that cannot be used is told before the data is read.
        stored_manifest(root, sweep=True)
        check_task_address(options.ray or "local")
        start = Start(root, Combinations(read(), settings, custom), options, config)
        with start.holding(held) as driver, options.cores(root) as cores:
            members, whole = start.begin_sessions(driver, cores), start.whole
            del start  # its tables are as large as the matrix
            return _run(root, whole, members, settings, custom, driver, cores, options)


def resume(root: Folder, given: dict[str, Any], options: RunOptions) -> Sweep:
    """Continue a sweep from its stored data. `given` holds the settings that the caller typed."""
    with driving_if_submitted(root) as held:
        manifest = read_manifest(root, or_sweep=True)
        settings, custom = resumed_settings(root, manifest, given, mix_code=options.mix_code)
        whole = Snapshot(root).dataset(manifest.fingerprint)
        wanted = describe_inputs(whole.fingerprint, settings, custom)
        with (
            begun(root, whole, wanted, options, lambda: None, held) as driver,
            replace(options, apart=True).cores(root) as cores,
        ):
            root.remove(store.SUMMARY)
            return _run(root, whole, store.read_members(root), settings, custom, driver, cores, options)


def _run(
    root: Folder,
    whole: Dataset,
    members: list[Member],
    settings: Settings,
    custom: CustomCode | None,
    driver: Driver,
    cores: Executor,
    options: RunOptions,
) -> Sweep:
    record_versions(root, read_manifest(root, or_sweep=True), first=False)
    tried = [member for member in members if member.error is None]
    shared = Shared(root, read_manifest(root, or_sweep=True), settings, custom, whole.X)
    cores = cores.for_tasks(max(member.memory for member in tried))
    driver.log(
        f"Running {count(len(tried), 'session')} on {'Ray' if cores.remote else f'{cores.cores} cores'}."
    )
    schedule = SweepSchedule(tried, settings, cores, report=options.report)
    # One experiment here first, so that kernels are compiled or loaded once and not by every worker.
    first = islice(schedule, not cores.remote and custom is None)
    here = (take_step(shared, step._replace(seconds=0)) for step in first if isinstance(step, Visit))
    refused, written = len(members) - len(tried), 0.0
    with (
        progress(refused, len(members), "sessions") as show,
        closing(cores.map(take_step, shared, schedule)) as elsewhere,
    ):
        for reply in chain(here, elsewhere):
            driver.check()
            schedule.record(reply)
            show(done := refused + len(schedule.rows))
            if time.monotonic() - written > INTERVAL:
                store.write_progress(root, done, len(members))
                written = time.monotonic()
    store.write_progress(root, len(members), len(members))
    return _conclude(root, whole, members, schedule.rows, settings, report=options.report)


def analyze(root: Folder, analysis: Mapping[str, float], *, report: bool, workers: int | None) -> Sweep:
    """Analyse every session again. No p-value changes, so the same ones are significant."""
    manifest, sweep = manifest_to_analyze(root, analysis), open_sweep(root.url)
    whole, failed = Snapshot(root).dataset(manifest.fingerprint), sweep.summary["failed"]
    members = store.read_members(root)
    wanted = [
        (own.session, report and own.session in sweep.summary["significant"])
        for own in members
        if own.session not in failed
    ]
    cores = LocalCores(1 if root.in_memory else workers)
    rows: dict[str, Row] = {name: {"error": error} for name, error in failed.items()}
    rows |= cores.map(analyze_again, (root, whole.X, analysis), wanted)
    return _conclude(root, whole, members, rows, validate(manifest.settings), report=report)


def _conclude(
    root: Folder,
    whole: Dataset,
    members: list[Member],
    rows: Mapping[str, Row],
    settings: Settings,
    *,
    report: bool,
) -> Sweep:
    table = sweep_table(members, rows, whole, settings.significance.level)
    recurring, summary = recurring_table(table, whole), sweep_summary(table, members, whole, settings)
    for name, own in ((store.TABLE, table), (store.RECURRING, recurring)):
        pq.write_table(own, buffer := pa.BufferOutputStream())
        root.write(name, buffer.getvalue().to_pybytes())
    if report:
        root.write(store.REPORT, sweep_page(summary, table, recurring, settings))
    else:
        root.remove(store.REPORT)
    root.write_json(store.SUMMARY, summary)
    return Sweep(root, summary)
