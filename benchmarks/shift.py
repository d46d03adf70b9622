"""The covariate shift of the four methods on real ARFF and KEEL files, as a Markdown table."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import OMICS
from palladio_ray.arrays import Floats
from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_dataset
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import TITLES, assign_folds
from palladio_ray.splits.shift import covariate_shift

# Every file with classes, and its target where that has to be named. iris.dat has the data of iris.arff.
FILES = {
    "iris.arff": None,
    "labor.arff": None,
    "vote.arff": None,
    "credit-g.arff": None,
    "breast-cancer.arff": None,
    "australian-sparse.arff": "Y",
    "medical-train.arff": "Class-44-786_07",
    "ecoli1.dat": None,
    "abalone9-18.dat": None,
    "cleveland-0_vs_4.dat": None,
}
SEEDS = 100


def mean_shifts(name: str, fold_counts: tuple[int, ...], n_seeds: int) -> Iterator[Floats]:
    """For each count of folds, [method, seed]: the mean over the folds."""
    dataset = load_dataset(DataSettings(path=str(OMICS.parent / "formats" / name), target=FILES[name]))
    space = Space.of(dataset)
    for k in fold_counts:
        folds = [
            assign_folds(m, dataset.y, k, seed, 0, space=space) for m in TITLES for seed in range(n_seeds)
        ]
        yield covariate_shift(space, np.array(folds)).mean(axis=1).reshape(len(TITLES), n_seeds)


def main() -> None:
    counts, others = (2, 5, 10), list(TITLES.values())[1:]
    print("| data |", " | ".join(f"{k}: {title}" for k in counts for title in ["SCV", *others]), "|")
    print("|---" * (1 + 4 * len(counts)) + "|")
    errors = []
    for name in FILES:
        cells = []
        for shifts in mean_shifts(name, counts, SEEDS):
            means = shifts.mean(axis=1)
            errors += list(shifts.std(axis=1) / means / np.sqrt(SEEDS))
            cells.append(f"{means[0]:#.2g}")
            for ratio, should_exceed in zip(means[1:] / means[0], (False, False, True), strict=True):
                cells.append(f"{ratio:.2f}" if (ratio > 1) == should_exceed else f"**{ratio:.2f}**")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    print(f"\nThe largest standard error of a mean is {max(errors):.0%} of it.")


if __name__ == "__main__":
    main()
