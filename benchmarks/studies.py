"""Simulated populations, from which a study and a large fresh sample can both be drawn."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from palladio_ray.dataset import Dataset, Variables
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.results import StoredResults
from palladio_ray.outcomes import OUTCOMES, classified
from palladio_ray.store.results import part_rows

FRESH = 10_000
FIRST_SEED = 3000  # of the studies that are reported, none of which helped to choose a rule


@dataclass(frozen=True)
class Population:
    """The first `planted` features carry the signal; the others come in tens, correlated at 0.3."""

    n: int
    effect: float  # in standard deviations between classes, or as a slope
    task: str = "binary"
    features: int = 300
    planted: int = 10
    prevalence: float = 0.5
    visits: int = 1  # samples of each subject, which share its outcome and 60% of their variance
    covariate: float = 0.0  # the effect of one, if there is one

    def draw(self, seed: int, n: int | None = None) -> Dataset:
        rng, n, p = np.random.default_rng([seed, self.n]), n or self.n, self.features
        subjects, width = n // self.visits, p + bool(self.covariate)
        X = rng.standard_normal((subjects, width))
        shared = rng.standard_normal((subjects, p // 10)).repeat(10, axis=1)
        X[:, 10:p] = 0.7**0.5 * X[:, 10:p] + 0.3**0.5 * shared[:, 10:]
        effects = np.zeros(width)
        effects[: self.planted], effects[p:] = self.effect, self.covariate
        shift, outcome = self._outcome(X @ effects, effects, rng)
        groups = np.arange(subjects).repeat(self.visits)
        X = X[groups]
        if self.visits > 1:
            X = 0.6**0.5 * X + 0.4**0.5 * rng.standard_normal(X.shape)
        return Dataset(
            X + shift[groups],
            outcome[groups],
            tuple(f"s{row}" for row in range(len(X))),
            Variables(tuple(f"f{column}" for column in range(p))),
            Variables(("age",) * bool(self.covariate)),
            groups if self.visits > 1 else None,
        )

    def _outcome(self, linear, effects, rng):
        n = len(linear)
        if self.task == "regression":
            return np.zeros((n, 1)), OUTCOMES[self.task](linear + rng.standard_normal(n))
        if self.task == "survival":
            event, censoring = rng.exponential(np.exp(-linear)), rng.exponential(2, n)
            values = np.column_stack([np.minimum(event, censoring), event <= censoring])
            return np.zeros((n, 1)), OUTCOMES[self.task](values)
        if self.task == "multiclass":
            codes = np.arange(n) % 3
            return effects * (codes[:, None] == np.arange(len(effects)) % 3), classified(codes, tuple("abc"))
        codes = (np.arange(n) < round(n * self.prevalence)).astype(np.int64)
        return np.outer(codes, effects), classified(codes, ("a", "b"))


@cache
def fresh(population: Population) -> Dataset:
    return population.draw(2**31, FRESH)


def stored(bench: Experiments, kind: str, count: int) -> StoredResults:
    """The first items of a kind, as the analysis would read them."""
    return StoredResults(part_rows([bench.run(kind, number) for number in range(count)]), bench.dataset)


def true_scores(fit, population: Population, columns=slice(None)) -> dict[str, float]:
    """Each metric of a fitted model, on the fresh sample."""
    sample = fresh(population)
    n, outcome = len(sample.y), sample.outcome
    prediction = fit.predict(sample.X[:, columns], np.arange(n))
    sets = outcome.test_sets(np.array([n]), prediction.predicted, prediction.scores)
    return {name: float(metric.compute(sets)[0]) for name, metric in outcome.metrics.items()}
