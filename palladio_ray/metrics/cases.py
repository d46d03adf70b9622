"""Cases with a known class and a classifier's scores, and how rows of a sequence become one case."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.metrics.calibration import Calibration, calibration
from palladio_ray.metrics.risks import risks
from palladio_ray.metrics.roc import Roc, count_at_thresholds

Combine = Literal["max", "mean", "last"]


@dataclass(frozen=True)
class Cases:
    """`actual` is a position in `states`. The columns of `scores` belong to the last of the states."""

    states: tuple[str, ...]
    actual: Ints
    scores: Floats
    probabilities: bool = True
    risk_offsets: Floats | None = None  # with them, it is the risks whose calibration is judged

    @property
    def scored(self) -> tuple[str, ...]:
        return self.states[len(self.states) - self.scores.shape[1] :]

    @property
    def even_odds(self) -> float:
        """The score that favours neither a state nor the rest."""
        return 0.5 if self.probabilities else 0.0

    @property
    def calibrated(self) -> str:
        """What `calibrations` are of."""
        return "probability" if self.risk_offsets is None else "risk"

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.actual, minlength=len(self.states))

    @cached_property
    def counted(self) -> dict[str, Roc]:
        """Each state's counts at every threshold, which exist even where its curve does not."""
        return {state: count_at_thresholds(*self.against_rest(state)) for state in self.scored}

    @property
    def curves(self) -> dict[str, Roc | None]:
        return {state: counts if counts.defined else None for state, counts in self.counted.items()}

    @cached_property
    def calibrations(self) -> dict[str, Calibration]:
        own = (
            self if self.risk_offsets is None else replace(self, scores=risks(self.scores, self.risk_offsets))
        )
        return {state: calibration(*own.against_rest(state)) for state in self.scored if self.probabilities}

    def against_rest(self, state: str) -> tuple[Mask, Floats]:
        """Which cases are of `state`, and each case's score for it."""
        return self.actual == self.states.index(state), self.scores[:, self.scored.index(state)]

    def rest(self, state: str) -> str:
        """A name for all that is not `state`."""
        others = [other for other in self.states if other != state]
        return others[0] if len(others) == 1 else f"not {state}"


def as_typed(scores: Floats) -> Floats:
    """With the decimal that a float32 stands for. Its 0.7 is 0.69999999, which a threshold of 0.7 misses."""
    with np.errstate(all="ignore"):
        narrow = scores.astype(np.float32)
        if not (single := (narrow == scores) & (scores != 0)).any():
            return scores
        # Every decimal of 6 digits has a float32 of its own, so the order of the scores is kept.
        values = narrow[single].astype(np.float64)
        scale = 10 ** (5 - np.floor(np.log10(np.abs(values)))).clip(0, 22)
        decimal = np.rint(values * scale) / scale
        typed = scores.astype(np.float64, order="K")
        typed[single] = np.where(decimal.astype(np.float32) == values, decimal, values)
    return typed


def last_rows(sequence: Ints) -> Ints:
    """The last row of each sequence. Sequences are codes from 0, and their rows need not be adjacent."""
    last = np.zeros(sequence.max() + 1, np.int64)
    np.maximum.at(last, sequence, np.arange(len(sequence)))
    return last


def combine_sequences(rows: Cases, sequence: Ints, how: Combine) -> Cases:
    """One case for each sequence, with the actual class of its last row."""
    last = last_rows(sequence)
    scores = np.asfortranarray(rows.scores[last])
    for combined, column in zip(scores.T, rows.scores.T, strict=True):
        if how == "max":
            np.maximum.at(combined, sequence, column)
        elif how == "mean":
            # Measured from a row of its own, so that the mean of equal scores is exactly that score.
            combined += np.bincount(sequence, column - combined[sequence]) / np.bincount(sequence)
    return Cases(rows.states, rows.actual[last], scores, rows.probabilities)
