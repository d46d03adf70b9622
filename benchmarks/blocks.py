"""Several omics: whether a large block drowns a small one, and whether the error rates hold.

python -m benchmarks.blocks [finding|verdict|real] [DATA_SETS]
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.harness import OMICS
from benchmarks.simulation import mean_and_error, session_summary
from palladio_ray.analysis.significance import relabelling_p_value
from palladio_ray.config import validate
from palladio_ray.data import from_arrays
from palladio_ray.experiments.experiment import Experiments

N, SMALL = 80, 30
GAPS = 0.1, 0.7  # the shares of controls and of cases that lack the large block
# The model's settings, the large block's size, the true features in each block, and the share of DATA_SETS.
DESIGNS = [
    ("elastic net", {}, 20_000, (5, 0), 1),
    ("elastic net", {}, 20_000, (0, 10), 0.4),
    ("elastic net", {}, 3000, (5, 10), 1),
    ("elastic net, filtered", {"preprocess": {"filter": "univariate", "keep": 200}}, 3000, (5, 0), 0.5),
    ("l1l2", {"model": {"name": "l1l2"}}, 3000, (5, 0), 0.5),
    ("SVM-RFE", {"model": {"name": "svm_rfe"}}, 3000, (5, 0), 0.25),
    ("elastic net, with gaps", {}, 3000, (5, 0), 1),
]


def frame(values, prefix):
    return pd.DataFrame(values, columns=[f"{prefix}{j}" for j in range(values.shape[1])])


def planted(seed, size, in_small, in_large, gaps):
    """The true features are the first of their block. With `gaps`, most cases lack the large one."""
    rng, y = np.random.default_rng([seed, in_small, in_large]), np.arange(N) % 2
    small, large = rng.normal(size=(N, SMALL)), rng.normal(size=(N, size))
    small[:, :in_small] += y[:, None]
    large[:, :in_large] += 1.2 * y[:, None]
    if gaps:
        large[rng.random(N) < np.take(GAPS, y)] = np.nan
    true = {f"s{j}" for j in range(in_small)} | {f"l{j}" for j in range(in_large)}
    return {"small": frame(small, "s"), "large": frame(large, "l")}, y, true


GIVEN = {
    "the small block alone": lambda blocks: blocks["small"],
    "two blocks": lambda blocks: blocks,
    "one file": lambda blocks: pd.concat(blocks.values(), axis=1),
}


def found(X, y, true, seed, options):
    quick = {"experiments": {"regular": 8, "permutation": 0}, "significance": {"relabellings": 0}}
    summary = session_summary(X, y, seed=seed, **quick, **options)
    confirmed = set(summary["confirmed"])
    recalls = (len(true.intersection(own)) / len(true) for own in (summary["signature"], confirmed))
    return summary["score"], *recalls, len(confirmed - true) / max(len(confirmed), 1)


def finding(count):
    print("| model | large block | true: small, large | given as | score | signature | confirmed | false |")
    print("|---|---|---|---|---|---|---|---|")
    for model, options, size, true, share in DESIGNS:
        for how, given in list(GIVEN.items())[bool(true[1]) :]:
            seeds = range(max(1, round(count * share)))
            studies = enumerate(planted(seed, size, *true, model.endswith("gaps")) for seed in seeds)
            rows = [found(given(X), y, names, seed, options) for seed, (X, y, names) in studies]
            score, *rates = np.transpose(rows)
            cells = model, f"{size:,}", f"{true[0]}, {true[1]}", how, f"{score.mean():.3f}"
            print(f"| {' | '.join([*cells, *map(mean_and_error, rates)])} |", flush=True)


def noise(seed, lacking):
    """60 samples, of which a share of the controls and of the cases lack the large block."""
    rng, y = np.random.default_rng([seed, 15]), np.arange(60) % 2
    small, large = rng.normal(size=(60, SMALL)), np.exp(rng.normal(size=(60, 1000)))
    large[rng.random(60) < np.take(lacking, y)] = np.nan
    return {"small": small, "large": large}, y


def is_significant(X, y, seed, relabellings=19):
    """A session's verdict at the level of 0.05, which the first relabelling that does as well settles."""
    settings = validate({"seed": seed})
    experiments = Experiments(from_arrays(X, y, settings=settings.data), settings)

    def score(kind, numbers):
        results = (experiments.run(kind, number) for number in numbers)
        hits = [(own.actual, own.prediction.predicted == own.actual) for own in results]
        return np.mean([[right[actual == code].mean() for code in (0, 1)] for actual, right in hits])

    observed = score("regular", range(12))
    null = (score("relabelled", range(4 * r, 4 * r + 4)) for r in range(relabellings))
    return all(relabelling_p_value(observed, np.array([own]), True) < 1 for own in null), observed


def verdict(count):
    print("| noise, with the large block missing in | given as | significant | score |\n|---|---|---|---|")
    for name, lacking, blocks in (
        ("nobody", (0, 0), True),
        ("10% of controls and 70% of cases", GAPS, True),
        ("10% of controls and 70% of cases", GAPS, False),
    ):
        studies = enumerate(noise(seed, lacking) for seed in range(count if blocks else count // 4))
        rows = [
            is_significant(X if blocks else np.hstack([*X.values()]), y, seed) for seed, (X, y) in studies
        ]
        significant, score = np.transpose(rows)
        how = "two blocks" if blocks else "one file"
        print(f"| {name} | {how} | {mean_and_error(significant)} | {score.mean():.3f} |", flush=True)


def real(_):
    print("| study | together | each block alone | CPU seconds |\n|---|---|---|---|")
    for study, names, target, groups in (
        ("tcga_breast_multi", ("mrna", "mirna", "protein"), "label", None),
        ("labor_multi", ("cytof", "proteomics"), "label", "patient"),
        ("tcga_acc_multi", ("mrna", "cnv", "mirna", "rppa", "mutations"), "C1A.C1B", None),
    ):
        if (OMICS / study).exists():
            X = {name: pd.read_csv(OMICS / study / f"{name}.csv.gz", index_col=0) for name in names}
            labels, start = pd.read_csv(OMICS / study / "labels.csv", index_col=0), time.process_time()
            summary = session_summary(X, labels[target], groups=groups and labels[groups])
            alone = ", ".join(f"{row['block']} {row['score_alone']:.3f}" for row in summary["blocks"])
            print(f"| {study} | {summary['score']:.3f} | {alone} | {time.process_time() - start:.0f} |")


if __name__ == "__main__":
    parts = {"finding": (finding, 20), "verdict": (verdict, 200), "real": (real, 1)}
    for part in sys.argv[1:2] or parts:
        parts[part][0](int(sys.argv[2]) if sys.argv[2:] else parts[part][1])
