"""run and analyze."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json
from palladio_ray.cli.startup import start_quickly
from palladio_ray.errors import IncompleteError, InputError
from palladio_ray.execution import JOB_VARIABLE, is_retried

if TYPE_CHECKING:
    from palladio_ray.session import Session, Sweep


def run(
    config: o.Config = None,
    data: o.Data = None,
    labels: o.Labels = None,
    assignments: o.Assignments = None,
    out: Annotated[
        str | None,
        Option(
            metavar="SESSION",
            help="The session's folder or URL. Default: NAME-session, after CONFIG or the data.",
        ),
    ] = None,
    workers: o.Workers = None,
    ray: o.RayAddress = None,
    no_report: o.NoReport = False,
    mix_code: o.MixCode = False,
    as_json: o.Json = False,
) -> None:
    """Run a session and analyse it.

    The same command again does only what is missing, and raising a count extends the session.
    With [sweep] settings, it runs a session for each outcome, subset and model.

    \b
    Example:
      palladio-ray run --data expression.csv --labels labels.csv --out results
    """
    from palladio_ray.config import load_settings

    check_workers(workers, ray)
    settings = load_settings(config, data=data, labels=labels, assignments=assignments or ())
    start_quickly(settings)

    from palladio_ray.filesystem import Folder
    from palladio_ray.session.commands import run_files
    from palladio_ray.session.inputs import default_out
    from palladio_ray.session.steps import RunOptions

    options = RunOptions(workers=workers, ray=ray, report=not no_report, mix_code=mix_code)
    show(run_files(Folder(out or default_out(settings, config)), settings, config, options), as_json)


def check_workers(workers: int | None, ray: str | None, address: str | None = None) -> None:
    if address and (workers or ray):
        raise InputError("--address runs the command on a cluster, and --workers or --ray here. Give one.")
    if workers and ray not in (None, "local"):
        note("Note: --workers counts local processes, and has no effect on a running Ray.")


def analyze(
    session: o.SessionUrl,
    threshold: Annotated[
        float | None,
        Option(metavar="F", help="The selection frequency that puts a feature in the signature."),
    ] = None,
    fdr: Annotated[
        float | None, Option(metavar="F", help="The highest q-value at which a feature counts as confirmed.")
    ] = None,
    address: o.JobsAddress = None,
    no_report: o.NoReport = False,
    as_json: o.Json = False,
) -> None:
    """Rebuild a stored session's tables, figures and report.

    A half-finished one is marked as partial, and gets no verdict. With --address, a cluster does the work.

    \b
    Example:
      palladio-ray analyze results --threshold 0.9
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.session import commands

    start_quickly()
    given = {key: value for key, value in (("threshold", threshold), ("fdr", fdr)) if value is not None}
    if address is None:
        workers = 1 if JOB_VARIABLE in os.environ else None  # a cluster's head has no cores to spare
        show(commands.analyze(Folder(session), given, report=not no_report, workers=workers), as_json)
    else:
        from palladio_ray.session.cluster.submit import submit_analysis

        show(submit_analysis(address, Folder(session), report=not no_report, **given), as_json)


def show(done: "Session | Sweep", as_json: bool) -> None:
    if as_json:
        say_json(done.summary)
    else:
        say(f"\n{done!r}")
        for name in filter(done.folder.exists, ("analysis/report.html", "report.html")):
            say(f"Report:  {done.folder}/{name}")
    failed = done.summary.get("n_failed")
    if failed and (failed == done.summary.get("n_sessions") or not is_retried()):
        raise IncompleteError(f"{failed:,} session(s) of the sweep could not run. The others are done.")
