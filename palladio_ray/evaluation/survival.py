"""How well risk scores, and chances of survival, match what happened."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats
from palladio_ray.errors import InputError
from palladio_ray.evaluation.result import ABOUT, Evaluation
from palladio_ray.metrics.hazards import KaplanMeier
from palladio_ray.metrics.survival_metrics import FollowedSets
from palladio_ray.outcomes import Survival
from palladio_ray.outcomes.survival import risk_groups
from palladio_ray.report.evaluation import survival_report


def evaluate_survival(
    outcome: Survival,
    risks: Floats,
    names: Sequence[str],
    times: Floats,
    chances: Floats,
    about: Mapping[str, Any] | None = None,
) -> Evaluation:
    """`chances` has a column for each of the `times`, or none. `about` adds to the summary: see `ABOUT`."""
    if not outcome.n_events:
        raise InputError("No sample of the cohort had the event, so its risks cannot be judged.")
    sets = outcome.test_sets(np.array([len(outcome)]), risks, chances)
    groups = risk_groups(risks, outcome.n_events)
    summary = {
        **deepcopy(ABOUT),
        **(about or {}),
        "task": outcome.task,
        "n_cases": len(outcome),
        "n_events": outcome.n_events,
        **{name: _known(metric.compute(sets)[0]) for name, metric in outcome.metrics.items()},
        "horizon": outcome.horizon,
        "times": [
            _at(time, sets, chances[:, place] if chances.shape[1] else np.full(len(risks), np.nan))
            for place, time in enumerate(times.tolist())
        ],
    }
    columns = {"case": list(names), **outcome.actual_columns(outcome.values), "predicted": risks}
    return Evaluation(
        summary,
        lambda: {"assignments": pa.table({**columns, "risk_group": groups})},
        partial(survival_report, summary, outcome, groups, sets.auc_at),
    )


def _at(time: float, sets: FollowedSets, chances: Floats) -> dict[str, float | None]:
    """The Brier score is that of Graf et al. (1999): those censored by then count through the rest."""
    observed = brier = np.nan
    if (outlived := sets.times > time).any():
        observed = float(KaplanMeier.of(sets.times, sets.events).at(np.array(time)))
        # The share that is seen to outlive the time is the chance of that, times that of being followed.
        weights = np.where(outlived, observed / outlived.mean(), sets.censoring_weights)
        brier = float((weights * (outlived - chances) ** 2).mean())
    figures = {"auc": sets.auc_at(time)[0], "predicted": chances.mean(), "observed": observed, "brier": brier}
    return {"time": time, **{name: _known(value) for name, value in figures.items()}}


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
