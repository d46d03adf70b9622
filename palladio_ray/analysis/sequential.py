"""Many sessions, each relabelled only as far as the correction for all of them needs.

A session stops at its h-th match, a relabelling that scores as well as the true labels. If that took L
relabellings, p = h / L (Besag and Clifford 1991). The k questions that are still open after t relabellings
would all end with p <= h / (t + 1). Once that is small enough for Benjamini and Hochberg's rule to accept
all k, going on could change no decision, so the sweep stops.

A question is an outcome in a subset. It has a session for each model, and is open while any of them is.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from palladio_ray.analysis.repeats import Repeats
from palladio_ray.analysis.significance import matching, p_value_of
from palladio_ray.arrays import Floats, Ints
from palladio_ray.config.settings import MOST_EXPERIMENTS, SignificanceSettings
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.metric import Metric


def enough_matches(significance: SignificanceSettings) -> int:
    """h: the fewest with which a session on its own could no longer be significant."""
    return max(1, math.floor(significance.level * (significance.relabellings + 1) + 1e-9))


@dataclass(frozen=True)
class Tally:
    """A session's first `judged` relabellings. `matches` counts them from 1."""

    observed: float
    judged: int = 0
    matches: tuple[int, ...] = ()

    def after(self, scores: Floats, metric: Metric) -> "Tally":
        """With the next relabellings, whose `scores` have a row each and a column for each split."""
        defined = ~np.isnan(scores)
        with np.errstate(invalid="ignore"):
            means = np.where(defined, scores, 0).sum(axis=1) / defined.sum(axis=1)
        found = np.flatnonzero(matching(self.observed, means, metric.larger_is_better)) + self.judged + 1
        return replace(self, judged=self.judged + len(scores), matches=(*self.matches, *found.tolist()))

    def end(self, enough: int) -> float:
        """L, or infinity while the session is open."""
        return self.matches[enough - 1] if len(self.matches) >= enough else math.inf

    def p_value(self, enough: int, limit: int) -> float:
        last = int(min(end := self.end(enough), limit))
        return p_value_of(sum(match <= last for match in self.matches), last, stopped=end <= limit)


def observed_score(regular: Iterable[StoredResults], metric: Metric) -> float:
    """The session's score, as its analysis will give it; NaN if it is undefined."""
    repeats, each = Repeats(), []
    for stored in regular:
        repeats.add(stored)
        each.append(metric.compute(stored.sets)[repeats.are_new(stored.numbers)])
    scores = np.concatenate(each)
    return float(defined.mean()) if len(defined := scores[~np.isnan(scores)]) else math.nan


def limit_of(ends: Floats, questions: Ints, relabellings: int) -> int:
    """The first t at which (t + 1) k >= (relabellings + 1) m, for m sessions that end at `ends`.

    An end that is not yet known counts as infinite. Learning it can only raise the limit, so no work that
    is done up to an early limit depends on the order in which the others finish.
    """
    if not relabellings:
        return 0
    last = np.zeros(questions.max() + 1)
    np.maximum.at(last, questions, ends)
    last.sort()
    needed = (relabellings + 1) * len(ends)
    t = np.maximum(np.append(0, last[:-1]), np.ceil(needed / np.arange(len(last), 0, -1)) - 1)
    return int(min(t[t < last].min(initial=needed - 1), MOST_EXPERIMENTS))


def corrected(p_values: Floats, questions: Ints) -> tuple[Floats, Floats]:
    """Each session's p-value times the number of models of its question, and its q-value.

    The q-values are Benjamini and Hochberg's, except that a question is one discovery however many of its
    models find it. Otherwise the true ones would count several times, and buy room for false ones.
    """
    best = np.ones(questions.max() + 1)
    np.minimum.at(best, questions, p_values)
    order = np.argsort(p_values, kind="stable")
    rates = p_values[order] * len(p_values) / np.sort(best).searchsorted(p_values[order], "right")
    q_values = np.empty(len(p_values))
    q_values[order] = np.minimum.accumulate(rates[::-1])[::-1]
    among_models = np.minimum(p_values * np.bincount(questions)[questions], 1)
    # Rounded, so that a q-value that is the level exactly is not a last bit above it.
    return among_models, q_values.clip(among_models, 1).round(14)
