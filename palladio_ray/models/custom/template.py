"""The user's estimator joined with its grid, and checked against the study before any fit."""

import logging
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from palladio_ray.config import Settings
from palladio_ray.errors import InputError
from palladio_ray.models.custom.code import check_names
from palladio_ray.models.custom.covariates import keeping_covariates
from palladio_ray.models.custom.structure import candidates, components, is_search, variants
from palladio_ray.outcomes import Outcome

log = logging.getLogger(__name__)


def checked_template(estimator: Any, settings: Settings, outcome: type[Outcome]) -> Any:
    """An unfitted copy, inside a search if `model.grid` is set."""
    if settings.model.grid:
        if is_search(estimator):
            raise InputError("The estimator is already a search, so model.grid has no place. Remove one.")
        estimator = GridSearchCV(
            estimator, {key: list(values) for key, values in settings.model.grid.items()}
        )
    elif settings.cv.scoring and not is_search(estimator):
        raise InputError(
            "cv.scoring has no effect unless the estimator as a whole is a search. Set model.grid, put the "
            "search around the pipeline, or remove cv.scoring."
        )
    try:
        estimator = clone(estimator)
        if is_search(estimator):
            _check_search(estimator)
        for candidate in candidates(estimator):
            _check_candidate(candidate, settings, outcome)
    except InputError:
        raise
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"The estimator cannot be used as it is: {error}") from error
    parts = list(components(estimator))
    if any(not isinstance(vars(part).get("cv"), str | None) for part in parts):
        log.info(
            f"The estimator's own cv gives way to the session's {settings.cv.folds} inner folds (cv.folds)."
        )
    balances = settings.model.class_weight == "balanced" and outcome.estimator_type == "classifier"
    if balances and not any("class_weight" in vars(part) for part in parts):
        raise InputError('The estimator has no class_weight parameter. Set model.class_weight to "none".')
    if settings.preprocess.filter != "none" and any(isinstance(part, ColumnTransformer) for part in parts):
        raise InputError(
            "preprocess.filter moves the columns that the ColumnTransformer picks by position. Remove it, "
            "and filter inside the pipeline."
        )
    return estimator


def _check_search(search: Any) -> None:
    _check_values(search)
    # These refuse a grid of the wrong form.
    if hasattr(search, "param_grid"):
        ParameterGrid(search.param_grid)
    else:
        ParameterSampler(search.param_distributions, 1)
    if isinstance(search.scoring, list | tuple | set | dict):
        if not (callable(search.refit) or search.refit in search.scoring):
            raise InputError("The search has several scores. Name the one to choose by as its `refit`.")
        check_scoring(search.estimator, search.scoring)
    known = search.estimator.get_params()
    for params in variants(search):
        # A candidate may replace a step, and then set that step's own parameters.
        free = [name for name in params if not any(name.startswith(f"{other}__") for other in params)]
        check_names("The grid", free, known)


def _check_candidate(estimator: Any, settings: Settings, outcome: type[Outcome]) -> None:
    for part in components(estimator):
        _check_values(part)
    kind, wanted = get_tags(estimator).estimator_type, outcome.estimator_type
    if kind not in (None, wanted):
        raise InputError(
            f"The estimator is a {kind}, but the task is {outcome.task}. Use a {wanted}, or set data.task."
        )
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not hasattr(type(last), "predict"):
        raise InputError(f"The estimator cannot predict. End it with a {wanted}.")
    keeping_covariates(estimator, len(settings.data.covariates))


def _check_values(estimator: Any) -> None:
    """scikit-learn's own check of each parameter, which it otherwise leaves until `fit`."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
