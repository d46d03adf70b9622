"""Handing a session to a cluster. The job is `run` or `resume` itself, so all sessions run alike."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from palladio_ray.config import Settings
from palladio_ray.config.load import storable
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution.addresses import address_in_environment
from palladio_ray.execution.jobs import Cluster, UnreachableError, new_job, run_command, seal
from palladio_ray.execution.packing import Command
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.filesystem import Folder, in_store
from palladio_ray.models import custom_code
from palladio_ray.session.analyze import manifest_to_analyze
from palladio_ray.session.claim import (
    as_begun,
    changes,
    claim,
    describe,
    refuse_other_settings,
    stored_manifest,
)
from palladio_ray.session.cluster.follow import follow
from palladio_ray.session.cluster.job import Submission, session_command
from palladio_ray.session.commands import opened
from palladio_ray.session.driver import Driver, driving, unseen
from palladio_ray.session.inputs import copy_inputs, load_announced
from palladio_ray.session.restore import resumed_settings
from palladio_ray.session.steps import begun
from palladio_ray.session.view import Session
from palladio_ray.store.attempts import latest
from palladio_ray.store.heartbeat import BusyError
from palladio_ray.store.manifest import read_manifest

if TYPE_CHECKING:
    from palladio_ray.session.sweep.view import Sweep

logger = logging.getLogger(__name__)


def submit(
    cluster: Cluster, folder: Folder, settings: Settings, request: Submission
) -> "Session | Sweep | None":
    """Begin or continue a session on a cluster. Without `wait`, None as soon as the job has taken over."""
    if folder.in_memory:
        raise unseen(folder, "nodes")
    settings = as_begun(folder, settings)
    reads = all(in_store(url, folder) for url in settings.data.paths.values() or [""])
    custom, stored = custom_code(settings), stored_manifest(folder, sweep=settings.sweep.is_set)
    command = session_command(folder, request, settings, custom, reads=reads)
    if stored:
        refuse_other_settings(folder, stored, storable(settings))
    if reads:
        asked = changes(stored, settings) if stored else None
        return _hand_over(cluster, command, settings, request.wait, partial(driving, folder, asked=asked))
    if settings.sweep.is_set:
        from palladio_ray.session.sweep.members import Combinations
        from palladio_ray.session.sweep.steps import Start, source_of_files

        combinations = Combinations(source_of_files(settings), settings, custom)
        start = Start(folder, combinations, request.options, request.config)
        return _hand_over(cluster, command, settings, request.wait, start.staged, start.check)
    dataset, settings = load_announced(folder, settings)
    wanted = describe(Experiments(dataset, settings, custom), dataset.fingerprint)
    copy = partial(copy_inputs, folder, settings, request.config)
    hold = partial(begun, folder, dataset, wanted, request.options, copy)
    check_data = partial(claim, folder, wanted, mix_code=request.options.mix_code)
    return _hand_over(cluster, command, settings, request.wait, hold, check_data)


def resubmit(
    address: str | None, folder: Folder, given: dict[str, Any], request: Submission
) -> "Session | Sweep | None":
    """Continue a session from its stored data, on the cluster that is named or else on its last."""
    stored = read_manifest(folder, or_sweep=True)
    settings, custom = resumed_settings(folder, stored, given, mix_code=request.options.mix_code)
    cluster = Cluster(address) if address else _last_cluster(folder)
    command = session_command(folder, request, settings, custom, reads=False)
    hold = partial(driving, folder, asked=changes(stored, settings))
    return _hand_over(cluster, command, settings, request.wait, hold)


def submit_analysis(address: str, folder: Folder, *, report: bool, **analysis: float) -> "Session | Sweep":
    manifest_to_analyze(folder, analysis)
    options = [f"--{key}={value}" for key, value in analysis.items()] + ["--no-report"] * (not report)
    run_command(address, Command(folder, "analyze", folder.url, *options))
    return opened(folder)


def _last_cluster(folder: Folder) -> Cluster:
    remedy = "Name a cluster with --address, or continue on this machine with --workers N."
    last, address = latest(folder), address_in_environment()
    if not address and last and last.seal != seal(address := str(last.address)):
        raise InputError(
            f"{folder} was submitted to {address} with another token than the one here, which is not sent "
            f"to an address that a store gives. {remedy}"
        )
    try:
        return Cluster(address)
    except UnreachableError as error:
        raise PalladioError(f"{error} {remedy}") from None


def _hand_over(
    cluster: Cluster,
    command: Command,
    settings: Settings,
    wait: bool,
    hold: Callable[..., AbstractContextManager[Driver]],
    check_data: Callable[[], object] = lambda: None,
) -> "Session | Sweep | None":
    """`hold` takes a pending attempt and makes the folder ready; the job then takes that attempt over."""
    folder, job = command.out, new_job()
    try:
        with hold(state="pending", job=job, address=str(cluster), seal=seal(str(cluster))) as driver:
            attempt = driver.attempt
    except BusyError as busy:
        # The same session, submitted twice or again after a disconnection, is followed.
        follow(folder, busy.attempt, None, wait=False)  # until it has its manifest
        check_data()
        refuse_other_settings(folder, stored := read_manifest(folder, or_sweep=True), storable(settings))
        if not stored.has_settings(storable(settings)):
            raise
        logger.info(f"This session is already being run, by {busy.attempt.holder}.")
        follow(folder, busy.attempt, None, wait=wait)
    else:
        try:
            cluster.start(job, command)
        except BaseException as error:
            with suppress(PalladioError):
                attempt.failed(error).write(folder.hasty)
            raise
        logger.info(f"Submitted to {cluster} as the job {job}. It goes on if you disconnect.")
        follow(folder, attempt, cluster, wait=wait)
    return opened(folder) if wait else None
