"""predict."""

from typing import Annotated, Any

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json
from palladio_ray.cli.startup import start_quickly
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
    panel: Annotated[
        int | None, Option(metavar="N", min=1, help="Apply the panel of N features, not the whole model.")
    ] = None,
    prevalence: Annotated[
        list[str] | None,
        Option(metavar="P", help="Give risks at this prevalence, not the study's. Several classes: CLASS=P."),
    ] = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Use training medians for features that DATA lacks.")
    ] = False,
    allow_no_signal: Annotated[
        bool, Option("--allow-no-signal", help="Predict although the session showed no signal.")
    ] = False,
    times: Annotated[
        list[str] | None, Option(metavar="T,...", help="Survival: give each sample's chance at these times.")
    ] = None,
    no_report: o.NoReport = False,
    as_json: o.Json = False,
) -> None:
    """Apply a session's final model to a new cohort.

    Features are matched by name. With --labels, or an outcome column in DATA, the predictions are also
    evaluated, into a folder beside FILE.

    \b
    Example:
      palladio-ray predict results cohort.csv --labels cohort_labels.csv --out predictions.csv
      palladio-ray predict results assay.csv --panel 5 --prevalence 0.02 --out risks.csv
    """
    from palladio_ray.config.load import given_values, load_settings
    from palladio_ray.evaluation.result import replaceable, withdraw
    from palladio_ray.filesystem import Folder, file_name, public
    from palladio_ray.report.evaluation import evaluation_lines
    from palladio_ray.session.use import export
    from palladio_ray.session.use.predict import FinalModel

    if not (data := [*filter(None, [file]), *(data or ())]):
        raise InputError("No cohort is given. Name its file after the session, or each omic's after --data.")
    # The config's [data] describes the training files, so only the flags describe the cohort's.
    files = load_settings(data=data, labels=labels, assignments=assignments or ()).data
    source = ", ".join(map(public, files.paths.values()))
    own = given_values(config, assignments=assignments or ())
    if "model" not in own:
        start_quickly()
    model = FinalModel(
        Folder(session),
        own,
        allow_no_signal=allow_no_signal,
        panel=panel,
        prevalence=_shares(prevalence or []),
        times=_times(times or []),
    )
    export.check_target(out)
    predicted, evaluation = model.predict_files(files, allow_missing=allow_missing), None
    predicted.notes.extend(model.about)
    try:
        if predicted.cohort.outcomes is not None:
            evaluation = predicted.evaluation(
                source=source, session=public(session), predictions=file_name(out)
            )
    except InputError as error:
        if labels:
            raise
        # New samples often come in the training file's layout, with the outcome yet to be filled in.
        predicted.notes.append(f"The predictions are not evaluated. {error}")
    folder = Folder(f"{out.rpartition('.')[0]}-evaluation")
    if evaluation:
        replaceable(folder)
    if withdraw(folder, file_name(out)) and not evaluation:
        predicted.notes.append(
            f"The evaluation in {folder} was of the predictions that these replace, and is removed."
        )
    export.save(predicted.table, out)
    warnings, shifted = predicted.cautions.warnings, predicted.cautions.shifted
    told: dict[str, Any] = {"notes": warnings + predicted.notes, "warnings": warnings, "shifted": shifted}
    lines = [f"Predictions for {len(predicted.cohort.samples):,} samples: {public(out)}"]
    if evaluation:
        evaluation.save(folder, report=not no_report)
        told = evaluation.summary
        lines = [*evaluation_lines(told), "", *lines, f"Evaluation: {folder}"]
    for text in told["notes"]:
        note(f"{'Warning' if text in told['warnings'] else 'Note'}: {text}")
    if as_json:
        cohort = predicted.cohort
        say_json(told | {"out": public(out), "n_samples": len(cohort.samples), "missing": cohort.missing})
    else:
        say("\n".join(lines))


def _times(typed: list[str]) -> list[float]:
    try:
        return [float(time) for text in typed for time in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--times cannot be {' '.join(typed)!r}. Give numbers, such as 12,36,60.") from None


def _shares(typed: list[str]) -> float | dict[str, float] | None:
    shares = {}
    for text in typed:
        name, _, share = text.rpartition("=")
        try:
            shares[name] = float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
        except ValueError:
            raise InputError(f"--prevalence cannot be {text!r}. Give a share, such as 0.05 or 5%.") from None
    if len(shares) < len(typed) or ("" in shares and len(shares) > 1):
        raise InputError("Give --prevalence once, or once for each class as CLASS=P.")
    return shares.get("", shares or None)
