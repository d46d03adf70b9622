"""Which input columns a fitted scikit-learn estimator uses, traced backward from its last step."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFE
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, NuSVC

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.models.custom.structure import active_steps, is_foreign, is_imputer, is_selector, mixes
from palladio_ray.outcomes.survival import orientation


@dataclass(frozen=True)
class Use:
    """For each column, whether it reaches the prediction, and its weight for each of the outputs.

    A weight is per standard deviation of the column as the last step saw it, so that no rescaling on the
    way changes it. `selects` is what the fit showed that the estimator's structure does not.
    """

    used: Mask
    weights: Floats
    selects: bool | None = None

    def at(self, positions: Ints, width: int) -> "Use":
        """The same, among `width` columns of which these stand at `positions`."""
        used, weights = np.zeros(width, dtype=bool), np.zeros((width, self.weights.shape[1]))
        used[positions[self.used]] = True
        np.add.at(weights, positions[self.used], self.weights[self.used])
        return replace(self, used=used, weights=weights)

    def __getitem__(self, part: slice) -> "Use":
        return replace(self, used=self.used[part], weights=self.weights[part])


@dataclass(frozen=True)
class _Picked:
    """A selector's answer, which it would otherwise work out again at each call."""

    support: Mask

    def get_support(self) -> Mask:
        return self.support

    def transform(self, X: Floats) -> Floats:
        return X[:, self.support]


def trace(estimator: Any, X: Floats, n_outputs: int) -> Use:
    """`X` is the matrix that `estimator` was fitted on."""
    for name in ("best_estimator_", "regressor_"):
        if hasattr(estimator, name):
            return trace(getattr(estimator, name), X, n_outputs)
    if isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return trace(estimator.estimator_, X, n_outputs)
    if isinstance(estimator, Pipeline):
        *steps, last = active_steps(estimator)
        steps = [_Picked(step.get_support()) if is_selector(step) else step for step in steps]
        inputs = _inputs(steps, X)
        return _back_through(steps, inputs, trace(last, inputs[-1], n_outputs))
    if isinstance(estimator, RFE):
        kept = estimator.get_support(indices=True)
        return replace(trace(estimator.estimator_, X[:, kept], n_outputs).at(kept, X.shape[1]), selects=True)
    if members := _members(estimator):
        uses = [trace(member, X, 1) for member in members]
        used = np.any([use.used for use in uses], axis=0)
        if isinstance(estimator, OneVsRestClassifier) and len(uses) == n_outputs:
            return Use(used, np.hstack([np.where(use.used[:, None], use.weights, 0) for use in uses]))
        return Use(used, np.full((len(used), n_outputs), np.nan))
    return _of_last_step(estimator, X, n_outputs)


def _members(estimator: Any) -> list[Any]:
    if isinstance(estimator, OneVsRestClassifier | OneVsOneClassifier):
        return list(estimator.estimators_)
    return [member.estimator for member in getattr(estimator, "calibrated_classifiers_", ())]


def _of_last_step(estimator: Any, X: Floats, n_outputs: int) -> Use:
    width = X.shape[1]
    used, weights = np.ones(width, dtype=bool), np.full((width, n_outputs), np.nan)
    selects = None
    coefficients = getattr(estimator, "coef_", None)
    if hasattr(estimator, "alphas_") and hasattr(estimator, "predict_survival_function"):
        coefficients = estimator.coef_[:, -1]  # Coxnet keeps its whole path, and predicts from the end
    if coefficients is not None and (slopes := np.atleast_2d(_dense(coefficients)).T).shape[0] == width:
        used = np.any(slopes != 0, axis=1)
        # These have a row for each pair of classes, and three classes have three pairs.
        in_pairs = isinstance(estimator, SVC | NuSVC) and n_outputs > 1
        if slopes.shape[1] == n_outputs and not in_pairs:
            weights[used] = orientation(estimator) * slopes[used] * X[:, used].std(axis=0)[:, None]
        if is_foreign(estimator) and np.ptp(X[:, ~used], axis=0).any():
            selects = True
    if is_selector(estimator):
        used, selects = np.asarray(estimator.get_support(), dtype=bool), True
    return Use(used, weights, selects)


def _inputs(steps: list[Any], X: Floats) -> list[Floats]:
    """What goes into each step, and what comes out of the last."""
    inputs = [X]
    for step in steps:
        # A resampler has no `transform`, and changes no column.
        transforms = hasattr(step, "transform")
        inputs.append(_dense(step.transform(inputs[-1].copy())) if transforms else inputs[-1])
    return inputs


def _back_through(steps: list[Any], inputs: list[Floats], use: Use) -> Use:
    for step, X, output in reversed(list(zip(steps, inputs, inputs[1:], strict=False))):
        use = _back(step, X, output, use)
    return use


def _back(step: Any, X: Floats, output: Floats, use: Use) -> Use:
    """From the use of a step's `output` to the use of its input `X`."""
    width = X.shape[1]
    if isinstance(step, Pipeline):
        steps = active_steps(step)
        return _back_through(steps, _inputs(steps, X), use)
    if isinstance(step, ColumnTransformer | FeatureUnion):
        return _back_through_branches(step, X, use)
    if is_selector(step):
        return replace(use.at(np.flatnonzero(step.get_support()), width), selects=True)
    if isinstance(step, OneToOneFeatureMixin | str):
        return use
    if is_imputer(step):
        return _back_through_imputer(step, width, use)
    if mixes(step):
        return _mixed(use, width, None)
    return _back_by_values(step, X, output, use)


def _back_through_branches(step: ColumnTransformer | FeatureUnion, X: Floats, use: Use) -> Use:
    everything = np.arange(X.shape[1])
    if isinstance(step, FeatureUnion):
        branches = [(part, everything) for _, part in step.transformer_list]
    else:
        branches = [(part, np.atleast_1d(everything[columns])) for _, part, columns in step.transformers_]
    parts, positions, start = [], [], 0
    for part, columns in branches:
        if part != "drop" and len(columns):
            values, output = _inputs([part], X[:, columns])
            parts.append(_back(part, values, output, use[start : start + output.shape[1]]))
            positions.append(columns)
            start += output.shape[1]
    used, weights = np.concatenate([part.used for part in parts]), np.vstack([part.weights for part in parts])
    return Use(used, weights).at(np.concatenate(positions), len(everything))


def _back_through_imputer(step: Any, width: int, use: Use) -> Use:
    """It drops the columns that have no value, and may add a column that marks each one's missing values."""
    names = step.get_feature_names_out([str(position) for position in range(width)])
    positions = np.array([int(name.rpartition("_")[2]) for name in names], dtype=np.int64)
    is_value = np.array([name.isdigit() for name in names])
    return replace(use, weights=np.where(is_value[:, None], use.weights, 0)).at(positions, width)


def _back_by_values(step: Any, X: Floats, output: Floats, use: Use) -> Use:
    """A step that does not say what it does may still be seen to keep the columns' order, or to copy some."""
    if output.shape == X.shape:
        order = np.argsort(X, axis=0)
        changes = np.diff(np.take_along_axis(output, order, axis=0), axis=0)
        falls, rises = changes.min(axis=0) < 0, changes.max(axis=0) > 0
        if not (falls & rises).any():
            return replace(use, weights=np.where(falls[:, None], -use.weights, use.weights))
    by_values = {column.tobytes(): position for position, column in enumerate(X.T)}
    positions = np.array([by_values.get(column.tobytes(), -1) for column in output.T])
    if (positions < 0).any():
        return _mixed(use, X.shape[1], False)
    use = use.at(positions, X.shape[1])
    learns = not isinstance(step, FunctionTransformer) and len(positions) < X.shape[1]
    return replace(use, selects=True) if learns else use


def _mixed(use: Use, width: int, selects: bool | None) -> Use:
    return Use(np.full(width, use.used.any()), np.full((width, use.weights.shape[1]), np.nan), selects)


def _dense(values: Any) -> Floats:
    return np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)
