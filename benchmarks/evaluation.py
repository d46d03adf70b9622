"""ROC curves and the evaluate command against scikit-learn, and the size of the largest reports."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn import metrics

from benchmarks.harness import Row, command, race, show
from palladio_ray.evaluation import evaluate_classes
from palladio_ray.metrics.cases import Cases
from palladio_ray.metrics.roc import roc_curve

# The same tables as `evaluate --no-report`, less the intervals and the checks of the input.
PEER = """
import sys, numpy as np, pandas as pd
from sklearn import calibration, metrics
table, out = pd.read_csv(sys.argv[1]), sys.argv[2]
states, curves, bins = np.array(["A", "B", "C"]), [], []
for state in states:
    actual, score = table.actual == state, table["p_" + state]
    fpr, tpr, thresholds = metrics.roc_curve(actual, score, drop_intermediate=False)
    metrics.auc(fpr, tpr), metrics.average_precision_score(actual, score)
    bins.append(calibration.calibration_curve(actual, score, n_bins=10))
    curves.append(pd.DataFrame({"state": state, "threshold": thresholds, "fpr": fpr, "tpr": tpr}))
predicted = states[table[["p_A", "p_B", "p_C"]].to_numpy().argmax(axis=1)]
pd.concat(curves).to_parquet(out + "/roc.parquet")
pd.DataFrame(metrics.confusion_matrix(table.actual, predicted), columns=states).to_parquet(out + "/m.parquet")
pd.DataFrame({"actual": table.actual, "predicted": predicted}).to_parquet(out + "/assignments.parquet")
"""


def simulated(n: int, k: int) -> Cases:
    rng = np.random.default_rng(0)
    actual = rng.integers(k, size=n)
    odds = np.exp(rng.normal(size=(k, n)) + 1.5 * (np.arange(k)[:, None] == actual))
    return Cases(tuple("ABC"[:k]), actual, (odds / odds.sum(axis=0)).T)


def curve(work: str, is_positive: np.ndarray, score: np.ndarray) -> Row:
    def ours() -> float:
        roc = roc_curve(is_positive, score)
        assert roc.fpr[-1] == roc.tpr[-1] == 1
        return roc.auc

    def peer() -> float:
        return metrics.auc(*metrics.roc_curve(is_positive, score, drop_intermediate=False)[:2])

    assert abs(ours() - peer()) < 1e-9
    return Row(work, *race(ours, peer), "scikit-learn")


def whole_command(n: int, folder: Path) -> Iterator[Row]:
    cases, table = simulated(n, 3), folder / "table.csv"
    columns = {f"p_{state}": score.round(6) for state, score in zip("ABC", cases.scores.T, strict=True)}
    pyarrow.csv.write_csv(pa.table({"actual": np.array(cases.states)[cases.actual], **columns}), table)
    arguments = ("evaluate", table, "--actual", "actual", "--out", folder / "ours")
    tables, peer, report = race(
        lambda: command(*arguments, "--no-report"),
        lambda: subprocess.run([sys.executable, "-c", PEER, table, folder], check=True),
        lambda: command(*arguments),
    )
    yield Row(f"`evaluate --no-report`, CSV of {n:,} rows x 3 states", tables, peer, "pandas, scikit-learn")
    yield Row("the same, with figures and report", report)


def measure() -> Iterator[Row]:
    is_positive, score = simulated(10_000_000, 2).against_rest("B")
    yield curve("ROC and AUC, 10,000,000 rows", is_positive, score)
    yield curve("ROC and AUC, 10,000,000 rows, 1,001 distinct scores", is_positive, score.round(3))
    yield curve("ROC and AUC, 10,000 rows", is_positive[:10_000], score[:10_000])
    with tempfile.TemporaryDirectory() as folder:
        for n in (1000, 1_000_000):
            yield from whole_command(n, Path(folder))
    page = evaluate_classes(simulated(10_000_000, 3), rule="threshold").report()["report.html"]
    yield Row("report.html, 10,000,000 rows x 3 states", len(page) / 1e6, unit="MB")


if __name__ == "__main__":
    show(measure())
