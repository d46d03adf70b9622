"""Simulated follow-up, and Cox's partial likelihood straight from its definition."""

from dataclasses import replace

import numpy as np

from palladio_ray.outcomes import Survival


def follow_up(log_hazards, rng, censored=0.3, grain=None):
    """Records of event and time. About that share is censored, and times are rounded down to the `grain`."""
    death, loss = rng.exponential(np.exp(-log_hazards)), rng.exponential(size=len(log_hazards))
    loss *= np.quantile(death / loss, 1 - censored) * 1.000001
    time = np.minimum(death, loss) / np.median(death)
    time = np.floor(time / grain) * grain if grain else time
    return np.rec.fromarrays([death <= loss, time], names=("event", "time")).view(np.ndarray)


def survival(records, strata=None):
    return Survival(np.column_stack([records["time"], records["event"]]), strata=strata)


def followed_up(training, strata=0, grain=0.2):
    """A regression's training set, in which the number has become a log hazard."""
    y, rng = training.outcome.values, np.random.default_rng(len(training.rows))
    records = follow_up((y - y.mean()) / y.std() * 1.5, rng, grain=grain)
    return replace(training, outcome=survival(records, rng.integers(strata, size=len(y)) if strata else None))


def at_risk(outcome):
    """By sample: which samples are in its risk set."""
    time = outcome.times
    return (time >= time[:, None]) & (
        True if outcome.strata is None else outcome.strata == outcome.strata[:, None]
    )


def score_residuals(outcome, eta):
    """The gradient of the log partial likelihood in eta."""
    hazards = at_risk(outcome) * np.exp(eta - eta.max())
    return outcome.events - outcome.events @ (hazards / hazards.sum(axis=1, keepdims=True))
