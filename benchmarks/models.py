"""svm_rfe against scikit-learn's search over RFE, and the scikit-learn route against a plain loop.

python -m benchmarks.models             timings
python -m benchmarks.models accuracy    the table of docs/models.md
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.harness import Row, race, show
from benchmarks.omics import omics
from palladio_ray.config import validate
from palladio_ray.models import build_model, custom_code
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.splits.design import Design
from palladio_ray.training import Training

# PALLADIO's shape of search: 15 settings in 3 folds.
SIZES, CS, STEP, FOLDS = [10, 20, 50], [1e-4, 1e-3, 1e-2, 1e-1, 1.0], 0.3, 3
SVM_RFE = {
    "model": {"name": "svm_rfe", "sizes": SIZES, "C": CS, "step": STEP, "class_weight": "none"},
    "cv": {"scoring": "balanced_accuracy"},
}
RFE_SEARCH = GridSearchCV(
    make_pipeline(StandardScaler(), RFE(LinearSVC(random_state=0), step=STEP)),
    [{"rfe__n_features_to_select": [size], "rfe__estimator__C": CS} for size in SIZES],
    scoring="balanced_accuracy",
)
SELECTING = make_pipeline(StandardScaler(), SelectKBest(k=50), LogisticRegression())


def splits(dataset, count, folds=FOLDS):
    """Each split's training set and test rows."""
    design, rng = Design(dataset, validate({"cv": {"folds": folds}})), np.random.default_rng(0)
    tests = [test for _ in range(count) for test in design.outer(dataset.outcome.labels, rng)][:count]
    for test in tests:
        rows = np.delete(np.arange(len(dataset.y)), test)
        outcome = dataset.outcome[rows]
        yield (
            Training(dataset.X, dataset.columns, rows, outcome, design.inner(rows, outcome.labels, rng)),
            test,
        )


def model_of(task, sections, estimator=None):
    settings = validate(sections)
    return build_model(settings, OUTCOMES[task], custom_code(settings, estimator))


def ours(model, cases):
    """Predictions, scores and selected features: what a session keeps."""
    results = []
    for training, test in cases:
        fit = model.fit(training)
        results.append((fit.predict(training.X, test).predicted, fit.selection))
    return results


def plain_loop(estimator, cases):
    results = []
    for training, test in cases:
        fitted = clone(estimator)
        if isinstance(fitted, GridSearchCV):
            fitted.cv = PredefinedSplit(training.folds)
        fitted.fit(training.X[training.rows], training.outcome.values)
        best, values = getattr(fitted, "best_estimator_", fitted), training.X[test]
        getattr(best, "predict_proba", best.decision_function)(values)
        results.append((best.predict(values), best[1].get_support(indices=True)))
    return results


def measure() -> Iterator[Row]:
    if (golub := omics("golub")) is None:
        return
    with warnings.catch_warnings(action="ignore"):
        for dataset, name in ((golub, "Golub"), (omics("khan_srbct"), "Khan, 4 classes")):
            cases, model = list(splits(dataset, 1)), model_of(dataset.outcome.task, SVM_RFE)
            ours(model, cases)
            times = race(partial(ours, model, cases), partial(plain_loop, RFE_SEARCH, cases))
            yield Row(f"svm_rfe on {name}, one experiment", *times, "GridSearchCV(RFE(LinearSVC))")
        for name, estimator, count in (
            ("GridSearchCV(RFE(LinearSVC))", RFE_SEARCH, 1),
            ("a search over SelectKBest", GridSearchCV(SELECTING, {"selectkbest__k": [10, 50, 200]}), 8),
            ("a pipeline with no search", SELECTING, 60),
        ):
            cases, model = (
                list(splits(golub, count)),
                model_of("binary", {"model": {"name": "sklearn"}}, estimator),
            )
            times = race(partial(ours, model, cases), partial(plain_loop, estimator, cases), rounds=5)
            work = f"Your own estimator on Golub, one experiment: {name}"
            yield Row(work, *(time / count for time in times), "a plain loop")


def mean_score(dataset, cases, results):
    score = r2_score if dataset.outcome.task == "regression" else balanced_accuracy_score
    return np.mean([score(dataset.y[test], own[0]) for (_, test), own in zip(cases, results, strict=True)])


def accuracy():
    print("| data | elastic_net | l1l2 | svm_rfe |\n|---|---|---|---|")
    for name in ("golub", "alon_colon", "singh_prostate", "khan_srbct", "riboflavin"):
        dataset = omics(name)
        cases, cells = list(splits(dataset, 40, folds=5)), []
        for model in ("elastic_net", "l1l2", "svm_rfe"):
            if (model, dataset.outcome.task) != ("svm_rfe", "regression"):
                results = ours(model_of(dataset.outcome.task, {"model": {"name": model}}), cases)
                size = np.median([len(selection.columns) for _, selection in results])
                cells.append(f"{mean_score(dataset, cases, results):.3f} ({size:.0f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    golub = omics("golub")
    cases = list(splits(golub, 20))
    own, peer = ours(model_of("binary", SVM_RFE), cases), plain_loop(RFE_SEARCH, cases)
    same = sum(np.array_equal(a[1].columns, b[1]) for a, b in zip(own, peer, strict=True))
    print(
        f"Golub, same grid: svm_rfe {mean_score(golub, cases, own):.3f}, scikit-learn "
        f"{mean_score(golub, cases, peer):.3f}; the same features in {same} of {len(cases)} splits"
    )


if __name__ == "__main__":
    accuracy() if sys.argv[1:] == ["accuracy"] else show(measure())
