"""submit and resume."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from palladio_ray.cli import options as o
from palladio_ray.cli.manage import status
from palladio_ray.cli.run import check_workers, show
from palladio_ray.cli.startup import start_quickly
from palladio_ray.errors import InputError

if TYPE_CHECKING:
    from palladio_ray.session import Session, Sweep

NoWait = Annotated[bool, Option("--no-wait", help="Return once the job has started, and print its status.")]


def submit(
    out: Annotated[str, Option(metavar="SESSION", help="The session's URL, which every node must reach.")],
    config: o.Config = None,
    data: o.Data = None,
    labels: o.Labels = None,
    assignments: o.Assignments = None,
    address: o.JobsAddress = None,
    no_wait: NoWait = False,
    no_report: o.NoReport = False,
    mix_code: o.MixCode = False,
    as_json: o.Json = False,
) -> None:
    """Run a session as a job on a Ray cluster.

    The job goes on if you disconnect, and the same command again follows it or does what is missing.

    \b
    Example:
      palladio-ray submit study.toml --address http://localhost:8265 --out s3://bucket/study
    """
    from palladio_ray.config import load_settings

    settings = load_settings(config, data=data, labels=labels, assignments=assignments or ())

    from palladio_ray.execution.jobs import Cluster
    from palladio_ray.filesystem import Folder

    cluster, folder = Cluster(address), Folder(out)

    from palladio_ray.session.cluster.job import Submission
    from palladio_ray.session.cluster.submit import submit
    from palladio_ray.session.steps import RunOptions

    options = RunOptions(report=not no_report, mix_code=mix_code)
    request = Submission(config, assignments or (), options, wait=not no_wait)
    _show(submit(cluster, folder, settings, request), out, as_json)


def resume(
    session: o.SessionUrl,
    config: o.ConfigAgain = None,
    assignments: o.Assignments = None,
    address: o.JobsAddress = None,
    workers: o.Workers = None,
    ray: o.RayAddress = None,
    no_wait: NoWait = False,
    no_report: o.NoReport = False,
    mix_code: o.MixCode = False,
    as_json: o.Json = False,
) -> None:
    """Continue or extend a session, from the data stored in it.

    A submitted session goes back to its cluster, or to --address. With --workers or --ray it runs here.

    \b
    Example:
      palladio-ray resume results --set significance.relabellings=999
    """
    from palladio_ray.config.load import given_values
    from palladio_ray.filesystem import Folder
    from palladio_ray.session import commands, steps
    from palladio_ray.store.attempts import latest

    check_workers(workers, ray, address)
    folder, given = Folder(session), given_values(config, assignments=assignments or ())
    options = steps.RunOptions(workers=workers, ray=ray, report=not no_report, mix_code=mix_code)
    last = latest(folder)
    if address or (last and last.job and not (workers or ray)):
        from palladio_ray.session.cluster.job import Submission
        from palladio_ray.session.cluster.submit import resubmit

        request = Submission(config, assignments or (), options, wait=not no_wait)
        _show(resubmit(address, folder, given, request), session, as_json)
    elif no_wait:
        raise InputError("--no-wait is for a session on a cluster. Add --address, or leave it out.")
    else:
        if "model" not in given:
            start_quickly()
        show(commands.resume(folder, given, options), as_json)


def _show(session: "Session | Sweep | None", url: str, as_json: bool) -> None:
    if session is None:
        status(url, as_json)
    else:
        show(session, as_json)
