"""The rules that turn scores into classes, and the confusion matrix that follows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.metrics.cases import Cases


@dataclass(frozen=True)
class Assignment:
    """An entry for each class that a case got, in the order of the cases.

    `actual` and `predicted` are positions in `columns`, whose last is None if a case may get no class.
    `sizes` is the number of cases of each actual class.
    """

    columns: tuple[str | None, ...]
    case: Ints
    actual: Ints
    predicted: Ints
    sizes: Ints

    @property
    def rows(self) -> list[str]:
        return [state for state in self.columns if state is not None]

    @cached_property
    def matrix(self) -> Ints:
        """Counts by actual and assigned class."""
        rows, columns = len(self.rows), len(self.columns)
        return np.bincount(self.actual * columns + self.predicted, minlength=rows * columns).reshape(rows, -1)


def given(cases: Cases, predicted: Ints) -> Assignment:
    """One class for each case, as a model chose it."""
    return Assignment(cases.states, np.arange(len(predicted)), cases.actual, predicted, cases.counts)


def most_probable(cases: Cases) -> Assignment:
    """A tie goes to the first of the states."""
    return given(cases, cases.scores.argmax(axis=1))


def at_threshold(cases: Cases, state: str, threshold: float) -> Assignment:
    """`state` when its score is at least the threshold, else the rest, which come first in the matrix."""
    is_state, score = cases.against_rest(state)
    two_states = Cases((cases.rest(state), state), is_state.astype(np.int64), score[:, None])
    return given(two_states, (score >= threshold).astype(np.int64))


def as_chosen(cases: Cases, predicted: Ints) -> tuple[Cases, Assignment | None]:
    """A model's own choices, or None if they only cut a binary score at even odds.

    Where a binary model chooses otherwise, the cases come back with a score for both states.
    """
    if len(cases.scored) == 1:
        if ((cases.scores[:, 0] >= cases.even_odds) == predicted).all():
            return cases, None
        cases = replace(cases, scores=np.hstack([2 * cases.even_odds - cases.scores, cases.scores]))
    return cases, given(cases, predicted)


def above_threshold(cases: Cases, threshold: float) -> Assignment:
    """Every state whose score is above the threshold: a case may get several, or none."""
    above = cases.scores > threshold
    case, predicted = np.nonzero(np.column_stack([above, ~above.any(axis=1)]))
    return Assignment((*cases.states, None), case, cases.actual[case], predicted, cases.counts)


def deciding_scores(cases: Cases) -> dict[str, Floats]:
    """For each case, the score that must be above the threshold for it to get each thing."""
    own = cases.scores[np.arange(len(cases.actual)), cases.actual]
    top, second = np.full((2, len(own)), -np.inf)
    for column in cases.scores.T:
        np.maximum(second, np.minimum(top, column), out=second)
        np.maximum(top, column, out=top)
    return {"any": top, "right": own, "several": second, "right_among_several": np.minimum(own, second)}


def outcomes(cases: Cases, threshold: float) -> dict[str, int]:
    """How the cases fare under `above_threshold`. Each is counted once."""
    n = {name: int(np.count_nonzero(score > threshold)) for name, score in deciding_scores(cases).items()}
    right_only = n["right"] - n["right_among_several"]
    return {
        "right_only": right_only,
        "wrong_only": n["any"] - n["several"] - right_only,
        "several_with_right": n["right_among_several"],
        "several_all_wrong": n["several"] - n["right_among_several"],
        "none": len(cases.actual) - n["any"],
    }


def error_rates(matrix: Ints) -> dict[str, float | None]:
    """Over the entries of a matrix; getting no class is wrong. A ratio to zero is None."""
    right, total = int(matrix.trace()), int(matrix.sum())
    return {"error_rate": _ratio(total - right, total), "wrong_per_right": _ratio(total - right, right)}


def binary_rates(matrix: Ints) -> dict[str, float | None]:
    """Of a 2 x 2 matrix whose second class is the positive one."""
    (tn, fp), (fn, tp) = matrix.tolist()
    return {
        "sensitivity": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
        "ppv": _ratio(tp, tp + fp),
        "npv": _ratio(tn, tn + fn),
    }


def _ratio(top: int, bottom: int) -> float | None:
    return top / bottom if bottom else None
