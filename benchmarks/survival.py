"""Survival: scores on public studies, and the error rates of the verdict and of the q-values.

python -m benchmarks.survival [DATA_SETS [scores | discoveries | DESIGN...]]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.designs import experiments_of, is_significant, score_of
from benchmarks.discoveries import judged
from benchmarks.discoveries import ours as confirmed
from benchmarks.omics import omics
from benchmarks.simulation import mean_and_error
from palladio_ray.config import validate
from palladio_ray.experiments.experiment import Experiments
from tests.support.survival import follow_up

N, P, CAUSES = 100, 300, 5
FIRST_SEED = 1000
# Harrell's C with scikit-survival 0.26's Coxnet on the same path, over 20 to 40 splits of its own.
REFERENCE = {"sorlie_breast": 0.695, "nki70_breast": 0.700, "desmedt_breast": 0.602, "rosenwald_dlbcl": 0.615}


def plain(rng, effect, censored):
    X = rng.normal(size=(N, P))
    return X, follow_up(effect * X[:, :CAUSES].sum(axis=1), rng, censored, 0.05), {}


def with_covariate(rng, effect):
    """Age doubles the hazard for each standard deviation, and a tenth of the features follow it."""
    X, age = rng.normal(size=(N, P)), rng.normal(size=N)
    y = follow_up(0.7 * age + effect * X[:, :CAUSES].sum(axis=1), rng, 0.3, 0.05)
    X[:, -P // 10 :] += age[:, None]
    return pd.DataFrame(X).add_prefix("x").assign(age=60 + 10 * age), y, {"covariates": ["age"]}


def with_sites(rng, effect):
    """Three sites differ in their hazard and in every feature. The column is found by its name."""
    X, site = rng.normal(size=(N, P)), np.arange(N) % 3
    y = follow_up(0.8 * site + effect * X[:, :CAUSES].sum(axis=1), rng, 0.3, 0.05)
    return pd.DataFrame(X + rng.normal(0, 0.5, (3, P))[site]).add_prefix("x").assign(site=site), y, {}


DESIGNS = {
    "30%_censored": partial(plain, censored=0.3),
    "80%_censored": partial(plain, censored=0.8),
    "covariate": with_covariate,
    "sites": with_sites,
}


def verdict(name, effect, seed):
    return is_significant(
        experiments_of(*DESIGNS[name](np.random.default_rng([seed, effect > 0]), effect), seed=seed)
    )


def scores():
    print("| study | Harrell's C | scikit-survival |\n|---|---|---|")
    for name, reference in REFERENCE.items():
        if study := omics(name):
            experiments, metric = Experiments(study, validate({})), study.outcome.metrics["c_index"]
            own = [score_of(metric, study.outcome, experiments.run("regular", n)) for n in range(100)]
            print(f"| {name} | {np.mean(own):.3f} | {reference:.3f} |", flush=True)


def discoveries(seeds, designs=((0.3, 0), (0.3, 0.8), (0.8, 0))):
    """200 samples and 1,000 features in blocks of 10. One feature in each of 10 blocks sets the hazard."""
    print("\n| censored | correlation | false discoveries | recall |\n|---|---|---|---|")
    causes = 10
    for censored, correlation in designs:
        results, true = [], np.arange(causes) * 10
        null = np.arange(10 * causes, 1000) if correlation else np.delete(np.arange(1000), true)
        for seed in seeds:
            rng = np.random.default_rng([seed, causes])
            X = np.sqrt(1 - correlation) * rng.normal(size=(200, 1000))
            X += np.sqrt(correlation) * rng.normal(size=(200, 100)).repeat(10, axis=1)
            y = follow_up(0.6 * X[:, true].sum(axis=1), rng, censored, 0.05)
            results.append(judged(confirmed(X, y, seed), true, null))
        cells = map(mean_and_error, np.transpose(results))
        print(f"| {censored:.0%} | {correlation} | {' | '.join(cells)} |", flush=True)


def main(count, names):
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    if "scores" in names:
        scores()
    print("\n| design | false positives | power |\n|---|---|---|")
    for name in filter(DESIGNS.get, names):
        noise = [verdict(name, 0, seed) for seed in seeds]
        signal = [verdict(name, 0.6, seed) for seed in seeds[: count // 5]]
        print(f"| {name} | {mean_and_error(noise)} | {mean_and_error(signal)} |", flush=True)
    if "discoveries" in names:
        discoveries(seeds[: count * 3 // 20])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or ["scores", *DESIGNS, "discoveries"])
