"""status, logs, cancel and list. They need the session's URL and nothing else: no cluster, no token."""

from typing import Annotated

from typer import Argument

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json, say_table


def status(session: o.SessionUrl, as_json: o.Json = False) -> None:
    """Show a session's state, and how much of it is done.

    \b
    Example:
      palladio-ray status s3://bucket/study
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.store.status import read_status

    found = read_status(Folder(session))
    if as_json:
        say_json(found)
        return
    done = f": {found['done']:,} of {found['total']:,} {found['unit']} done" if found["total"] else ""
    say(f"{found['state']}{done}\n{found['detail']}")


def logs(session: o.SessionUrl, address: o.JobsAddress = None, as_json: o.Json = False) -> None:
    """Show the notes of each attempt at a session, and how it ended.

    With --address, add what Ray kept of the last job's output.

    \b
    Example:
      palladio-ray logs s3://bucket/study
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.store.status import history

    attempts = history(Folder(session))
    if address and attempts and (job := attempts[-1]["job"]):
        from palladio_ray.execution.jobs import Cluster

        attempts[-1]["lines"] += ["Ray's record of the job:", *Cluster(address).output(job).splitlines()]
    if as_json:
        say_json({"attempts": attempts})
        return
    for attempt in attempts:
        say(f"Attempt {attempt['number']}, by {attempt['holder']}: {attempt['state']}")
        for line in attempt["lines"] + ([f"Error: {attempt['error']}"] if attempt["error"] else []):
            say(f"  {line}")


def cancel(session: o.SessionUrl, as_json: o.Json = False) -> None:
    """Stop a session, wherever it runs. What is done is kept, and `resume` continues it.

    \b
    Example:
      palladio-ray cancel s3://bucket/study
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.store.heartbeat import ask_to_stop
    from palladio_ray.store.status import read_status

    folder = Folder(session)
    read_status(folder)  # refuses a folder that is no session
    if not ask_to_stop(folder):
        note("Note: nothing was running.")
    status(session, as_json)


def list_sessions(
    root: Annotated[str, Argument(metavar="ROOT", help="A folder or fsspec URL with sessions below it.")],
    as_json: o.Json = False,
) -> None:
    """List the sessions under a root, with their states and results.

    \b
    Example:
      palladio-ray list s3://bucket
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.store.status import statuses

    found = statuses(Folder(root))
    if as_json:
        say_json({"sessions": [{"name": name, **status} for name, status in found.items()]})
        return
    keys = "state", "done", "total", "metric", "score", "p_value", "updated"
    say_table(["session", *keys], ([name, *map(status.get, keys)] for name, status in found.items()))
