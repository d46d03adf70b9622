"""Handing a session to a cluster. The job is `run` or `resume` itself, so all sessions run alike."""

import json
import logging
import posixpath
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from palladio_ray.config import Settings
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.config.load import storable
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution.addresses import address_in_environment
from palladio_ray.execution.jobs import Cluster, UnreachableError, command_line, new_job, run_command, seal
from palladio_ray.execution.shipping import own_modules
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.filesystem import Folder, is_local, open_file, public, scheme
from palladio_ray.models import CustomCode, custom_code
from palladio_ray.session.claim import claim, describe, refuse_other_settings, stored_manifest
from palladio_ray.session.driver import driving, unseen
from palladio_ray.session.follow import follow
from palladio_ray.session.inputs import config_text, copy_inputs, input_names, load_announced
from palladio_ray.session.restore import resumed_settings
from palladio_ray.session.steps import RunOptions, begun, manifest_to_analyze
from palladio_ray.session.view import Session, open_session
from palladio_ray.store.attempts import Attempt, latest
from palladio_ray.store.heartbeat import BusyError
from palladio_ray.store.manifest import PLACES, read_manifest

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What the user typed, which the job is given again."""

    config: str | None
    assignments: Sequence[str]
    options: RunOptions
    wait: bool = True


def submit(cluster: Cluster, folder: Folder, settings: Settings, request: Request) -> Session | None:
    """Begin or continue a session on a cluster. Without `wait`, None as soon as the job has taken over."""
    custom = custom_code(settings)
    if folder.in_memory:
        raise unseen(folder, "nodes")
    stored = stored_manifest(folder)
    if _beside(settings.data.path, folder):
        if stored:
            refuse_other_settings(folder, stored, storable(settings))
        job = _Job(cluster, folder, request, settings, custom, with_data=True)
        return job.run(driving(folder, **job.fields))
    dataset = load_announced(settings)
    wanted = describe(Experiments(dataset, settings, custom), dataset.fingerprint)
    job = _Job(cluster, folder, request, settings, custom, with_data=False)
    staged = begun(
        folder,
        dataset,
        wanted,
        request.options,
        lambda: copy_inputs(folder, settings, request.config),
        **job.fields,
    )
    return job.run(staged, lambda: claim(folder, wanted, mix_code=request.options.mix_code))


def resubmit(address: str | None, folder: Folder, given: dict[str, Any], request: Request) -> Session | None:
    """Continue a session from its stored data, on the cluster that is named or else on its last."""
    mix_code = request.options.mix_code
    settings, custom = resumed_settings(folder, read_manifest(folder), given, mix_code=mix_code)
    cluster = Cluster(address) if address else _last_cluster(folder)
    job = _Job(cluster, folder, request, settings, custom, with_data=False)
    return job.run(driving(folder, **job.fields))


def submit_analysis(address: str, folder: Folder, *, report: bool, **analysis: float) -> Session:
    manifest_to_analyze(folder, analysis)
    options = [f"--{key}={value}" for key, value in analysis.items()] + ["--no-report"] * (not report)
    run_command(address, ["analyze", folder.url, *options])
    return open_session(folder.url)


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


def _beside(url: str | None, folder: Folder) -> bool:
    """Whether a file is in the session's store, where the cluster reads it without the laptop's help."""
    return bool(url and not is_local(url) and scheme(url) == scheme(folder.url) and public(url) == url)


class _Job:
    def __init__(
        self,
        cluster: Cluster,
        folder: Folder,
        request: Request,
        settings: Settings,
        custom: CustomCode | None,
        *,
        with_data: bool,
    ) -> None:
        self._cluster, self._folder, self._request, self._settings = cluster, folder, request, settings
        self._id, self._files = new_job(), dict[str, bytes]()
        self.fields = {
            "state": "pending",
            "job": self._id,
            "address": str(cluster),
            "seal": seal(str(cluster)),
        }
        names, paths = input_names(settings, request.config), {}
        for key in FILE_KEYS if with_data else ():
            if (url := getattr(settings.data, key)) and not _beside(url, folder):
                with open_file(url) as file:
                    url = self._ship(names[url], file.read())
            if url:
                paths[f"data.{key}"] = url
        if custom:
            module = str(settings.model.estimator).replace(":", ".").partition(".")[0]
            self._files |= own_modules(custom.source or f"import {module}")
            if custom.source is not None:
                name = posixpath.basename(public(str(settings.model.file)).replace("\\", "/"))
                paths["model.file"] = self._ship(f"model/{name}", custom.source.encode())
        self._arguments = ["run", "--out", folder.url] if with_data else ["resume", folder.url]
        if request.config:
            config = self._ship(names[request.config], config_text(request.config).encode())
            self._arguments += [config] if with_data else ["--config", config]
        assignments = [text for text in request.assignments if text.partition("=")[0].strip() not in PLACES]
        assignments += [f"{key}={json.dumps(path, ensure_ascii=False)}" for key, path in paths.items()]
        self._arguments += [f"--set={assignment}" for assignment in assignments]
        self._arguments += ["--ray", "auto"] + ["--no-report"] * (not request.options.report)
        self._arguments += ["--mix-code"] * request.options.mix_code
        command_line(self._arguments)  # refuses a secret before anything is staged

    def _ship(self, name: str, content: bytes) -> str:
        name = f"job-files/{name}"  # not a name that can be imported, or mistaken for a user's package
        self._files[name] = content
        return name

    def run(
        self, holding: AbstractContextManager[object], recheck: Callable[[], object] = lambda: None
    ) -> Session | None:
        folder, wait = self._folder, self._request.wait
        try:
            with holding:
                attempt = latest(folder)
        except BusyError as busy:
            # The same session submitted twice, or again after a disconnection, is followed.
            follow(folder, busy.attempt, None, wait=False)
            recheck()
            stored, wanted = read_manifest(folder), storable(self._settings)
            refuse_other_settings(folder, stored, wanted)
            if not stored.has_settings(wanted):
                raise
            logger.info(f"This session is already being run, by {busy.attempt.holder}.")
            follow(folder, busy.attempt, None, wait=wait)
        else:
            assert attempt
            self._start(attempt)
            follow(folder, attempt, self._cluster, wait=wait)
        return open_session(folder.url) if wait else None

    def _start(self, attempt: Attempt) -> None:
        try:
            self._cluster.start(self._id, self._arguments, self._files)
        except BaseException as error:
            with suppress(PalladioError):
                attempt.failed(error).write(self._folder.hasty)
            raise
        logger.info(f"Submitted to {self._cluster} as the job {self._id}. It goes on if you disconnect.")
