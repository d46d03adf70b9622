"""How often the 95% interval holds the final model's true score, and how wide it is.

python -m benchmarks.intervals [STUDIES [PATTERN]]. The constants were chosen on seeds below 100.
"""

import re
import sys

import numpy as np

from benchmarks.studies import FIRST_SEED, Population, fresh, stored, true_scores
from palladio_ray.analysis.scores import Scores
from palladio_ray.config import validate
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds.final import final_fit, kept
from palladio_ray.models import build_model

DESIGNS = {
    "40, noise": Population(40, 0),
    "40, weak": Population(40, 0.7),
    "40, strong": Population(40, 1.2),
    "100, noise": Population(100, 0),
    "100, weak": Population(100, 0.5),
    "100, strong": Population(100, 1),
    "400, noise": Population(400, 0, features=100),
    "400, weak": Population(400, 0.25, features=100),
    "400, strong": Population(400, 0.8, features=100),
    "100, 17% cases": Population(100, 0.8, prevalence=0.17),
    "40 subjects x 3": Population(120, 0.7, visits=3),
    "90, three classes": Population(90, 1.1, "multiclass", features=100),
    "100, a covariate": Population(100, 0.6, covariate=1),
    "100, regression": Population(100, 0.4, "regression"),
    "100, survival": Population(100, 0.5, "survival", features=100, planted=5),
    "40 subjects x 3, noise": Population(120, 0, visits=3),
    "100, regression, noise": Population(100, 0, "regression"),
    "40, regression": Population(40, 1, "regression", planted=3),
    "100, survival, noise": Population(100, 0, "survival", features=100),
    "60, 2,000 features": Population(60, 1, features=2000),
}


def study(population: Population, seed: int, **sections) -> dict[str, tuple[float, float, float, float]]:
    """For the main metric, the AUC and the gain: the estimate, its interval, and the truth."""
    bench = Experiments(population.draw(seed), validate({"seed": seed, **sections}))
    scores, count = Scores(bench.dataset, bench.settings), bench.settings.experiments.regular
    for kind in ["regular"] + ["covariates"] * bool(population.covariate):
        scores.add(kind, stored(bench, kind, count))
    scores.final = kept(0, fit := final_fit(bench)).linear
    truth = true_scores(fit, population)
    found = {
        name: (row["regular_mean"], row["low"], row["high"], truth[row["metric"]])
        for row in scores.statistics(0)
        if (name := {scores.main: "score", "auc": "AUC"}.get(row["metric"]))
    }
    if population.covariate:
        data, own = bench.dataset, bench.dataset.columns.covariates
        model = build_model(validate({"model": {"n_alphas": 1}}), type(data.outcome))
        rows, X = np.arange(population.n), np.ascontiguousarray(data.X[:, own])
        alone = true_scores(
            bench.fit(("final", 0), rows, data.outcome, X, data.columns[own], model), population, own
        )
        gain, interval = scores.gain()
        found["gain"] = (gain, *interval, truth[scores.main] - alone[scores.main])
    return found


def main(studies: int = 200, pattern: str = "") -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + studies)
    print("| design | of | truth | estimate | covered | width | to the narrowest fixed width |")
    print("|---|---|---|---|---|---|---|")
    for design, population in DESIGNS.items():
        found = [study(population, seed) for seed in seeds] if re.search(pattern, design) else [{}]
        for name in found[0]:
            score, low, high, truth = np.transpose([own[name] for own in found])
            covered, width = np.mean((low <= truth) & (truth <= high)), np.mean(high - low)
            fixed = 2 * np.quantile(np.abs(truth - score), 0.95)
            cells = (
                f"{truth.mean():.3f} | {score.mean():.3f} | {covered:.1%} | {width:.3f} | {width / fixed:.2f}"
            )
            print(f"| {design} | {name} | {cells} |", flush=True)
        fresh.cache_clear()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:])
