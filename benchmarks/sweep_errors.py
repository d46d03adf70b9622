"""False discoveries and power among a sweep's sessions: python -m benchmarks.sweep_errors [MATRICES]

A whole sweep of 200 outcomes takes minutes, so its repeats are put together from parts. On one matrix, all
outcomes with two classes of 50 have the same distribution of relabelled scores. So real fits give a stock of
relabelled scores and stocks of outcomes' scores, and each repeat draws from those and applies the sweep's own
rule. The repeats of a matrix share its stocks, so the standard errors are among matrices.

Real fits make a cautious test. The rule alone is therefore also given null p-values that are exactly uniform.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from benchmarks.simulation import mean_and_error
from benchmarks.sweep_cost import OUTCOMES, REAL, real_outcome
from palladio_ray.analysis.sequential import Tally, corrected, enough_matches, limit_of
from palladio_ray.analysis.significance import matching
from palladio_ray.config import Settings
from palladio_ray.data import from_arrays
from palladio_ray.execution.tasks import one_thread
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.results import sets_of

SETTINGS = Settings()
TEST = SETTINGS.significance
STRENGTHS, RELABELLINGS, REPEATS = (1.0, 2.0, 4.0), 2000, 200


def swept(chances: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each outcome's least q-value and own p-value, from its models' chances that a relabelling matches."""
    enough, questions = enough_matches(TEST), np.indices(chances.shape)[0].ravel()
    matches = rng.geometric(chances.clip(1e-9).reshape(-1, 1), (chances.size, enough)).cumsum(axis=1)
    limit = limit_of(matches[:, -1].astype(float), questions, TEST.relabellings)
    p = np.array([Tally(0, matches=tuple(own)).p_value(enough, limit) for own in matches.tolist()])
    return corrected(p, questions)[1].reshape(chances.shape).min(axis=1), p.reshape(chances.shape).min(axis=1)


def rates(q: np.ndarray, p: np.ndarray, real: int) -> list[float]:
    """The share of false discoveries and the power; the same at q <= 0.1; and the share if uncorrected."""
    found = []
    for chosen in (q <= TEST.level, q <= 0.1, p <= TEST.level):
        found += [chosen[real:].sum() / max(1, chosen.sum()), chosen[:real].sum() / max(1, real)]
    return found[:-1]


def mean_score(experiments: Experiments, kind: str, numbers: range) -> float:
    outcome, results = experiments.dataset.outcome, [experiments.run(kind, number) for number in numbers]
    return float(np.nanmean(next(iter(outcome.metrics.values())).compute(sets_of(results, outcome))))


def with_fits(seed: int) -> list[np.ndarray]:
    """The mean rates on one matrix, for each strength."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 5000))
    dataset = from_arrays(X, real_outcome(X, rng, 0), settings=SETTINGS.data)
    first, starts = Experiments(dataset, SETTINGS), range(0, RELABELLINGS * TEST.splits, TEST.splits)
    null = np.array([mean_score(first, "relabelled", range(start, start + TEST.splits)) for start in starts])

    def chance(strength: float) -> float:
        study = replace(dataset, outcome=replace(dataset.outcome, values=real_outcome(X, rng, strength)))
        score = mean_score(Experiments(study, SETTINGS), "regular", range(SETTINGS.experiments.regular))
        return float(matching(score, null).mean())

    noise, means = [chance(0) for _ in range(OUTCOMES - REAL)], []
    for strength in STRENGTHS:
        signal = [chance(strength) for _ in range(REAL)]
        drawn = (np.append(rng.choice(signal, REAL), rng.choice(noise, len(noise))) for _ in range(REPEATS))
        means.append(np.mean([rates(*swept(own[:, None], rng), REAL) for own in drawn], axis=0))
    return means


def exact(real: int, models: int, among_outcomes: float, rng: np.random.Generator) -> list[float]:
    """Normal test statistics, 3.5 higher for real outcomes. An outcome's models correlate at 0.5."""
    own = (rng.normal(size=(OUTCOMES, 1)) + rng.normal(size=(OUTCOMES, models))) / 2**0.5
    z = among_outcomes**0.5 * rng.normal() + (1 - among_outcomes) ** 0.5 * own
    z[:real] += 3.5
    return rates(*swept(ndtr(-z), rng), real)


def main(matrices: int = 5) -> None:
    def line(name: str, repeats: object) -> None:
        print(f"| {name} | {' | '.join(map(mean_and_error, np.transpose(repeats)))} |", flush=True)

    print(
        "| 200 outcomes | false | power | false at q <= 0.1 | power | false if uncorrected |\n"
        + "|---" * 6
        + "|"
    )
    rng = np.random.default_rng(100)
    for name, design in {
        "exact p-values, 20 real": (REAL, 1, 0),
        "the same, outcomes correlated at 0.5": (REAL, 1, 0.5),
        "the same, best of 3 models": (REAL, 3, 0),
        "exact p-values, none real": (0, 1, 0),
        "the same, best of 3 models ": (0, 3, 0),
    }.items():
        line(name.strip(), [exact(*design, rng) for _ in range(2000)])
    with one_thread():
        means = np.array([with_fits(100 + seed) for seed in range(matrices)])
    for place, strength in enumerate(STRENGTHS if matrices else ()):
        line(f"real fits on 100 x 5,000, 20 real at strength {strength:g}", means[:, place])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
