"""The verdict on studies that are not independent samples, when the user says nothing of their design.

python -m benchmarks.designs [DATA_SETS [DESIGN... | alone | real]]
"""

import sys
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import OMICS
from benchmarks.omics import files
from benchmarks.simulation import mean_and_error, session_summary
from palladio_ray.config import validate
from palladio_ray.data import from_arrays, load_dataset
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.kinds.relabelled import null_splits
from palladio_ray.experiments.sentence import design_sentence

N, P, PLANTED = 60, 500, 20
FIRST_SEED = 1000  # the rules were chosen on lower ones
VERDICT_ONLY = {"permutation": 0, "panels": False, "learning": False, "sites": False}


def frame(X, **columns):
    return {**{f"G{j}": values for j, values in enumerate(X.T)}, **columns}


def alike(rng, subject, correlation):
    shared, own = rng.normal(size=(2, len(subject), P))
    return np.sqrt(correlation) * shared[subject] + np.sqrt(1 - correlation) * own


def planted(X, y, shift):
    X[:, :PLANTED] += shift * (y - y.mean())[:, None]
    return X


# Each design gives the table, the outcome, the [data] settings of any user, and those of an expert.


def subjects(rng, signal):
    patient = np.arange(N) // 3
    X = planted(alike(rng, patient, 0.8), patient % 2, signal * 1.1)
    return frame(X, patient=patient), patient % 2, {}, {"groups": "patient"}


def replicates(rng, signal, correlation):
    """2, 3, 4 or 5 samples a subject, or from 1 to 5; nothing names them."""
    size = rng.integers(1, 6)
    subject = np.arange(N) // size if size > 1 else np.repeat(np.arange(N), rng.integers(1, 6, N))[:N]
    X = planted(alike(rng, subject, correlation), subject % 2, signal * 1.1)
    return frame(X), subject % 2, {}, {"groups": subject}


def hidden_replicates(rng, signal):
    """The same at 0.65, under 10 to 15 patterns that differ between replicates and outweigh all else."""
    table, y, data, expert = replicates(rng, signal, 0.65)
    count = rng.integers(10, 16)
    patterns = 0.6 * rng.normal(size=(N, count)) @ rng.normal(size=(count, P))
    return frame(np.column_stack(list(table.values())) + patterns), y, data, expert


def copies(rng, signal):
    subject = np.arange(N) // 2
    return frame(planted(alike(rng, subject, 1), subject % 2, signal)), subject % 2, {}, {"groups": subject}


def pairs(rng, signal):
    patient, y = np.arange(N) // 2, np.arange(N) % 2
    X = planted(alike(rng, patient, 0.5), y, signal * 0.45)
    return frame(X, patient=patient), y, {}, {"groups": "patient", "strata": "patient"}


def repeated_pairs(rng, signal):
    """Each patient's tumour and normal were measured once or twice."""
    tissue = np.repeat(np.arange(40), rng.integers(1, 3, 40))
    X = planted(alike(rng, tissue, 0.9) + alike(rng, tissue // 2, 1), tissue % 2, signal * 0.8)
    return frame(X, patient=tissue // 2), tissue % 2, {}, {"groups": "patient"}


def visits(rng, signal):
    """Regression: 1 to 4 visits, over which the outcome and the features drift, each on its own."""
    patient = np.repeat(np.arange(N), rng.integers(1, 5, N))[:N]
    time = np.arange(N) - np.searchsorted(patient, patient)
    y = rng.normal(size=N)[patient] + 0.5 * time
    X = alike(rng, patient, 0.8) + 0.3 * time[:, None] * rng.normal(size=(N, P))[patient]
    return frame(planted(X, y, signal * 0.35), patient=patient), y, {}, {"groups": "patient"}


def batch(rng, signal):
    y = np.arange(N) % 2
    plate = np.where(rng.random(N) < 0.85, y, 1 - y)
    X = planted(rng.normal(size=(N, P)) + plate[:, None] * rng.normal(0, 0.8, P), y, signal * 1.1)
    return frame(X, batch=plate), y, {}, {"strata": "batch"}


def crossed(rng, signal):
    """Each patient has 4 samples, in both of two batches. Most cases have three in the second."""
    patient = np.arange(N + 20) // 4
    y = patient % 2
    second = 1 + 2 * np.where(rng.random(len(y)) < 0.8, y, 1 - y)[patient * 4]
    plate = (np.arange(len(y)) % 4 < second).astype(int)
    X = planted(alike(rng, patient, 0.3) + plate[:, None] * rng.normal(0, 0.8, P), y, signal * 1.1)
    return frame(X, patient=patient, batch=plate), y, {}, {"groups": "patient", "strata": "batch"}


def curved(rng, signal):
    """The outcome and 30 features are U-shaped in age. The expert adds its square."""
    age = rng.uniform(-2, 2, N)
    y = (rng.random(N) < 1 / (1 + np.exp(2 * (1.3 - age**2)))).astype(int)
    X = planted(rng.normal(size=(N, P)), y, signal * 1.1)
    X[:, -30:] += 0.6 * age[:, None] ** 2
    expert = {"covariates": ["age", "square"], "curves": "none", "ignore": []}
    return frame(X, age=age, square=age**2), y, {"covariates": ["age"], "ignore": ["square"]}, expert


def wavy(rng, signal):
    """The same with a wave, which no parabola fits, and from faint to plain in the features."""
    age = rng.uniform(-2, 2, N)
    wave = np.sin(2.2 * age + rng.uniform(0, np.pi))
    y = (rng.random(N) < 1 / (1 + np.exp(-3 * wave))).astype(int)
    X = planted(rng.normal(size=(N, P)), y, signal * 1.1)
    X[:, -30:] += rng.uniform(0.2, 1) * wave[:, None]
    return frame(X, age=age), y, {"covariates": ["age"]}, {"curves": {"age": 4}}


DESIGNS = {
    f.__name__: f for f in (subjects, copies, pairs, repeated_pairs, visits, batch, crossed, curved, wavy)
}
DESIGNS |= {f"replicates_{r}": partial(replicates, correlation=r) for r in (0.5, 0.8)}
DESIGNS["hidden_replicates"] = hidden_replicates


def experiments_of(table, y, data, **sections):
    groups = data["groups"] if isinstance(data.get("groups"), np.ndarray) else None
    settings = validate({"data": data | ({} if groups is None else {"groups": "none"}), **sections})
    return Experiments(from_arrays(table, y, groups=groups, settings=settings.data), settings)


def is_significant(experiments):
    """A session's verdict, from no more relabellings than settle it."""
    outcome, section = experiments.dataset.outcome, experiments.settings.significance
    metric = next(iter(outcome.metrics.values()))

    def score(kind, numbers):
        return np.nanmean([score_of(metric, outcome, experiments.run(kind, number)) for number in numbers])

    observed, as_good = score("regular", range(experiments.settings.experiments.regular)), 0
    for first in range(0, section.relabellings * section.splits, section.splits):
        numbers = range(first, first + null_splits(experiments.settings))
        as_good += not score("relabelled", numbers) < observed - 1e-12
        if (1 + as_good) / (1 + section.relabellings) > section.level:
            return False
    return True


def score_of(metric, outcome, result):
    actual, prediction = outcome.restored(result.actual), result.prediction
    return metric.compute(actual.test_sets(np.array([len(actual)]), prediction.predicted, prediction.scores))[
        0
    ]


def on_noise(name, seed):
    """Whether there is a signal, and a confirmed feature. Only a whole session with a signal can have one."""
    table, y, data, _ = DESIGNS[name](np.random.default_rng([seed, 0]), False)
    if not is_significant(experiments_of(table, y, data, seed=seed)):
        return False, False
    return True, bool(session_summary(table, y, data=data, seed=seed, experiments=VERDICT_ONLY)["confirmed"])


def on_signal(name, seed):
    """Whether the default finds it, whether the expert does, and whether the two have one design."""
    table, y, data, expert = DESIGNS[name](np.random.default_rng([seed, 1]), True)
    default = experiments_of(table, y, data, seed=seed)
    by_hand = experiments_of(table, y, {"groups": "none", "strata": "none"} | data | expert, seed=seed)
    same = design_of(default.dataset) == design_of(by_hand.dataset)
    if same and seed % 5:  # they cannot differ, so a fifth of the studies will do
        return np.nan, np.nan, same
    found = is_significant(default)
    return found, found if same else is_significant(by_hand), same


def design_of(dataset):
    """The values, and who is with whom, whatever the groups and strata are called."""
    codes = (np.zeros(0) if own is None else own for own in (dataset.groups, dataset.strata))
    return dataset.fingerprint["values"], [(own[:, None] == own).tobytes() for own in codes]


def power(found, by_hand, same):
    """The two rates. A study that was not run counts as the mean of those like it that were."""
    usual = np.nanmean(found[same == 1]) if same.any() else 0
    return [f"{np.nan_to_num(own, nan=usual).mean():.0%}" for own in (found, by_hand)]


def joins_any(seed, n, kinds, correlation, counts):
    """Independent samples of a few kinds, each of which is within one class."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(kinds, size=n) if kinds > 2 else np.arange(n) % 2
    X = alike(rng, kind, correlation)
    if counts:
        X = rng.poisson(np.exp(X + rng.normal(0, 2, P) + rng.normal(0, 0.5, (n, 1))))
    return from_arrays(X, kind % 2, settings=validate({}).data).groups is not None


def alone(seeds):
    print(
        "\n| samples | kinds | correlation within one | nothing joined | as counts |\n|---|---|---|---|---|"
    )
    for study in ((60, 2, 0), (20, 2, 0.5), (60, 2, 0.5), (60, 4, 0.5), (60, 6, 0.5), (200, 10, 0.5)):
        cells = [
            mean_and_error([not joins_any(seed, *study, own) for seed in seeds]) for own in (False, True)
        ]
        print(f"| {' | '.join(map(str, [*study, *cells]))} |", flush=True)


def real():
    print("\n| study | design | signal |\n|---|---|---|")
    for name in sorted(folder.name for folder in OMICS.glob("*")):
        data, labels = files(name)
        if data.exists() and "event" not in (header := labels.read_text().partition("\n")[0].split(",")):
            settings = validate({"data": {"path": str(data), "labels": str(labels), "target": header[1]}})
            experiments = Experiments(load_dataset(settings.data), settings)
            sentence = design_sentence(experiments.dataset, experiments.settings)
            print(f"| {name} | {sentence} | {'yes' if is_significant(experiments) else 'no'} |", flush=True)


def main(count, names):
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    print("| design | false positives | any confirmed | same design | power | by hand |")
    print("|---|---|---|---|---|---|")
    with Parallel(n_jobs=-1) as parallel:
        for name in filter(DESIGNS.get, names):
            noise = np.transpose(parallel(delayed(on_noise)(name, seed) for seed in seeds))
            signal = np.transpose(parallel(delayed(on_signal)(name, seed) for seed in seeds[: count // 2]))
            cells = *map(mean_and_error, noise), f"{signal[2].mean():.0%}", *power(*signal)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    if "alone" in names:
        alone(seeds)
    if "real" in names:
        real()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:] or [*DESIGNS, "alone", "real"])
