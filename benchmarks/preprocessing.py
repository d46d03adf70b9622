"""The figures of docs/preprocessing.md.

python -m benchmarks.preprocessing [studies | depth | hidden | missing | spiked | batches]... [DATA_SETS]
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import REFERENCES
from benchmarks.designs import is_significant
from benchmarks.harness import OMICS, command
from benchmarks.omics import files
from benchmarks.simulation import mean_and_error, session_summary
from palladio_ray.config import validate
from palladio_ray.data import from_arrays, load_dataset
from palladio_ray.experiments.experiment import Experiments

# The best mean balanced accuracy over 60 other splits, among five ways to transform the values beforehand.
BEST = {
    "cervical_mirna_counts": 0.975,
    "gtex_cortex_counts": 0.903,
    "kostic_crc_16s": 0.755,
    "digester_16s_batches": 0.965,
    "crc_5cohorts": 0.767,
    "lung_gcms": 0.718,
    "yachida_crc_metabolites": 0.643,
    "alzheimer_csf": 0.822,
    "alon_colon": 0.866,
}
SITES = {"crc_5cohorts": "study", "digester_16s_batches": "batch", "alzheimer_csf": "group"}
AS_GIVEN = {"transform": "none", "impute": "median"}
N = 60
Y = np.arange(N) % 2


def accuracy(actual, predicted):
    return np.mean([np.mean(predicted[actual == code] == code) for code in np.unique(actual)])


def score(bench, splits=100):
    results = (bench.run("regular", number) for number in range(splits))
    return np.mean([accuracy(result.actual, result.prediction.predicted) for result in results])


def simulated(X, seed, y=Y, **sections):
    settings = validate({"seed": seed, **sections})
    return Experiments(from_arrays(X, y, settings=settings.data), settings)


def study(name, preprocess, strata="none"):
    path, labels = files(name)
    data = {"path": str(path), "labels": str(labels), "strata": strata}
    data |= {"target": "status" if name == "golub" else "label"}
    if name == "kostic_crc_16s":
        data["groups"] = "patient"
    if strata == "group":
        data["metadata"] = str(path.with_name("groups.csv"))
    settings = validate({"data": data, "preprocess": preprocess})
    if name != "yachida_crc_metabolites":
        return Experiments(load_dataset(settings.data), settings)
    X, stage = pd.read_csv(path, index_col=0), pd.read_csv(labels, index_col=0)["label"]
    kept = stage.isin(["Healthy", "Stage_I_II", "Stage_III_IV"])
    return simulated(X[kept], 0, stage[kept] == "Healthy", preprocess=preprocess, data={"strata": strata})


def studies(count):
    print(
        "| study | transform | missing values | score | as given | best by hand |\n|---|---|---|---|---|---|"
    )
    gains = []
    for name in BEST | REFERENCES:
        chosen = (bench := study(name, {})).settings.preprocess
        if (chosen.transform, chosen.impute) == ("none", "median"):
            print(f"| {name} | none | median | unchanged | | |")
            continue
        ours, given = score(bench), score(study(name, AS_GIVEN))
        gains += [ours - given] * (name in BEST)
        cells = name, chosen.transform, chosen.impute, f"{ours:.3f}", f"{given:.3f}", str(BEST.get(name, ""))
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nMean gain over the values as given: {np.mean(gains):.3f}")


def sequenced(seed, level, deeper, fold=1.0):
    """1,000 genes. In cases, which are `deeper` times as deep, 20 of them are `fold` times as high."""
    rng = np.random.default_rng([15, seed])
    depths = np.exp(rng.normal(0, 0.25, N)) * np.where(Y, deeper, 1)
    mean = np.exp(rng.normal(level, 2, 1000)) * depths[:, None]
    mean[:, :20] *= np.where(Y, fold, 1)[:, None]
    return rng.poisson(rng.gamma(5, mean / 5))


def depth(count):
    def rate(sets, *design):
        return mean_and_error([is_significant(simulated(sequenced(s, *design), s)) for s in range(sets)])

    print("| counts | false positives | power | power at equal depths |\n|---|---|---|---|")
    for name, level, fold in (("deep", 4, 1.5), ("mostly zeros", 0, 1.7)):
        cells = rate(count, level, 1.8), *(rate(count // 4, level, deeper, fold) for deeper in (1.8, 1))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nMostly zeros, with cases five times as deep: {rate(count // 2, 0, 5)} false positives.")


def as_metaphlan(seed):
    """500 species that differ much between people, are absent from many, and need five reads to be seen."""
    rng = np.random.default_rng([16, seed])
    amounts = np.exp(rng.normal(0, 2.5, 500) + 1.5 * rng.normal(size=(N, 500)))
    amounts *= rng.random((N, 500)) < rng.random(500)
    depths, markers = 1e5 * np.exp(rng.normal(0, 0.25, N)) * np.where(Y, 1.8, 1), rng.lognormal(0, 0.4, 500)
    reads = rng.poisson(amounts * markers * (depths / amounts.sum(axis=1))[:, None])
    rates = np.where(reads >= 5, reads, 0) / markers
    return (rates / rates.sum(axis=1, keepdims=True) * 100).round(5)


def with_zeros(seed):
    rng = np.random.default_rng([16, seed])
    logs = rng.normal(15, 1.5, 400) + 0.6 * rng.normal(size=(N, 400)) + 0.2 * rng.normal(size=(N, 1))
    logs += np.log(1.8) * Y[:, None]
    return np.where(logs < np.quantile(logs, 0.3), 0, np.exp(logs))


def shallow_run(seed):
    """Twelve controls have a tenth of the reads."""
    kept = np.where((Y == 0) & (np.arange(N) < 24), 0.1, 1)
    return np.random.default_rng([16, seed]).binomial(sequenced(seed, 0, 1), kept[:, None])


def hidden(count):
    print("| table | false positives |\n|---|---|")
    for table in (as_metaphlan, with_zeros, shallow_run):
        found = [is_significant(simulated(table(seed), seed)) for seed in range(1000, 1000 + count // 2)]
        print(f"| {table.__name__} | {mean_and_error(found)} |", flush=True)


def with_gaps(seed, low, random):
    """200 proteins, ten of them higher in cases. The lowest values are lost, and some at random."""
    rng = np.random.default_rng([15, seed])
    logs = rng.normal(15, 1.5, 200) + 0.6 * rng.normal(size=(N, 200))
    logs[:, :10] += 0.55 * Y[:, None]
    lost = (logs < np.quantile(logs, low)) | (rng.random(logs.shape) < random)
    return np.where(lost, np.nan, np.exp(logs))


def overloaded(seed):
    rng = np.random.default_rng([15, seed])
    logs = rng.normal(15, 1.5, 400) + 0.6 * rng.normal(size=(N, 400)) + 0.2 * rng.normal(size=(N, 1))
    logs += np.log(1.5) * Y[:, None]
    return simulated(np.where(logs < np.quantile(logs, 0.2), np.nan, np.exp(logs)), seed)


def missing(count):
    print('| missing | chosen: low | "auto" | "median" |\n|---|---|---|---|')
    for low, random in ((0.3, 0), (0.2, 0.05), (0.05, 0.05), (0, 0.05), (0, 0.3)):
        auto, median = (
            [simulated(with_gaps(s, low, random), s, preprocess={"impute": how}) for s in range(count // 4)]
            for how in ("auto", "median")
        )
        chosen = np.mean([bench.settings.preprocess.impute == "low" for bench in auto])
        scores = [np.mean([score(bench, 8) for bench in own]) for own in (auto, median)]
        print(f"| {low:.0%} low, {random:.0%} at random | {chosen:.0%} | {scores[0]:.3f} | {scores[1]:.3f} |")
    rate = mean_and_error([is_significant(overloaded(seed)) for seed in range(count * 2 // 5)])
    print(f"\nCases that were loaded 1.5 times as much, without biology, are significant in {rate}.")
    found, false = [], []
    for seed in range(count // 10):
        X = with_gaps(seed, 0.1, 0)[:, 10:]
        X[:, 0] = np.where(Y, np.exp(np.random.default_rng(seed).normal(15, 0.6, N)), np.nan)
        confirmed = session_summary(X, Y, seed=seed, experiments={"permutation": 0})["confirmed"]
        found.append("x0" in confirmed)
        false.append(len(set(confirmed) - {"x0"}) / max(len(confirmed), 1))
    print(f"\nA protein of one class only is confirmed in {mean_and_error(found)} of {len(found)} data sets,")
    print(f"with {mean_and_error(false)} false discoveries.")


def spiked_proteins(folder, *flags):
    """The docs' MaxQuant recipe on PXD001819: the confirmed proteins, and those that were spiked in."""
    source = OMICS.with_name("formats") / "proteinGroups.txt.gz"
    table = pd.read_csv(source, sep="\t", index_col=0)
    amol = {name: int(re.search(r"(\d+)amol", name)[1]) for name in table.filter(like="LFQ intensity")}
    rows = [
        f"{name},{'high' if own >= 5000 else 'low'}" for name, own in amol.items() if not 500 < own < 5000
    ]
    (folder / "labels.csv").write_text("\n".join(["sample,spike", *rows]))
    page = (Path(__file__).parents[1] / "docs/inputs.md").read_text()
    (folder / "recipe.toml").write_text("[data]\n" + re.search(r"# MaxQuant\n[^`]*", page)[0])
    command("run", folder / "recipe.toml", "--data", source, "--out", folder / "out", "--no-report", *flags)
    confirmed = pd.read_json(folder / "out/analysis/summary.json", typ="series")["confirmed"]
    human = table["Fasta headers"].str.contains("HUMAN", na=False) & ~table.index.str.contains("CON__")
    return set(confirmed), set(table.index[human])


def spiked(count):
    for impute in ("auto", "median"):
        with tempfile.TemporaryDirectory() as folder:
            confirmed, human = spiked_proteins(Path(folder), f"--set=preprocess.impute={impute}")
        print(
            f"{impute}: {len(confirmed & human)} of {len(human)} spiked, and {len(confirmed - human)} others"
        )


def within_sites(bench, splits=40):
    """Balanced accuracy overall, and averaged over the sites, where a site's share of cases is no help."""
    results = [bench.run("regular", number) for number in range(splits)]
    actual, predicted, site = np.hstack(
        [(own.actual, own.prediction.predicted, bench.dataset.strata[own.test]) for own in results]
    )
    mixed = [site == code for code in np.unique(site) if len(set(actual[site == code])) > 1]
    each = [accuracy(actual[rows], predicted[rows]) for rows in mixed]
    return f"{accuracy(actual, predicted):.3f} | {np.average(each, weights=np.sum(mixed, axis=1)):.3f}"


def confounded(seed):
    """No biology: the features follow the batch, and so does the outcome in 85% of the samples."""
    rng = np.random.default_rng([15, seed])
    batch = np.where(rng.random(N) < 0.85, Y, 1 - Y)
    X = np.column_stack([rng.normal(size=(N, 500)) + batch[:, None] * rng.normal(0, 0.8, 500), batch])
    return simulated(X, seed, data={"strata": "x500"}, preprocess={"batches": "remove"})


def batches(count):
    print("| study | kept | within sites | removed | within sites |\n|---|---|---|---|---|")
    for name, column in SITES.items():
        cells = [within_sites(study(name, {"batches": how}, column)) for how in ("keep", "remove")]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    rate = mean_and_error([is_significant(confounded(seed)) for seed in range(count // 2)])
    print(f"\nWith batches removed, a batch effect alone is significant in {rate} of {count // 2} data sets.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (studies, depth, hidden, missing, spiked, batches)}
    data_sets = next((int(word) for word in sys.argv[1:] if word.isdigit()), 200)
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or parts:
        parts[name](data_sets)
        print(flush=True)
