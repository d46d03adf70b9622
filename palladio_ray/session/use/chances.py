"""Each new sample's chance of being free of the event at some times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.data.inference.names import class_key
from palladio_ray.errors import InputError, examples
from palladio_ray.experiments.bench import Bench
from palladio_ray.metrics.hazards import survival_chances
from palladio_ray.models.linear import Linear
from palladio_ray.outcomes import Outcome, Survival

MOST_TIMES = 1000


def chosen_times(outcome: Outcome, given: Sequence[float] | float | None) -> Floats:
    """By default, about the quartiles of the study's event times. None but for survival."""
    times = np.unique(np.asarray(() if given is None else given, np.float64))
    if not isinstance(outcome, Survival):
        if len(times):
            raise InputError(
                f"--times is for survival, and this session's task is {outcome.task}. Remove it."
            )
        return times
    followed = outcome.times
    if len(times) > MOST_TIMES:
        raise InputError(f"--times has {len(times):,} times, and may have {MOST_TIMES:,}.")
    if len(outside := times[~((times >= 0) & (times <= followed.max()))]):
        raise InputError(
            f"--times cannot be {outside[0]:g}: the study's follow-up is from 0 to {followed.max():g}. Give "
            "times within it, in its unit."
        )
    quartiles = np.quantile(followed[outcome.events], [0.25, 0.5, 0.75])
    return times if len(times) else np.unique([min(float(f"{own:.2g}"), followed.max()) for own in quartiles])


def of_cox_model(
    linear: Linear, bench: Bench, scores: Floats, strata: Sequence[str], times: Floats, notes: list[str]
) -> Floats:
    """By sample and time. Each of the study's strata has its own baseline, and any other that of all."""
    study, rows = bench.dataset, np.arange(len(bench.dataset.y))
    X = study.X
    if bench.adjuster.is_needed:
        X = bench.adjuster.learn(X, rows, study.columns).apply(X, rows, bench.adjuster.batches)
    fitted = np.asarray(linear.predict(X, rows).predicted, np.float64)
    chances = survival_chances(study.y, fitted, scores, times)
    keys, known = np.array([*map(class_key, strata)]), [*map(class_key, study.strata_names)]
    for code, key in enumerate(known):
        if (new := keys == key).any():
            own = study.strata == code
            chances[new] = survival_chances(study.y[own], fitted[own], scores[new], times)
    if study.strata_names and (others := sorted({name for name in strata if class_key(name) not in known})):
        which = examples(others) if any(others) else "not given"
        notes.append(f"Samples of no stratum of the study ({which}) take the baseline survival of all of it.")
    if np.isnan(chances).any():
        notes.append("A chance is empty where the sample's stratum was not followed for that long.")
    return chances


def of_estimator(prepared: Any, X: Floats, times: Floats, notes: list[str]) -> Floats:
    """From a user's model, if it has survival curves. Else there is no column."""
    try:
        curves = prepared.fitted.predict_survival_function(prepared.preparation.matrix(X, np.arange(len(X))))
    except (AttributeError, ValueError) as error:
        notes.append(f"The estimator gives no survival curves, so there are only risk scores: {error}")
        return np.empty((len(X), 0))
    return np.array([np.append(1.0, own(own.x))[own.x.searchsorted(times, side="right")] for own in curves])
