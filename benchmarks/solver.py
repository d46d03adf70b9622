"""The elastic net against the fastest of python-glmnet, adelie and R's glmnet, on the same rows and folds.

python -m benchmarks.solver [ROW...]     CPU time for an experiment, in the rows whose names hold any ROW
python -m benchmarks.solver agreement    the coefficients' table of docs/solver.md
"""

import sys
import tempfile
import time
from functools import partial
from types import SimpleNamespace

import llvmlite.binding
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.glmnet_peer import glmnet_path
from benchmarks.harness import amount, race
from benchmarks.omics import omics
from benchmarks.peers import peer_times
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


def simulated(n, p, classes=2, correlation=0.33, causes=10, noise=1.0):
    """Features in blocks of 50 with the given correlation. A few, spread over the blocks, set the outcome."""
    rng = np.random.default_rng(0)
    X = np.sqrt(1 - correlation) * rng.normal(size=(n, p))
    X += np.sqrt(correlation) * rng.normal(size=(n, p // 50)).repeat(50, axis=1)
    slopes = rng.normal(size=(causes, classes)) if classes > 2 else np.ones((causes, 1))
    scores = X[:, :: p // causes][:, :causes] @ (slopes / np.sqrt((slopes**2).mean(axis=0)))
    scores += noise * rng.normal(size=scores.shape)
    y = scores.argmax(axis=1) if classes > 2 else (scores[:, 0] > 0).astype(int) if classes else scores[:, 0]
    return dataset_of(X, y, classes)


def breast_cancer():
    from sklearn.datasets import load_breast_cancer

    return dataset_of(*load_breast_cancer(return_X_y=True), 2)


# Name, data, l1_ratio, and experiments of each kind.
CASES = [
    ("Golub, 38 x 7,129", partial(omics, "golub"), 0.5, 20),
    ("110 x 18,000", partial(simulated, 110, 18_000), 0.5, 3),
    ("380 x 21,000", partial(simulated, 380, 21_000), 0.5, 1),
    ("1,200 x 15,000", partial(simulated, 1200, 15_000), 0.5, 1),
    ("2,000 x 2,000", partial(simulated, 2000, 2000), 0.5, 1),
    ("8,000 x 1,500", partial(simulated, 8000, 1500), 0.5, 1),
    ("regression, riboflavin, 71 x 4,088", partial(omics, "riboflavin"), 0.5, 10),
    ("regression, 110 x 18,000", partial(simulated, 110, 18_000, 0), 0.5, 3),
    ("regression, 2,000 x 2,000", partial(simulated, 2000, 2000, 0), 0.5, 1),
    ("lasso, prostate, 102 x 12,600", partial(omics, "singh_prostate"), 1.0, 4),
    ("lasso, 2,000 x 2,000", partial(simulated, 2000, 2000), 1.0, 1),
    ("4 classes, Khan, 83 x 2,308", partial(omics, "khan_srbct"), 0.5, 4),
    ("4 classes, 1,000 x 2,000", partial(simulated, 1000, 2000, 4), 0.5, 1),
    ("21% missing, Alzheimer, 197 x 1,542", partial(omics, "alzheimer_csf"), 0.5, 4),
    ("tall, breast cancer, 569 x 30", breast_cancer, 0.5, 10),
    ("tall regression, 5,000 x 200", partial(simulated, 5000, 200, 0), 0.5, 2),
    # The solver was not tuned on these.
    ("fresh: 3,000 x 5,000, correlation 0.7", partial(simulated, 3000, 5000, correlation=0.7), 0.5, 1),
    ("fresh: regression, 4,000 x 1,000, 200 causes", partial(simulated, 4000, 1000, 0, causes=200), 0.5, 1),
    ("fresh: 10 classes, 800 x 3,000", partial(simulated, 800, 3000, 10), 0.5, 1),
]


def settings_of(l1_ratio, **model):
    """With the fill that the peers use."""
    return validate({"model": {"l1_ratio": l1_ratio, **model}, "preprocess": {"impute": "median"}})


class _Recording(Experiments):
    """Remembers each training set, so that the peer gets the very same."""

    @property
    def model(self):
        return SimpleNamespace(fit=self._recorded)

    def _recorded(self, training):
        self.training = training
        return super().model.fit(training)


def peers(dataset, l1_ratio, count):
    """By peer, CPU seconds for an experiment. It is handed its splits, and the matrix after any transform."""
    recording, cases = _Recording(dataset, settings_of(l1_ratio)), []
    for kind in KINDS:
        for number in range(count):
            result = recording.run(kind, number)
            assert result.warning is None, result.warning
            assert recording.training.X is recording.dataset.X, "the peers would be given other values"
            cases.append((recording.training, result.test, result.search.grid["alpha"]))
            if not number and kind == "regular":
                chosen = result.search.chosen
    times = peer_times(recording.dataset.X, dataset.outcome.task, l1_ratio, cases)
    for name, (_, choices) in times.items():
        if abs(choices[0] - chosen) > 1:
            print(f"{name} chose penalty {choices[0]}, and we chose {chosen}.", file=sys.stderr)
    return {name: seconds / len(cases) for name, (seconds, _) in times.items()}


def ours(dataset, l1_ratio, count, rounds=3):
    """By default and on the whole path. These times include splitting, predicting and storing."""

    def run(experiments):
        with tempfile.TemporaryDirectory() as out:
            work = Work(experiments, Folder(out), "0")
            for kind in KINDS:
                run_task(work, Task(kind, range(count)))

    both = settings_of(l1_ratio), settings_of(l1_ratio, patience=0)
    runners = [partial(run, Experiments(dataset, settings)) for settings in both]
    times = race(*runners, rounds=rounds, clock=time.process_time)
    return [seconds / (count * len(KINDS)) for seconds in times]


def measure(wanted, cases=CASES, names=("python-glmnet", "adelie", "R glmnet")):
    features = llvmlite.binding.get_host_cpu_features()
    width = (
        "512 bits (AVX-512)"
        if features.get("avx512f")
        else "256 bits (AVX2)"
        if features.get("avx2")
        else "128 bits"
    )
    print(f"The processor's vectors have {width}.\n")
    print(
        "| work | ours, ended early | ours, whole path",
        *names,
        "ahead, ended early | ahead, whole path |",
        sep=" | ",
    )
    print("|---" * 8 + "|")
    for name, load, *how in cases:
        if any(part in name for part in wanted or [""]) and (dataset := load()):
            with threadpool_limits(1):
                others, own = peers(dataset, *how), ours(dataset, *how)
            cells = [*map(amount, own), *(amount(others[peer]) if peer in others else "" for peer in names)]
            cells += [f"{min(others.values()) / seconds:.1f}" for seconds in own]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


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
    agreement() if sys.argv[1:] == ["agreement"] else measure(sys.argv[1:])
