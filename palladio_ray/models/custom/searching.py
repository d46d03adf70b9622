"""Running a user's search object on a training set's inner folds."""

import re
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from palladio_ray.arrays import Ints, Values
from palladio_ray.errors import InputError
from palladio_ray.models.base import Search
from palladio_ray.models.custom.prepared import Folds, Prepared, SharedTraining
from palladio_ray.models.custom.structure import is_search
from palladio_ray.outcomes import Outcome, Prediction
from palladio_ray.training import Training


def run_search(search: Any, shared: SharedTraining, metric: str | None) -> tuple[Prepared, Search]:
    """Fit `search`, by its own scoring unless a metric is named, and return its refit."""
    training, sign = shared.training, 1
    name, column = _own_scoring(search, training)
    if metric:
        sign = 1 if training.outcome.metrics[metric].larger_is_better else -1
        name, column, search.refit = metric, "score", True
        search.cv = Folds(training.folds, _scorable_folds(training, metric))
    else:
        search.cv = Folds(training.folds)
        own = None if search.scoring is None else check_scoring(search.estimator, search.scoring)

    def scorer(prepared: Prepared, positions: Ints, y: Values) -> Any:
        values = prepared.matrix(positions)
        if metric:
            return sign * _score(metric, training.outcome[positions[:, 0]], prepared.prediction(values))
        return own(prepared.fitted, values, y) if own else prepared.fitted.score(values, y)

    search.estimator, search.scoring = Prepared(search.estimator, shared), scorer
    search.refit, search.error_score, search.n_jobs = search.refit or True, "raise", None
    search.return_train_score = False
    if getattr(search, "random_state", 0) is None:
        search.random_state = shared.seed
    search.fit(shared.positions, training.outcome.for_estimators)
    return search.best_estimator_, _record(search, name, column, sign)


def search_inside(fitted: Any, training: Training) -> Search:
    """What the search at the end of a pipeline tried. Without one there is a single, unscored candidate."""
    last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
    if is_search(last):
        return _record(last, *_own_scoring(last, training), sign=1)
    return Search({}, np.array([np.nan]), 0, "")


def _record(search: Any, name: str, column: str, sign: int) -> Search:
    results = search.cv_results_
    scores = sign * np.asarray(results.get(f"mean_test_{column}", np.full(len(results["params"]), np.nan)))
    if np.isnan(scores).all() and not callable(search.refit):
        raise InputError(
            f"The search's score, {name}, is undefined on an inner fold, which may be too small or lack a "
            "class. Lower cv.folds, or set cv.scoring, which leaves such folds out."
        )
    names = dict.fromkeys(key for params in results["params"] for key in params)
    grid = {key: [_plain(params.get(key)) for params in results["params"]] for key in names}
    return Search(grid, scores, int(search.best_index_), name)


def _own_scoring(search: Any, training: Training) -> tuple[str, str]:
    """The name of the score that the search goes by, and of its column in the results."""
    if isinstance(search.scoring, str):
        return search.scoring, "score"
    if search.scoring is None:
        return training.outcome.estimator_score, "score"
    return (search.refit, search.refit) if isinstance(search.refit, str) else ("score", "score")


def _score(metric: str, actual: Outcome, prediction: Prediction) -> float:
    sets = actual.test_sets(np.array([len(actual)]), prediction.predicted, prediction.scores)
    return float(actual.metrics[metric].compute(sets)[0])


def _scorable_folds(training: Training, metric: str) -> Ints:
    """Those where the metric is defined, whatever is predicted."""
    folds = []
    for fold in np.unique(training.folds):
        actual = training.outcome[training.folds == fold]
        if not np.isnan(_score(metric, actual, actual.prediction(actual.targets, "identity"))):
            folds.append(fold)
    if not folds:
        raise InputError(f"cv.scoring = {metric!r} is undefined on every inner fold. Lower cv.folds.")
    return np.array(folds)


def _plain(value: Any) -> Any:
    """A parameter's value as JSON, with no memory address in it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if value is None or isinstance(value, int | str) or (isinstance(value, float) and np.isfinite(value)):
        return value
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
