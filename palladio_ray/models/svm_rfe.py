"""A linear SVM with recursive feature elimination (Guyon et al. 2002), as scikit-learn's RFE(LinearSVC).

Every size in the grid leaves the same elimination path, so each fold and C walks that path once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config import Settings
from palladio_ray.config.model import ModelSettings
from palladio_ray.errors import InputError
from palladio_ray.models import svm
from palladio_ray.models.linear import LinearFit, refitted
from palladio_ray.models.tuning import choose
from palladio_ray.outcomes import Outcome
from palladio_ray.preprocessing.filters import largest
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training
from palladio_ray.wording import numbers

# A covariate enters at this standard deviation, which leaves it a millionth of a feature's penalty.
COVARIATE_SPREAD = 1000.0
# A kernel that subtraction has shrunk below this share has lost digits, and is computed afresh.
LEAST_REMAINDER = 1e-3
REMEDY = 'Lower model.C, or set preprocess.scale to "standardise".'


class SvmRfe:
    keys = ("C", "sizes", "step", "max_features")
    tasks = ("binary", "multiclass")
    selects = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, training: Training) -> LinearFit:
        model, scaling = self.settings.model, Scaling(training, self.settings)
        available = int(scaling.eligible[scaling.refit, training.columns.features].sum())
        sizes = sorted({min(size, available) for size in model.sizes}, reverse=True)
        penalties, targets = sorted(set(model.C)), training.outcome.targets

        outputs, converged = np.empty((len(penalties), len(sizes), *targets.shape)), True
        for fit in range(scaling.refit):
            problem, held = Elimination(scaling, fit, model.step), training.folds == fit
            values = scaling.matrix(fit, training.rows[held], problem.columns)
            for by_size, penalty in zip(outputs, penalties, strict=True):
                for output, found in zip(by_size, problem.solutions(penalty, sizes), strict=True):
                    output[held] = found.intercept + values[:, found.kept] @ found.coefficients
            converged &= problem.converged
        outputs = outputs.reshape(-1, *targets.shape)

        def hinge(outputs: Floats) -> Floats:
            losses: Floats = (np.maximum(0, 1 - targets * outputs) ** 2).sum(axis=2)
            return losses

        grid = {"C": np.repeat(penalties, len(sizes)), "size": np.tile(sizes, len(penalties))}
        search = choose(
            scaling, grid, outputs, -grid["size"], self.settings.cv.scoring or "squared_hinge", hinge
        )

        problem = Elimination(scaling, scaling.refit, model.step)
        (found,) = problem.solutions(grid["C"][search.chosen], [grid["size"][search.chosen]])
        columns = problem.columns[found.kept]
        linear, selection = refitted(scaling, columns, found.coefficients, found.intercept)
        warning = None if converged and problem.converged else f"The SVM did not converge. {REMEDY}"
        return LinearFit(linear, selection, search, warning)

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        return (
            "a linear support vector machine with recursive feature elimination (Guyon et al. 2002; "
            f"C = {numbers(model.C)}; keeping {numbers(model.sizes)} features)"
        )


@dataclass(frozen=True)
class Solution:
    kept: Ints  # positions in Elimination.columns: the features, then the covariates
    coefficients: Floats
    intercept: Floats


class Elimination:
    """One fit's problem. A has a row for each feature, each covariate, and the intercept."""

    def __init__(self, scaling: Scaling, fit: int, step: float) -> None:
        inside, training = scaling.inside[fit], scaling.training
        self.columns = scaling.columns(fit)
        self.n_features = len(self.columns) - training.columns.n_covariates
        self.step = step if isinstance(step, int) else max(1, int(step * self.n_features))
        self.signs = np.ascontiguousarray(training.outcome.targets[inside].T)
        self.costs = scaling.weights[fit, inside] * inside.sum()
        self.converged = True

        self.A = np.ones((len(self.columns) + 1, len(self.costs)))
        self.A[:-1] = scaling.matrix(fit, training.rows[inside], self.columns).T
        self.fixed = np.arange(self.n_features, len(self.A))
        covariates = self.columns[self.n_features :]
        spread = scaling.spread[fit, covariates] / scaling.divisor(fit, covariates)
        self.gain = (
            np.ones(len(self.columns)) if training.penalty is None else 1 / training.penalty[self.columns]
        )
        self.gain[self.n_features :] = COVARIATE_SPREAD / np.where(spread > 0, spread, np.inf)
        self.A[:-1] *= self.gain[:, None]
        self.first_kernel = self._kernel(np.arange(self.n_features))

    def solutions(self, penalty: float, sizes: list[int]) -> Iterator[Solution]:
        """At each of the descending sizes."""
        costs, inside = penalty * self.costs, np.ones(self.signs.shape, dtype=bool)
        features, kernel = np.arange(self.n_features), self.first_kernel
        fresh = 0.0 if kernel is None else kernel.trace()
        weights = self._weights(features, kernel, costs, inside)
        for size in sizes:
            while len(features) - self.step > size:
                keep = _strongest(weights[: len(features)], len(features) - self.step)
                features, dropped = features.compress(keep), self.A.take(features.compress(~keep), axis=0)
                if kernel is not None:
                    kernel = kernel - dropped.T @ dropped
                    if len(features) < kernel.shape[0] or kernel.trace() < LEAST_REMAINDER * fresh:
                        kernel = self._kernel(features)
                        fresh = 0.0 if kernel is None else kernel.trace()
                weights = self._weights(features, kernel, costs, inside)
            kept = features.compress(_strongest(weights[: len(features)], size))
            final = self._weights(kept, self._kernel(kept), costs, inside.copy())
            used = np.concatenate([kept, self.fixed[:-1]])
            yield Solution(used, final[:-1] * self.gain[used, None], final[-1])

    def _kernel(self, features: Ints) -> Floats | None:
        """None where there are fewer variables than rows, which makes the primal system the smaller."""
        if len(features) + len(self.fixed) < len(self.costs):
            return None
        rows = self.A if len(features) == self.n_features else self.A[np.concatenate([features, self.fixed])]
        return rows.T @ rows

    def _weights(self, features: Ints, kernel: Floats | None, costs: Floats, inside: Mask) -> Floats:
        """Each class against the rest: a row for each of the features and fixed variables."""
        variables = np.concatenate([features, self.fixed])
        M = self.A[variables] if kernel is None else kernel
        solutions = np.empty((len(self.signs), len(M)))
        for solution, own, guess in zip(solutions, self.signs, inside, strict=True):
            try:
                solution[:], certified = svm.solve(M, kernel is not None, own, costs, guess)
            except np.linalg.LinAlgError:
                raise InputError(f"The values are too large for the SVM to be solved. {REMEDY}") from None
            self.converged &= certified
        return solutions.T if kernel is None else svm.weights(self.A, variables, solutions)


def _strongest(weights: Floats, count: int) -> Mask:
    """Marks the `count` rows of the greatest norm; among equals, the first."""
    if not 0 < count < len(weights):
        return np.full(len(weights), count > 0)
    return largest(np.einsum("ij,ij->i", weights, weights), count)
