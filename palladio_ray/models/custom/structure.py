"""What can be told of a scikit-learn estimator from its structure, before it is fitted."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn import linear_model
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

_SPARSE = (
    linear_model.ARDRegression,
    linear_model.Lars,
    linear_model.LassoCV,
    linear_model.OrthogonalMatchingPursuit,
    linear_model.OrthogonalMatchingPursuitCV,
    linear_model.QuantileRegressor,
)
_WRAPPERS = (
    CalibratedClassifierCV,
    FixedThresholdClassifier,
    OneVsOneClassifier,
    OneVsRestClassifier,
    TunedThresholdClassifierCV,
)


def is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def is_search(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def is_foreign(estimator: object) -> bool:
    return not type(estimator).__module__.startswith("sklearn.")


def is_selector(estimator: object) -> bool:
    return hasattr(estimator, "get_support")


def is_imputer(estimator: object) -> bool:
    return type(estimator).__name__.endswith("Imputer")


def components(value: Any) -> Iterator[Any]:
    """An unfitted estimator and every estimator inside it, those in a grid included."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from components(item)
    elif is_estimator(value):
        yield value
        yield from components(vars(value))


def active_steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if is_estimator(step)]


def variants(search: Any) -> Iterator[dict[str, Any]]:
    """Enough of a search's candidates that each listed value is in one. A distribution gives one draw."""
    grids = search.param_grid if hasattr(search, "param_grid") else search.param_distributions
    for grid in [grids] if isinstance(grids, Mapping) else grids:
        lists = {
            key: [values.rvs(random_state=0)] if hasattr(values, "rvs") else values
            for key, values in grid.items()
        }
        first = {key: values[0] for key, values in lists.items()}
        yield first
        for key, values in lists.items():
            yield from ({**first, key: value} for value in values[1:])


def candidates(estimator: Any) -> Iterator[Any]:
    if not is_search(estimator):
        yield estimator
        return
    for params in variants(estimator):
        yield clone(estimator.estimator).set_params(**clone(params, safe=False))


def selects(estimator: Any) -> bool:
    """Whether, at any of its candidates, it can leave input columns out because of the data."""
    if is_search(estimator):
        return any(map(selects, candidates(estimator)))
    if isinstance(estimator, Pipeline):
        for step in active_steps(estimator):
            if selects(step):
                return True
            if mixes(step):
                return False
        return False
    if isinstance(estimator, ColumnTransformer):
        return selects(estimator.remainder) or any(selects(part[1]) for part in estimator.transformers)
    if isinstance(estimator, FeatureUnion):
        return all(selects(part) for _, part in estimator.transformer_list if part != "drop")
    if isinstance(estimator, TransformedTargetRegressor):
        return selects(estimator.regressor)
    if isinstance(estimator, _WRAPPERS):
        return selects(estimator.estimator)
    return is_selector(estimator) or is_sparse(estimator)


def is_sparse(estimator: Any) -> bool:
    penalty = getattr(estimator, "penalty", "deprecated")
    if penalty != "deprecated":
        return penalty in ("l1", "elasticnet")
    ratios = getattr(estimator, "l1_ratio", getattr(estimator, "l1_ratios", None))
    if ratios is None or isinstance(ratios, str):
        return isinstance(estimator, _SPARSE)
    return any(ratios) if hasattr(ratios, "__len__") else bool(ratios)


def mixes(step: Any) -> bool:
    """Whether it is one of scikit-learn's transformers whose outputs are not single input columns."""
    if isinstance(step, Pipeline):
        return any(map(mixes, active_steps(step)))
    keeps_columns = OneToOneFeatureMixin | ColumnTransformer | FeatureUnion | FunctionTransformer
    return not (is_foreign(step) or isinstance(step, keeps_columns) or is_selector(step) or is_imputer(step))


def takes_missing(estimator: Any) -> bool:
    """Whether NaN can be left to it: it imputes, or no step minds."""
    if is_search(estimator):
        return all(map(takes_missing, candidates(estimator)))
    steps = active_steps(estimator) if isinstance(estimator, Pipeline) else [estimator]
    for step in steps:
        if any(map(is_imputer, components(step))):
            return True
        if not get_tags(step).input_tags.allow_nan:
            return False
    return True
