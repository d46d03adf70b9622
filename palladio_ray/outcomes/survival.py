"""The time to an event, which for some samples is only known to be later. A model gives a risk score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Mask, Values, standardised
from palladio_ray.errors import InputError
from palladio_ray.metrics import survival_metrics
from palladio_ray.metrics.hazards import RiskSets
from palladio_ray.metrics.sets import TestSets
from palladio_ray.metrics.survival_metrics import FollowedSets
from palladio_ray.metrics.tables import FLAG, REAL, TEXT, column
from palladio_ray.outcomes.base import Link, Outcome, Prediction
from palladio_ray.wording import count

FEWEST_APART, FEW_EVENTS = 4, 20  # subjects
EVENTS_FOR_THIRDS = 45  # with fewer, the risk groups are halves


@dataclass(frozen=True)
class Survival(Outcome):
    """`values` has the time, and 1 for an event or 0 if censored.

    `spelling` has the event's column, its value there, and the column's other values. A subset keeps the
    study's `horizon`, its median event time.
    """

    strata: Ints | None = None
    horizon: float | None = None

    task, metrics, value_type, least_tested = "survival", survival_metrics.METRICS, REAL, 2
    loss, link, family = "deviance", "identity", "Cox proportional-hazards"
    # An event adds about 2 log n to the deviance whatever the model, where a sample of a class adds 1.4.
    rise = 0.012
    estimator_type, estimator_score = "survival estimator", "c_index"
    positive_noun = "event"
    actual_fields = (column("event", FLAG, "Whether `actual` is the time of the event, not of censoring"),)
    risk_fields = (column("risk", REAL, "For survival, the risk score, as in `predicted`"),)
    effect_fields = (
        column("hazard_ratio", REAL, "exp(`mean_weight`): in a Cox model, the ratio per standard deviation"),
    )
    sample_fields = (
        column("risk_percentile", REAL, "Its risk's mean place within the test sets, from 0 to 1"),
        column("risk_group", TEXT, "`low`, `middle` or `high`, by that place"),
    )

    def __post_init__(self) -> None:
        if self.horizon is None and self.values[:, 1].any():
            object.__setattr__(self, "horizon", float(np.median(self.times[self.events])))

    def __getitem__(self, rows: Ints | Mask) -> Self:
        strata = None if self.strata is None else self.strata[rows]
        return replace(self, values=self.values[rows], strata=strata)

    def within(self, strata: Ints) -> Self:
        return replace(self, strata=strata)

    @property
    def times(self) -> Floats:
        return self.values[:, 0].astype(np.float64)

    @property
    def events(self) -> Mask:
        return np.asarray(self.values[:, 1] > 0)

    @property
    def quantities(self) -> list[Floats]:
        return [self.times]

    @property
    def n_events(self) -> int:
        return int(self.events.sum())

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.times, self.strata)

    @property
    def positive(self) -> str | None:
        return self.spelling[1] if self.spelling else None

    @property
    def headline(self) -> str:
        return f"survival, with {self.facts['Events']}"

    @property
    def facts(self) -> dict[str, str]:
        which = " ({} = {})".format(*self.spelling) if self.spelling else ""
        return {
            "Events": f"{self.events.sum():,} events{which} and {(~self.events).sum():,} censored",
            "Times": f"{self.times.min():g} to {self.times.max():g}",
        }

    def data_keys(self, name: str) -> dict[str, str]:
        return {"time": name, "event": self.spelling[0]}

    def written(self, name: str) -> dict[str, Floats]:
        return {name: self.times, "event": self.events.astype(np.float64)}

    @property
    def labels(self) -> Ints:
        """The events are 0, so that a study without censoring has no empty label."""
        return np.asarray(~self.events, np.int64)

    @staticmethod
    def kept_apart(labels: Ints, subjects: Ints) -> Ints:
        """Unlike a class, the censored need not be in every training set."""
        fewest = min(len(np.unique(subjects[labels == label])) for label in (0, 1))
        return labels if fewest >= FEWEST_APART else np.zeros_like(labels)

    @property
    def shortage(self) -> str | None:
        return "events" if self.n_events < 2 else None

    def check_enough(self, subjects: Ints, least: int) -> tuple[str, ...]:
        n = len(np.unique(subjects[self.events]))
        has = f"The study has {count(n, 'event')}" + ", counting each subject once" * (n < self.n_events)
        if n < least:
            raise InputError(
                f"{has}, and these splits need {least}: one in each test set and in each inner fold. Use an "
                "endpoint with more events, or change cv.folds or experiments.test_size."
            )
        return (f"{has}. Only events tell samples apart, so little can be found.",) * (n < FEW_EVENTS)

    @property
    def columns(self) -> Floats:
        return self.risk_sets.residuals(self.values[:, 1], np.ones((1, len(self)), bool)).T

    def contrasts(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        # As for a number, with each fit's own residuals: its held-out rows are in none of its risk sets.
        residuals = self.risk_sets.residuals(self.values[:, 1], weights > 0)
        scores = np.vstack(
            [standardised(own, row[None])[0] for own, row in zip(residuals, weights, strict=True)]
        )
        return [(np.ones(len(weights)), weights * (1 + scores))]

    def losses(self, outputs: Floats) -> Floats:
        """The held-out scores of all folds make one partial likelihood, so a fold needs no event."""
        scores = outputs[..., 0]
        return np.where(self.events, 2 * (self.risk_sets.log_totals(scores) - scores), 0.0)

    @classmethod
    def prediction(cls, output: Floats, link: Link) -> Prediction:
        return Prediction(output[:, 0], output[:, :0], probabilities=False)

    @property
    def for_estimators(self) -> Any:
        """As scikit-survival takes it."""
        records = np.empty(len(self), [("event", "?"), ("time", "f8")])
        records["event"], records["time"] = self.events, self.times
        return records

    def estimator_prediction(self, fitted: Any, X: Floats) -> Prediction:
        prediction = super().estimator_prediction(fitted, X)
        return replace(prediction, predicted=orientation(fitted) * prediction.predicted)

    def test_sets(self, sizes: Ints, predicted: Values, scores: Floats) -> FollowedSets:
        horizon = np.nan if self.horizon is None else self.horizon
        return FollowedSets(sizes, self.values, predicted, scores, 0, horizon)

    def errors(self, sets: TestSets) -> Floats:
        assert isinstance(sets, FollowedSets)
        return sets.discordance

    def named(self, values: Values) -> pa.Array:
        return pa.array(values[:, 0] if values.ndim == 2 else values)

    def actual_columns(self, values: Values) -> dict[str, Any]:
        return {"actual": self.named(values), "event": values[:, 1] > 0}

    def risk_columns(self, predicted: Values, scores: Floats, offsets: Floats | None) -> dict[str, Any]:
        return {"risk": predicted}

    def effect_columns(self, weights: Floats) -> dict[str, Any]:
        weight = weights[:, 0]
        later = np.ma.array(weight < 0, np.int64, mask=~(np.abs(weight) > 0))
        return {
            "mean_weight": weight,
            "toward": pa.array(["higher risk", "lower risk"]).take(later),
            "hazard_ratio": np.exp(np.minimum(weight, 700)),
        }

    def sample_columns(self, tested: Ints, sets: list[TestSets]) -> dict[str, Any]:
        """Places, since the scores of different experiments' models are on different scales."""
        places = np.concatenate([own.percentiles for own in sets if isinstance(own, FollowedSets)])
        counts = np.bincount(tested, minlength=len(self))
        mean = np.bincount(tested, places, len(self)) / np.where(counts, counts, np.nan)
        return {"risk_percentile": mean, "risk_group": risk_groups(mean, self.n_events)}


def orientation(estimator: Any) -> int:
    """-1 for those of scikit-survival's models that predict a time, not a risk."""
    final = getattr(estimator, "best_estimator_", estimator)
    return 1 if getattr(final, "_predict_risk_score", True) else -1


def risk_groups(risks: Floats, n_events: int) -> list[str | None]:
    """Thirds or halves; None for NaN. Equal risks share a group."""
    names = ("low", "middle", "high") if n_events >= EVENTS_FOR_THIRDS else ("low", "high")
    known, risks = ~np.isnan(risks), risks.round(12)  # means of equal places may differ in their last bit
    ordered = np.sort(risks[known])
    place = (ordered.searchsorted(risks) + ordered.searchsorted(risks, side="right")) / (2 * len(ordered))
    codes = np.minimum(place * len(names), len(names) - 1).astype(int).tolist()
    return [names[code] if own else None for code, own in zip(codes, known.tolist(), strict=True)]
