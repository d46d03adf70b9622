"""What preprocessing and a model are given to learn from."""

from dataclasses import dataclass

from palladio_ray.arrays import Floats, Ints
from palladio_ray.dataset import Columns
from palladio_ray.outcomes import Outcome


@dataclass(frozen=True)
class Training:
    """One training set: `rows` of a shared matrix, which is never copied whole or written to.

    No other row of `X` is read. `outcome` and `folds` run parallel to `rows`; `folds` is each row's inner
    fold, from 0. The covariates among the `columns` are always in the model, and are never penalised or
    filtered out. There may be no other column. NaN is a missing value.

    A built-in model holds each column back by its `penalty`, a factor on the model's own.
    """

    X: Floats
    columns: Columns
    rows: Ints
    outcome: Outcome
    folds: Ints
    seed: int = 0  # for a user's estimator: no built-in model is random
    penalty: Floats | None = None
