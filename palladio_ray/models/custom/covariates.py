"""Carrying the covariates, which are the last columns, past a user's feature selectors."""

from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFE
from sklearn.pipeline import Pipeline

from palladio_ray.errors import InputError
from palladio_ray.models.custom.structure import is_estimator, is_search, is_selector, mixes, selects


def keeping_covariates(estimator: Any, count: int) -> Any:
    """The unfitted estimator, rebuilt if need be so that its selectors see the features alone."""
    if not count or not selects(estimator):
        return estimator
    *steps, (name, last) = _steps("model", estimator)
    if isinstance(last, RFE):
        steps, last = [*steps, (f"{name}_elimination", last)], clone(last.estimator)
    for place, (label, step) in enumerate(steps):
        if is_selector(step) and not any(mixes(earlier) for _, earlier in steps[:place]):
            branches = [("features", step, slice(-count)), ("covariates", "passthrough", slice(-count, None))]
            steps[place] = label, ColumnTransformer(branches)
    if selects(last):
        kind = type(last.estimator if is_search(last) else last).__name__
        raise InputError(
            f"{kind} selects by itself, so it could drop a covariate. Use a built-in model, which keeps "
            "them; or select with a pipeline step, such as SelectFromModel, before a model that does not."
        )
    return (type(estimator) if isinstance(estimator, Pipeline) else Pipeline)([*steps, (name, last)])


def _steps(name: str, estimator: Any) -> list[tuple[str, Any]]:
    if not isinstance(estimator, Pipeline):
        return [(name, estimator)] if is_estimator(estimator) else []
    return [step for label, part in estimator.steps for step in _steps(f"{name}.{label}", part)]
