"""Load and check every data set, partition them all, and write each as soon as it is complete."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from palladio_ray.config.data import DataSettings
from palladio_ray.data import Study, load_study
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError
from palladio_ray.execution import executor
from palladio_ray.filesystem import Folder
from palladio_ray.partition.options import PartitionOptions, names_of
from palladio_ray.partition.output import Output
from palladio_ray.partition.task import Partitioner, Repeat
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import TITLES, can_split, check_folds

logger = logging.getLogger(__name__)

MOST_FILES = 100_000
# Differences between values that one core takes about a second over: less is not worth starting processes.
_WORTH_PROCESSES = 1e10


def partition_files(
    urls: Sequence[str],
    settings: DataSettings,
    request: PartitionOptions,
    out: Folder,
    *,
    workers: int | None = None,
    ray: str | None = None,
) -> dict[str, Any]:
    """Partition a file into `out`, or several into a folder each inside it. Returns the summary."""
    names = names_of(urls)
    if request.format != "none" and (n_files := 2 * request.folds * request.repeats) > MOST_FILES:
        raise InputError(
            f"That would be {n_files:,} files a data set, and the limit is {MOST_FILES:,}. "
            "Ask for fewer folds or repeats, or for folds.parquet alone with --format none."
        )
    datasets, outputs = [], []
    for url, name in zip(urls, names, strict=True):
        study = _load(name, settings.model_copy(update={"path": url}), request)
        datasets.append(study.dataset)
        outputs.append(Output(out / name if len(urls) > 1 else out, name, study, request))
    items = list(product(range(len(datasets)), range(request.repeats)))
    effort = request.repeats * len(request.methods) * sum(len(d.X) * d.X.size for d in datasets)
    if ray is None and workers is None and (len(items) == 1 or effort < _WORTH_PROCESSES):
        workers = 1
    pending: dict[int, dict[int, Repeat]] = defaultdict(dict)
    summaries = {}
    with executor(workers, ray) as tasks:
        for (index, repeat), result in tasks.map(
            Partitioner.partition, Partitioner(datasets, request), items
        ):
            pending[index][repeat] = result
            if len(pending[index]) == request.repeats:
                summaries[index] = outputs[index].write(
                    [own for _, own in sorted(pending.pop(index).items())]
                )
    return asdict(request) | {"data_sets": [summary for _, summary in sorted(summaries.items())]}


def _load(name: str, settings: DataSettings, request: PartitionOptions) -> Study:
    # Folds follow the published methods, which know only the groups that they are told of.
    untold = {key: None for key in ("groups", "strata") if key not in settings.model_fields_set}
    pool = "none" if settings.pool == "auto" else settings.pool
    study = load_study(settings.model_copy(update=untold | {"curves": "none", "pool": pool}))
    dataset = study.dataset
    logger.info("%s: %s", name, dataset.headline)
    try:
        _check(dataset, request)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    scarce = [f"{label!r} has {n}" for label, n in dataset.outcome.class_counts.items() if n < request.folds]
    lacking = [f"Some of the {request.folds} test parts lack a class: {', '.join(scarce[:10])}."] * bool(
        scarce
    )
    for note in (*dataset.notes, *lacking):
        logger.info("Note: %s", note)
    return study


def _check(dataset: Dataset, request: PartitionOptions) -> None:
    for method in request.methods:
        if not can_split(method, dataset.outcome):
            raise InputError(
                f"{TITLES[method]} works class by class, and {dataset.target!r} is a {dataset.outcome.task} "
                "outcome. Use --method scv, without --compare, for random folds, or --set "
                "data.task=multiclass."
            )
        check_folds(method, len(dataset.y), request.folds, dataset.groups)
    Space.of(dataset, request.distance)  # refuses values that the distance cannot measure
