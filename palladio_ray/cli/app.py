"""The palladio-ray command. Commands import what they need when they run, so that help is instant."""

import gc
import logging
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from palladio_ray import __version__
from palladio_ray.cli import check, compare, evaluate, manage, partition, predict, query, run, submit
from palladio_ray.cli.output import note, say
from palladio_ray.errors import PalladioError


class _Group(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise PalladioError(
                "Interrupted. What was done is kept: the same command continues it."
            ) from None
        except SystemExit as error:  # no command ends that way
            raise PalladioError(
                f"The model's code, or a library, called sys.exit({error.code!r}) before the work was done."
            ) from None


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    run.run,
    submit.submit,
    check.check,
    check.init,
    manage.status,
    manage.logs,
    manage.cancel,
    submit.resume,
    manage.list_sessions,
    run.analyze,
    query.query,
    predict.predict,
    compare.compare,
    partition.partition,
    evaluate.evaluate,
):
    app.command(command.__name__.removesuffix("_sessions"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"palladio-ray {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Is there a signal in a few samples with many features, and which features carry it?

    \b
    Example:
      palladio-ray run --data expression.csv --labels labels.csv --out results
    """


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and little garbage
    logger = logging.getLogger("palladio_ray")
    logger.handlers, logger.level, logger.propagate = [_Notes()], logging.INFO, False
    try:
        app(prog_name="palladio-ray")
    except PalladioError as error:
        from palladio_ray.filesystem import without_secrets

        note(without_secrets(f"Error: {error}"))
        sys.exit(error.exit_status)
    finally:
        gc.freeze()  # spares the collections at exit
