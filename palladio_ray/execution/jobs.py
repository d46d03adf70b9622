"""A palladio-ray command as a job on a Ray cluster, through the Jobs API."""

import hmac
import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.execution import JOB_VARIABLE, needing_ray, shipped
from palladio_ray.execution.addresses import ADDRESS_VARIABLES, jobs_address, token_refused
from palladio_ray.execution.packing import Command
from palladio_ray.execution.shipping import runtime_env
from palladio_ray.filesystem import public, without_secrets

with needing_ray():
    from ray.exceptions import AuthenticationError
    from ray.job_submission import JobStatus, JobSubmissionClient

logger = logging.getLogger(__name__)
POLL_SECONDS = 0.5
_OUTAGE_SECONDS = 30  # for which a job that is followed may be out of reach


class UnreachableError(PalladioError):
    """The cluster does not answer. Its jobs may be running all the same."""


class _Client(JobSubmissionClient):
    def _do_request(self, method: str, endpoint: str, **options: Any) -> Any:
        # Ray's client would wait for ever. Starting a job may have to wait for the head's agent.
        seconds = 10 if endpoint == "/api/version" else 120
        return super()._do_request(method, endpoint, timeout=(4, seconds), **options)


@dataclass(frozen=True)
class Report:
    """What a job has said so far, and how it ended."""

    ended: bool
    notes: list[str]
    result: str  # its standard output
    error: PalladioError | None
    told: bool  # whether the error is in the command's own words


class Cluster:
    """A cluster that answers and accepts the token. Without an address, Ray's variables give it."""

    def __init__(self, address: str | None) -> None:
        self.address = jobs_address(address)
        logging.getLogger("ray").setLevel(logging.ERROR)
        logging.getLogger("ray").handlers.clear()
        # Ray would let them override the address that was asked for.
        hidden = {name: os.environ.pop(name) for name in ADDRESS_VARIABLES if name in os.environ}
        try:
            with self._explained():
                self._client = _Client(self.address)
                with suppress(RuntimeError):  # there is no such job, but the token is looked at first
                    self._client.get_job_info(new_job())
        finally:
            os.environ.update(hidden)

    def __str__(self) -> str:
        return public(self.address)

    def start(self, job: str, command: Command) -> None:
        line = command.line()
        with runtime_env(command.files) as environment, self._explained():
            environment["env_vars"][JOB_VARIABLE] = job
            entrypoint = f'"${{{shipped.PYTHON}:-python}}" -m {shipped.NAME} {line}'
            self._client.submit_job(entrypoint=entrypoint, submission_id=job, runtime_env=environment)

    def output(self, job: str) -> str:
        with self._explained():
            return without_secrets(self._client.get_job_logs(job))

    def stop(self, job: str) -> None:
        with self._explained():
            self._client.stop_job(job)

    def report(self, job: str) -> Report:
        with self._explained():
            details = self._client.get_job_info(job)
        said, _, result = self.output(job).rpartition(shipped.NOTES)[2].partition(shipped.RESULT)
        notes, *told = re.split("^Error: ", said, maxsplit=1, flags=re.MULTILINE)
        error = None
        if details.status == JobStatus.STOPPED:
            error = PalladioError(f"The job {job} was stopped.")
        elif details.status == JobStatus.FAILED:
            cause = told[0] if told else f"the job {job} failed. {without_secrets(details.message or '')}"
            kind = (
                InputError if told and details.driver_exit_code == InputError.exit_status else PalladioError
            )
            error = kind(f"On the cluster: {cause.strip()}")
        whole = [] if notes.startswith("Running entrypoint") else notes.split("\n")[:-1]
        return Report(details.status.is_terminal(), whole, result, error, bool(told))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except AuthenticationError:
            raise token_refused(str(self)) from None
        except (OSError, ValueError, KeyError):
            raise UnreachableError(
                f"No Ray Jobs API answers at {self}. Check that the cluster is up, that any port-forward is "
                "running, and that this is the dashboard's port, usually 8265."
            ) from None
        except RuntimeError as error:
            cause = without_secrets(str(error).strip().splitlines()[-1])
            raise UnreachableError(f"Ray's Jobs API at {self} refused a request: {cause}") from None


def new_job() -> str:
    return f"palladio-ray-{os.urandom(6).hex()}"


def seal(address: str) -> str:
    """Shows that whoever stored an address had this token, so that it is never sent to a stranger's."""
    try:
        from ray._private.authentication.http_token_authentication import get_auth_headers_if_auth_enabled

        token = "".join(get_auth_headers_if_auth_enabled({}).values())
    except (ImportError, TypeError):  # Ray has changed it. No seal matches then, and `resume` needs --address
        token = os.urandom(16).hex()
    except AuthenticationError:
        token = ""
    return hmac.new(token.encode(), address.encode(), "sha256").hexdigest()[:16]


def run_command(address: str | None, command: Command) -> str:
    """Run a command as a job and relay its notes. Returns its standard output, or raises its error."""
    cluster, job = Cluster(address), new_job()
    cluster.start(job, command)
    logger.info(f"Submitted to {cluster} as the job {job}.")
    told, answered = 0, time.monotonic()
    try:
        while True:
            time.sleep(POLL_SECONDS)
            try:
                report = cluster.report(job)
            except UnreachableError:
                if time.monotonic() - answered > _OUTAGE_SECONDS:
                    raise
                continue
            for note in report.notes[told:]:
                logger.info(note)
            told, answered = len(report.notes), time.monotonic()
            if report.error:
                raise report.error
            if report.ended:
                return report.result
    except KeyboardInterrupt:
        raise PalladioError(f"Interrupted. The job goes on; `ray job stop {job}` ends it.") from None
