"""predict."""

from typing import Annotated

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json
from palladio_ray.errors import InputError


def predict(
    session: o.SessionUrl,
    out: Annotated[str, Option(metavar="FILE", help="The predictions: .csv, .tsv or .parquet.")],
    file: Annotated[
        str | None, Argument(metavar="DATA", help="The new samples' features. Or --data, for each omic.")
    ] = None,
    data: o.Data = None,
    labels: o.Labels = None,
    config: o.ConfigAgain = None,
    assignments: o.Assignments = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Use training medians for features that DATA lacks.")
    ] = False,
    no_report: o.NoReport = False,
    as_json: o.Json = False,
) -> None:
    """Apply a session's final model to a new cohort.

    Features are matched by name. With --labels, or an outcome column in DATA, the predictions are also
    evaluated, into a folder beside FILE.

    \b
    Example:
      palladio-ray predict results cohort.csv --labels cohort_labels.csv --out predictions.csv
    """
    from palladio_ray.config.load import given_values, load_settings
    from palladio_ray.filesystem import Folder, public
    from palladio_ray.report.evaluation import evaluation_lines
    from palladio_ray.session.use import export
    from palladio_ray.session.use.predict import FinalModel

    if not (data := [*filter(None, [file]), *(data or ())]):
        raise InputError("No cohort is given. Name its file after the session, or each omic's after --data.")
    # The config's [data] describes the training files, so only the flags describe the cohort's.
    files = load_settings(data=data, labels=labels, assignments=assignments or ()).data
    source = ", ".join(map(public, files.paths.values()))
    model = FinalModel(Folder(session), given_values(config, assignments=assignments or ()))
    export.check_target(out)
    predicted = model.predict_files(files, allow_missing=allow_missing)
    try:
        evaluation = None if predicted.cohort.outcomes is None else predicted.evaluation(source)
    except InputError as error:
        if labels:
            raise
        # New samples often come in the training file's layout, with the outcome yet to be filled in.
        evaluation = None
        predicted.notes.append(f"The predictions are not evaluated. {error}")
    for text in evaluation.summary["notes"] if evaluation else predicted.notes:
        note(f"Note: {text}")
    export.save(predicted.table, out)
    lines = [f"Predictions for {len(predicted.cohort.samples):,} samples: {public(out)}"]
    if evaluation:
        folder = Folder(f"{out.rpartition('.')[0]}-evaluation")
        evaluation.save(folder, report=not no_report)
        lines = [*evaluation_lines(evaluation.summary), "", *lines, f"Evaluation: {folder}"]
    if as_json:
        about = {
            "out": public(out),
            "n_samples": len(predicted.cohort.samples),
            "missing": predicted.cohort.missing,
        }
        say_json({"notes": predicted.notes, **(evaluation.summary if evaluation else {}), **about})
    else:
        say("\n".join(lines))
