"""partition."""

import json
from typing import Annotated, Any, Literal

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import say, say_json, say_table
from palladio_ray.cli.run import check_workers
from palladio_ray.cli.startup import start_quickly
from palladio_ray.errors import InputError

Method = Literal["scv", "dbscv", "dobscv", "msscv"]


def partition(
    data: Annotated[list[str], Argument(metavar="DATA...", help="One or more data files: paths or URLs.")],
    out: Annotated[
        str, Option(metavar="DIR", help="A folder or URL. Several data sets get a folder each inside it.")
    ],
    method: Annotated[Method, Option(help="How each class is dealt to the folds.")] = "scv",
    folds: Annotated[int, Option(min=2, max=10_000, metavar="K", help="The number of folds.")] = 5,
    repeats: Annotated[int, Option(min=1, max=10_000, metavar="R", help="Independent partitions.")] = 1,
    seed: Annotated[int, Option(min=0, metavar="S", help="The same seed gives the same folds.")] = 0,
    target: Annotated[str | None, Option(metavar="COL", help="The column of classes.")] = None,
    labels: o.Labels = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="data.KEY=VALUE", help="How to read. May be repeated.")
    ] = None,
    distance: Annotated[Literal["heom", "euclidean"], Option(help="What nearest means.")] = "heom",
    file_format: Annotated[
        Literal["arff", "csv", "parquet", "none"], Option("--format", help="Of the training and test files.")
    ] = "arff",
    compare: Annotated[bool, Option("--compare", help="Measure and plot all four methods' shift.")] = False,
    workers: o.Workers = None,
    ray: o.RayAddress = None,
    address: o.JobsAddress = None,
    witness: Annotated[str | None, Option(hidden=True)] = None,
    as_json: o.Json = False,
) -> None:
    """Split data into folds, and measure their shift.

    Writes folds.parquet, shift.parquet and each fold's training and test files. scv deals each class at
    random; dbscv and dobscv send neighbours to different folds; msscv is a deliberately bad baseline.

    \b
    Example:
      palladio-ray partition clinic.csv --target diagnosis --method dobscv --folds 5 --compare --out folds
    """
    from palladio_ray.config import load_settings

    assignments = list(assignments or ())
    if target is not None:
        assignments.append(f"data.target={json.dumps(target, ensure_ascii=False)}")
    settings = load_settings(labels=labels, assignments=assignments)
    if other := sorted(settings.model_fields_set - {"data"}) or ["data.path"] * bool(settings.data.path):
        raise InputError(f"partition does not use the setting {other[0]!r}. See its options with --help.")

    check_workers(workers, ray, address)

    from palladio_ray.filesystem import Folder
    from palladio_ray.partition.options import PartitionOptions

    request, folder = (
        PartitionOptions(method, folds, repeats, seed, distance, file_format, compare),
        Folder(out),
    )
    if witness and not folder.exists(witness):
        raise InputError(
            f"{folder} is not the same place here as where the job was submitted. Give --out storage that "
            "both reach, such as s3://BUCKET/folds, or use --ray, which leaves the writing to your machine."
        )
    if address:
        from palladio_ray.partition.job import submit_partition

        summary = submit_partition(data, settings.data, request, folder, address)
    else:
        from palladio_ray.partition.steps import partition_files

        start_quickly()
        summary = partition_files(data, settings.data, request, folder, workers=workers, ray=ray)
    (say_json if as_json else _show)(summary)


def _show(summary: dict[str, Any]) -> None:
    from palladio_ray.splits.methods import TITLES

    rows = []
    for own in summary["data_sets"]:
        baseline = own["shift"].get("scv", {}).get("covariate")
        for method, shift in own["shift"].items():
            ratio = [shift["covariate"] / baseline if baseline else None] * summary["compare"]
            rows.append([own["name"], TITLES[method], shift["prior"], f"{shift['covariate']:#.3g}", *ratio])
    say_table(
        ["data", "method", "prior shift", "covariate shift", *["over SCV's"] * summary["compare"]], rows
    )
    say()
    for own in summary["data_sets"]:
        estimated = " (covariate shift estimated from random directions)" * own["shift_is_estimated"]
        shape = f"{summary['repeats']} x {summary['folds']} {TITLES[summary['method']]} folds"
        say(f"{shape} of {own['name']}: {own['out']}{estimated}")
