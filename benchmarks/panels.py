"""Panels on noise and on five planted features; the mean risk; and what the additions cost.

python -m benchmarks.panels [STUDIES]
"""

import sys
import time
from functools import partial

import numpy as np

from benchmarks.harness import race
from benchmarks.preprocessing import study as real_study
from benchmarks.simulation import session_summary
from benchmarks.studies import FIRST_SEED, Population, fresh, stored, true_scores
from palladio_ray.analysis.panels import panels, recommended
from palladio_ray.analysis.risks import held_out_offsets
from palladio_ray.analysis.scores import Scores
from palladio_ray.analysis.variants import variants
from palladio_ray.config import validate
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.final import final_fit
from palladio_ray.experiments.kinds.panel import panel_fit
from palladio_ray.metrics.risks import risks

DESIGNS = {
    "60, noise": Population(60, 0),
    "60, two classes": Population(60, 1.2, planted=5),
    "100, two classes": Population(100, 1, planted=5),
    "90, three classes": Population(90, 1.5, "multiclass", features=100, planted=5),
    "100, regression": Population(100, 0.7, "regression", planted=5),
    "100, survival": Population(100, 0.7, "survival", features=100, planted=5),
}
WITHOUT = {
    "experiments": {"panels": False, "learning": False, "sites": False},
    "analysis": {"interval": False, "risks": False},
}


def study(population: Population, seed: int) -> tuple[list, dict | None, float]:
    """The rows of `panels`; the recommended one, whatever the verdict would be; and its true score."""
    bench = Experiments(population.draw(seed), validate({"seed": seed}))
    settings, scores = bench.settings, Scores(bench.dataset, bench.settings)
    regular, cut, final = (
        stored(bench, kind, len(KINDS[kind].numbers(bench.dataset, settings)[0]))
        for kind in ("regular", "panel", "final_panel")
    )
    scores.add("regular", regular)
    tested = variants(KINDS["panel"], [cut], scores, settings)
    rows = panels(tested, [final], settings.experiments.panels, scores)
    if (chosen := recommended(rows, scores.as_pooled(scores.of("regular", scores.main).mean()))) is None:
        return rows, None, np.nan
    fit = panel_fit(bench, ("final", 0), np.arange(population.n), chosen["size"])
    return rows, chosen, true_scores(fit, population)[scores.main]


def sizes(studies: int) -> None:
    print("| design | mean score by size | at most 10 | score less truth | absolute | covered |")
    print("|---|---|---|---|---|---|")
    for design, population in DESIGNS.items():
        found = [study(population, FIRST_SEED + seed) for seed in range(studies)]
        means = np.mean([[row["score"] for row in rows] for rows, _, _ in found], axis=0)
        size, score, low, high, truth = np.transpose(
            [(own["size"], own["score"], own["low"], own["high"], true) for _, own, true in found if own]
        )
        print(
            f"| {design} | {', '.join(f'{mean:.3f}' for mean in means)} | "
            f"{(size <= 10).sum() / studies:.0%} | "
            f"{np.mean(score - truth):+.3f} | {np.abs(score - truth).mean():.3f} | "
            f"{np.mean((low <= truth) & (truth <= high)):.0%} |",
            flush=True,
        )
        fresh.cache_clear()


def mean_risks(studies: int) -> None:
    population, found = Population(100, 0.8, prevalence=0.17), []
    for seed in range(studies):
        bench = Experiments(population.draw(seed), validate({"seed": seed}))
        offsets = held_out_offsets(lambda kind, bench=bench: iter([stored(bench, kind, 100)]), bench.settings)
        sample = fresh(population)
        scores = final_fit(bench).predict(sample.X, np.arange(len(sample.X))).scores
        found.append(
            [own.mean() for own in (scores, risks(scores, np.log([83, 17])), risks(scores, offsets))]
        )
    probability, bayes, risk = np.mean(found, axis=0)
    print(
        f"At a prevalence of 0.17: probability {probability:.3f}, by Bayes' rule {bayes:.3f}, risk {risk:.3f}"
    )


def cost() -> None:
    golub = real_study("golub", {}).dataset
    for data in (golub, Population(200, 0.5, features=5000).draw(0)):
        run = partial(session_summary, data.X, data.outcome.named(data.y).to_pylist())
        run(experiments={"regular": 4, "permutation": 0}, significance={"relabellings": 0, "decoys": 1})
        more, less = race(run, partial(run, **WITHOUT), clock=time.process_time)
        n, p = data.X.shape
        print(f"{n} x {p:,}: {more:.2f} s, against {less:.2f} s: {more / less:.2f}", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    sizes(count)
    mean_risks(count)
    cost()
