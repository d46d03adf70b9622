"""Sessions on the same data and splits, pair by pair: which scores better, and do their signatures agree?"""

from collections.abc import Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.analysis.significance import corrected_t_test
from palladio_ray.errors import InputError, suggest
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.session.view import Session
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.summary import is_negative

_SPLIT_SETTINGS = ("seed", "experiments.method", "experiments.test_size", "experiments.distance")


class Comparison(TypedDict):
    first: str
    second: str
    metric: str
    experiments: int
    first_score: float
    second_score: float
    difference: float  # first less second
    interval: list[float]  # 95%
    p_value: float
    without_signal: list[str]  # those of the two whose verdict is negative: their signatures count as empty
    shared: list[str]  # features in both signatures
    only_first: list[str]
    only_second: list[str]
    jaccard: float | None


def compare(sessions: Sequence[Session], metric: str | None = None) -> list[Comparison]:
    if len(sessions) < 2:
        raise InputError("A comparison needs two sessions or more.")
    summary = sessions[0].summary
    metrics = OUTCOMES[summary["task"]].metrics
    if metric and metric not in metrics:
        raise InputError(f"These sessions have no metric {metric!r}. {suggest(metric, metrics)}")
    return [_compare(a, b, metric or summary["metric"]) for a, b in combinations(sessions, 2)]


def _compare(a: Session, b: Session, metric: str) -> Comparison:
    _require_same_data(a, b)
    runs = [_regular(session, "experiments").select(["experiment", metric]).drop_null() for session in (a, b)]
    common, *places = np.intersect1d(*(run["experiment"].to_numpy() for run in runs), return_indices=True)
    if len(common) < 2:
        raise InputError(f"{a.folder} and {b.folder} share fewer than 2 regular experiments. Run more.")
    test_size = _shared_test_size(a, b, pa.array(common))
    first, second = (run[metric].to_numpy()[place] for run, place in zip(runs, places, strict=True))
    low, high, p_value = corrected_t_test(first - second, test_size / (a.summary["n_samples"] - test_size))
    without_signal = [str(session.folder) for session in (a, b) if is_negative(session.summary)]
    ours, theirs = ([] if is_negative(own.summary) else own.summary["signature"] for own in (a, b))
    both = set(ours) & set(theirs)
    comparable = a.summary["selects"] and b.summary["selects"] and (ours or theirs) and not without_signal
    return Comparison(
        first=str(a.folder),
        second=str(b.folder),
        metric=metric,
        experiments=len(common),
        first_score=float(first.mean()),
        second_score=float(second.mean()),
        difference=float((first - second).mean()),
        interval=[low, high],
        p_value=p_value,
        without_signal=without_signal,
        shared=[name for name in ours if name in both],
        only_first=[name for name in ours if name not in both],
        only_second=[name for name in theirs if name not in both],
        jaccard=len(both) / len({*ours, *theirs}) if comparable else None,
    )


def _regular(session: Session, table: str) -> pa.Table:
    return session.table(table).filter(pc.equal(session.table(table)["batch"], "regular"))


def _require_same_data(a: Session, b: Session) -> None:
    ours, theirs = read_manifest(a.folder).fingerprint, read_manifest(b.folder).fingerprint
    if changed := [name for name in ("samples", "outcome", "values") if ours[name] != theirs[name]]:
        raise InputError(
            f"{a.folder} and {b.folder} cannot be compared: their data differ in their "
            f"{' and '.join(changed)}. Run both on the same files and [data] settings."
        )


def _shared_test_size(a: Session, b: Session, experiments: pa.Array) -> float:
    """The mean size of the experiments' test sets, which must be the same in both sessions."""
    tested = [_regular(session, "predictions").select(["experiment", "sample"]) for session in (a, b)]
    tested = [table.filter(pc.is_in(table["experiment"], experiments)) for table in tested]
    if not tested[0].equals(tested[1]):
        ours, theirs = read_manifest(a.folder).flat_settings, read_manifest(b.folder).flat_settings
        keys = [key for key in _SPLIT_SETTINGS if ours[key] != theirs[key]] or [
            "data.groups and preprocess.transform"
        ]
        raise InputError(
            f"{a.folder} and {b.folder} cannot be compared: their splits differ. Run both with the same "
            f"{' and '.join(keys)}."
        )
    return len(tested[0]) / len(experiments)
