"""What ending the path early changes on the public studies beside the checkout, and on large simulated ones.

python -m benchmarks.patience [EXPERIMENTS [MODEL [STUDY...]]]
"""

import sys
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import cox
from benchmarks.harness import OMICS
from benchmarks.solver import simulated
from palladio_ray.config import validate
from palladio_ray.data import load_dataset
from palladio_ray.experiments.experiment import Experiments

# How each study's samples are related, where they are.
DESIGNS = {
    "labor_cytof": {"metadata": str(OMICS / "labor_cytof/groups.csv"), "groups": "group"},
    "labor_multi": {"groups": "patient"},
    "kostic_crc_16s": {"groups": "patient"},
    "ipf_single_cell": {"labels": None, "target": "disease", "groups": "subject", "pool": "none"},
    "tcga_acc_multi": {"target": "C1A.C1B"},
}

# No public study has the 1,000 rows beyond which a smaller rise ends the path.
LARGE = {
    "simulated, 3,000 x 400": partial(simulated, 3000, 400),
    "simulated, 3,000 x 400, all faint causes": partial(simulated, 3000, 400, 2, 0, causes=400, noise=45),
    "simulated regression, 3,000 x 400": partial(simulated, 3000, 400, 0),
    "simulated survival, 3,000 x 400": partial(cox.simulated, 3000, 400),
}


def studies():
    for folder in sorted(OMICS.glob("*/")):
        header = (folder / "labels.csv").read_text().partition("\n")[0].split(",")
        files = [path for path in sorted(folder.iterdir()) if not path.match("test_*")]
        paths = {p.name.split(".")[0]: str(p) for p in files if p.stem not in ("labels", "groups")}
        data = {"path": paths if len(paths) > 1 else paths.popitem()[1], "labels": str(folder / "labels.csv")}
        data |= {} if header[1] == "time" else {"target": header[1]}
        yield folder.name, partial(load_dataset, validate({"data": data | DESIGNS.get(folder.name, {})}).data)
    yield from LARGE.items()


def outcomes(experiments, kind, count):
    """By experiment: the candidate chosen, the share of them that was tried, and the test score."""
    outcome, rows = experiments.dataset.outcome, []
    metric = next(iter(outcome.metrics.values()))
    for number in range(count):
        result = experiments.run(kind, number)
        prediction, sizes = result.prediction, np.array([len(result.test)])
        sets = outcome[result.test].test_sets(sizes, prediction.predicted, prediction.scores)
        rows.append((result.search.chosen, np.isfinite(result.search.scores).mean(), metric.compute(sets)[0]))
    return np.transpose(rows)


def main(count="100", name="elastic_net", *wanted):
    print("| study | same choice | shuffled | change in mean score | shuffled | path walked | shuffled |")
    print("|---" * 7 + "|")
    for study, load in studies():
        if wanted and not any(part in study for part in wanted):
            continue
        early, whole = (validate({"model": {"name": name, **m}}) for m in ({}, {"patience": 0}))
        dataset, cells = load(), []
        both = [Experiments(dataset, settings) for settings in (early, whole)]
        for kind in ("regular", "permutation"):
            ended, full = (outcomes(experiments, kind, int(count)) for experiments in both)
            same, change = np.mean(ended[0] == full[0]), np.nanmean(ended[2] - full[2])
            cells.append((f"{same:.0%}", f"{change:+.4f}" if change else "0", f"{ended[1].mean():.0%}"))
        print(f"| {study} | {' | '.join(np.transpose(cells).ravel())} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
