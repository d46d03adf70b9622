"""How often an unused column is called linked, or a feature shifted: python -m benchmarks.cautions"""

import numpy as np

from palladio_ray.data.others import associations
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.outcomes import Regression, classified
from palladio_ray.session.use.cautions import shifts

STUDIES = 1000


def any_linked(rng, task, repeats, effect):
    """60 subjects with five columns, of which age is `effect` standard deviations higher in one third."""
    codes = np.arange(60) % 3
    others = {
        "age": rng.normal(size=60) + effect * (codes == 0),
        "crp": np.exp(2 * rng.normal(size=60)),
        "sex": rng.integers(2, size=60),
        "smoker": (rng.random(60) < 0.1).astype(int),
        "ward": rng.integers(8, size=60),
    }
    outcome = {
        "binary": classified((codes == 0).astype(int), ("a", "b")),
        "multiclass": classified(codes, ("a", "b", "c")),
        "regression": Regression((codes == 0) + 0.2 * rng.normal(size=60)),
    }[task]
    rows = np.repeat(np.arange(60), repeats)
    others = {name: values[rows] for name, values in others.items()}
    groups = rows if repeats > 1 else None
    study = Dataset(np.empty((len(rows), 0)), outcome[rows], (), Variables(), groups=groups, others=others)
    return any(row["linked"] for row in associations(study))


def any_shifted(rng, draw, n, shift):
    """A model of 50 features trained on 60 samples, of which the first has moved in a cohort of n."""
    training, cohort = draw(rng, (60, 50)), draw(rng, (n, 50))
    median, spread = np.median(training, axis=0), training.std(axis=0)
    cohort[:, 0] += shift * spread[0]
    return shifts((cohort - median) / spread, (training.mean(axis=0) - median) / spread, 60).any()


def row(title, trial, cases):
    rng = np.random.default_rng(2)
    shares = (np.mean([trial(rng, *case) for _ in range(STUDIES)]) for case in cases)
    print(f"| {title} |", " | ".join(f"{share:.1%}" for share in shares), "|")


def main():
    print("| any column linked | none is | age, by 1 SD |\n|---|---|---|")
    for task, repeats in (("binary", 1), ("multiclass", 1), ("regression", 1), ("binary", 4)):
        row(f"{task}, {repeats} a subject", any_linked, [(task, repeats, effect) for effect in (0, 1)])
    print("\n| any feature shifted | none has | one, by 2 SD | by 3 SD |\n|---|---|---|---|")
    draws = {
        "normal": lambda rng, shape: rng.normal(size=shape),
        "log-normal": lambda rng, shape: rng.lognormal(size=shape),
        "0 and 1": lambda rng, shape: rng.integers(2, size=shape).astype(float),
    }
    for name, draw in draws.items():
        for n in (5, 10, 40):
            row(f"{name}, {n} new samples", any_shifted, [(draw, n, shift) for shift in (0, 2, 3)])


if __name__ == "__main__":
    main()
