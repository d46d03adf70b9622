"""The elastic net against python-glmnet on the same rows, folds and whole path of penalties.

python -m benchmarks.solver              CPU time for each experiment
python -m benchmarks.solver agreement    the table of docs/solver.md
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.glmnet_peer import glmnet_path, peer_experiment
from benchmarks.harness import Row, race, show
from benchmarks.omics import omics
from palladio_ray.config import validate
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.execution.tasks import Task, Work, run_task
from palladio_ray.experiments.experiment import Experiments
from palladio_ray.filesystem import Folder
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training
from tests.support.solver import whole_path
from tests.support.trainings import outcome_of

KINDS = ("regular", "permutation")


def dataset_of(X, y, classes):
    samples, features = (tuple(map(str, range(count))) for count in X.shape)
    return Dataset(np.ascontiguousarray(X), outcome_of(y, classes), samples, Variables(features))


def simulated(n, p, classes=2, correlation=0.0):
    """Twenty features shifted by 0.7 for each class, among blocks of 50 with the given correlation."""
    rng = np.random.default_rng(0)
    X = np.sqrt(1 - correlation) * rng.normal(size=(n, p))
    X += np.sqrt(correlation) * rng.normal(size=(n, p // 50)).repeat(50, axis=1)
    y = np.arange(n) % (classes or 2)
    for c in range(1, classes or 2):
        X[y == c, 20 * (c - 1) : 20 * c] += 0.7
    return dataset_of(X, y if classes else y + 0.3 * rng.normal(size=n), classes)


def breast_cancer():
    from sklearn.datasets import load_breast_cancer

    return dataset_of(*load_breast_cancer(return_X_y=True), 2)


# Name, data, l1_ratio, experiments of each kind, and the target.
CASES = [
    ("Golub, 38 x 7,129", partial(omics, "golub"), 0.5, 50, 6),
    ("100 x 20,000", partial(simulated, 100, 20_000), 0.5, 6, 8),
    ("400 x 20,000", partial(simulated, 400, 20_000), 0.5, 2, 5),
    ("100 x 20,000, correlation 0.8", partial(simulated, 100, 20_000, correlation=0.8), 0.5, 4, None),
    ("lasso, Golub", partial(omics, "golub"), 1.0, 20, 3),
    ("lasso, colon, 62 x 2,000", partial(omics, "alon_colon"), 1.0, 20, 3),
    ("lasso, prostate, 102 x 12,600", partial(omics, "singh_prostate"), 1.0, 5, 3),
    ("lasso, miRNA counts, 58 x 714", partial(omics, "cervical_mirna_counts"), 1.0, 30, 3),
    ("regression, riboflavin, 71 x 4,088", partial(omics, "riboflavin"), 0.5, 20, 3),
    ("regression, CyTOF, 150 x 1,502", partial(omics, "labor_cytof"), 0.5, 10, 3),
    ("4 classes, Khan, 83 x 2,308", partial(omics, "khan_srbct"), 0.5, 4, 3),
    ("21% missing, Alzheimer, 197 x 1,542", partial(omics, "alzheimer_csf"), 0.5, 6, 3),
    ("tall, breast cancer, 569 x 30", breast_cancer, 0.5, 15, 2),
    ("tall, 5,000 x 200", partial(simulated, 5000, 200), 0.5, 2, 2),
    ("tall regression, 5,000 x 200", partial(simulated, 5000, 200, 0), 0.5, 2, None),
    # The solver was not tuned on these.
    ("60 x 50,000", partial(simulated, 60, 50_000), 0.5, 2, None),
    ("1,000 x 1,000, correlation 0.5", partial(simulated, 1000, 1000, correlation=0.5), 0.5, 1, None),
    ("5 classes, 150 x 5,000", partial(simulated, 150, 5000, 5), 0.5, 1, None),
    ("lasso regression, 200 x 5,000, correlation 0.9", partial(simulated, 200, 5000, 0, 0.9), 1.0, 2, None),
]


class _Recording(Experiments):
    """Remembers each training set, so that the peer gets the very same."""

    @property
    def model(self):
        return SimpleNamespace(fit=self._recorded)

    def _recorded(self, training):
        self.training = training
        return super().model.fit(training)


def _compare(dataset, l1_ratio, count):
    """Our time includes splitting, predicting and storing. The peer is handed its splits."""
    settings = validate({"model": {"l1_ratio": l1_ratio}})
    recording, cases = _Recording(dataset, settings), []
    for kind in KINDS:
        for number in range(count):
            result = recording.run(kind, number)
            assert result.warning is None, result.warning
            cases.append((recording.training, result.test))

    def ours():
        with tempfile.TemporaryDirectory() as out:
            work = Work(Experiments(dataset, settings), Folder(out), "0")
            for kind in KINDS:
                run_task(work, Task(kind, range(count)))

    def peer():
        with threadpool_limits(1):
            for training, test in cases:
                peer_experiment(
                    dataset.X,
                    training.rows,
                    training.outcome.values,
                    training.folds,
                    test,
                    dataset.outcome.task,
                    l1_ratio,
                )

    return [seconds / len(cases) for seconds in race(ours, peer, clock=time.process_time)]


def measure() -> Iterator[Row]:
    for name, load, l1_ratio, count, target in CASES:
        if dataset := load():
            yield Row(f"One experiment: {name}", *_compare(dataset, l1_ratio, count), "python-glmnet", target)


def _differences(dataset, model):
    """The largest gap to glmnet's standardised coefficients on the whole path, at two of its tolerances."""
    settings, rows = validate({"model": model}), np.arange(len(dataset.y))
    training = Training(dataset.X, dataset.columns, rows, dataset.outcome, rows % 5)
    scaling = Scaling(training, settings)
    path, fit = whole_path(scaling, settings.model), scaling.refit
    columns = scaling.columns(fit)
    ours = np.zeros((dataset.X.shape[1], path.held_out(slice(None)).shape[2], len(path.alphas)))
    for step in range(len(path.alphas)):
        used, ours[used, :, step], _ = path.solution(fit, step)
    for tol in (1e-12, 1e-16):
        X = scaling.matrix(fit, rows, columns)
        peer = glmnet_path(
            X, dataset.y, scaling.weights[fit], dataset.outcome.task, path.alphas, path.l1_ratio, tol
        )
        gaps = ours.copy()
        gaps[columns[peer.columns]] -= peer.coefficients
        yield np.abs(gaps).max() / (dataset.y.std() if dataset.outcome.task == "regression" else 1)


def agreement():
    print("| data | elastic net | without class weights | lasso |\n|---|---|---|---|")
    names = ("golub", "alon_colon", "singh_prostate", "alzheimer_csf", "khan_srbct", "riboflavin")
    datasets = {name: omics(name) for name in names}
    datasets |= {"569 x 30, breast cancer": breast_cancer(), "5,000 x 200": simulated(5000, 200)}
    for name, dataset in datasets.items():
        if dataset:
            models = ({}, {"class_weight": "none"}, {"l1_ratio": 1.0})
            cells = ("{:.0e} ({:.0e})".format(*_differences(dataset, model)) for model in models)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    agreement() if sys.argv[1:] == ["agreement"] else show(measure())
