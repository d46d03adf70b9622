"""evaluate."""

from typing import Annotated, Literal

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json
from palladio_ray.cli.startup import start_quickly


def evaluate(
    table: Annotated[str, Argument(metavar="TABLE", help="Actual classes and probabilities: a path or URL.")],
    actual: Annotated[str, Option(metavar="COL", help="The column of true classes.")],
    out: Annotated[str, Option(metavar="DIR", help="The folder or URL to write to.")],
    prob: Annotated[
        list[str] | None,
        Option(metavar="STATE=COL", help="A state's column. May be repeated. Default: found by name."),
    ] = None,
    positive: Annotated[str | None, Option(metavar="STATE", help="Set this state against the rest.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="For --positive (p >= T) or the threshold rule. Default: 0.5.")
    ] = None,
    sequence: Annotated[
        str | None, Option(metavar="COL", help="Rows that share this id are one case.")
    ] = None,
    sequence_rule: Annotated[
        Literal["max", "threshold"] | None,
        Option(help="Assign the most probable class (the default), or every class with p > T."),
    ] = None,
    combine: Annotated[
        Literal["max", "mean", "last"], Option(help="How a sequence's rows give a class one probability.")
    ] = "max",
    id_column: Annotated[
        str | None, Option("--id", metavar="COL", help="The column that names cases. Default: found by name.")
    ] = None,
    scores: Annotated[
        bool, Option("--scores", help="The columns are scores on any scale. The threshold defaults to 0.")
    ] = False,
    no_report: o.NoReport = False,
    as_json: o.Json = False,
) -> None:
    """ROC curves and confusion matrices of any classifier.

    \b
    Example:
      palladio-ray evaluate probabilities.csv --actual status --prob ill=p_ill --out evaluation
    """
    from palladio_ray.evaluation import Request, evaluate_table
    from palladio_ray.evaluation.result import replaceable
    from palladio_ray.filesystem import Folder
    from palladio_ray.report.evaluation import evaluation_lines

    start_quickly()
    folder = Folder(out)
    replaceable(folder)
    request = Request(
        actual, prob or (), positive, threshold, sequence, sequence_rule, combine, id_column, scores
    )
    evaluation = evaluate_table(table, request)
    for text in evaluation.summary["notes"]:
        note(f"Note: {text}")
    evaluation.save(folder, report=not no_report)
    if as_json:
        say_json(evaluation.summary)
    else:
        say("\n".join(evaluation_lines(evaluation.summary)))
        say(f"Results: {folder}" if no_report else f"Report: {folder}/report.html")
