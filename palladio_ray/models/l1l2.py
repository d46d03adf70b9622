"""Elastic-net selection on squared loss, then ridge regression on what it selected (De Mol et al. 2009).

The second stage undoes the shrinkage that the first needs in order to select. Classes are coded as +1 and -1.
"""

from functools import partial
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import Settings
from palladio_ray.config.model import ModelSettings
from palladio_ray.models.elastic_net import PATH_KEYS, describe_path, unconverged
from palladio_ray.models.linear import LinearFit, refitted
from palladio_ray.models.path.path import Path
from palladio_ray.models.path.patience import followed
from palladio_ray.models.path.solver import Solver
from palladio_ray.models.tuning import choose
from palladio_ray.outcomes import Outcome
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training
from palladio_ray.wording import numbers

# A feature enters the second stage unshrunk, so the loss jumps, and often falls again after a plain rise.
DOUBT = 3.0


class L1L2:
    keys = (*PATH_KEYS, "ridge")
    selects = True
    tasks = ("binary", "multiclass", "regression")

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, training: Training) -> LinearFit:
        model, scaling = self.settings.model, Scaling(training, self.settings)
        targets = training.outcome.targets
        ridges = np.array(sorted(set(model.ridge), reverse=True))
        solver = Solver(scaling, model, targets)
        families = [solver.paths(ratio) for ratio in dict.fromkeys(model.l1_ratio)]
        steps = [(paths, step) for paths in families for step in range(len(paths[0].alphas))]

        def losses(outputs: Floats) -> Floats:
            errors: Floats = ((outputs - targets) ** 2).sum(axis=2)
            return errors

        parts = [
            followed(paths, self.settings, partial(_held_out, scaling, paths, ridges), losses, DOUBT)
            for paths in families
        ]
        tried = np.concatenate([np.arange(len(families[0][0].alphas)) < len(part) for part in parts])
        outputs = np.concatenate(parts).reshape(-1, *targets.shape)

        grid: dict[str, Any] = {
            "alpha": np.repeat([paths[0].alphas[step] for paths, step in steps], len(ridges)),
            "l1_ratio": np.repeat([paths[0].l1_ratio for paths, _ in steps], len(ridges)),
            "ridge": np.tile(ridges, len(steps)),
        }
        scoring = self.settings.cv.scoring or "squared_error"
        search = choose(scaling, grid, outputs, grid["alpha"], scoring, losses, tried.repeat(len(ridges)))

        support = _support(*steps[search.chosen // len(ridges)], scaling.refit, scaling.n_features)
        solution = Ridge(scaling, scaling.refit, support, targets).solution(grid["ridge"][search.chosen])
        linear, selection = refitted(scaling, *solution)
        return LinearFit(linear, selection, search, unconverged([path for each in families for path in each]))

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        return (
            "l1l2 (De Mol et al. 2009): elastic-net selection on squared loss "
            f"({describe_path(model, outcome)}), "
            f"then ridge regression on the selected features (penalties {numbers(model.ridge)})"
        )


def _held_out(scaling: Scaling, paths: list[Path], ridges: Floats, some: slice) -> Floats:
    """By alpha, ridge, training row and output."""
    steps, targets = range(some.start, some.stop), scaling.training.outcome.targets
    outputs = np.empty((len(steps), len(ridges), *targets.shape))
    for fit in range(scaling.refit):
        supports = [_support(paths, step, fit, scaling.n_features) for step in steps]
        problem = Ridge(scaling, fit, np.unique(np.concatenate(supports)), targets)
        held = scaling.training.folds == fit
        for output, support in zip(outputs, supports, strict=True):
            output[:, held] = problem.held_out(support, ridges)
    return outputs


def _support(paths: list[Path], step: int, fit: int, n_features: int) -> Ints:
    """The features that any class selects."""
    columns = [path.solution(fit, step)[0] for path in paths]
    union = columns[0] if len(columns) == 1 else np.unique(np.concatenate(columns))
    return union[union < n_features]


class Ridge:
    """minimise sum_i weight_i * |target_i - output_i|^2 + ridge * |w|^2, on subsets of some features.

    The intercept and covariates are free. So they are regressed out of the features and targets once, and
    what remains is a plain ridge regression (Frisch, Waugh and Lovell).
    """

    def __init__(self, scaling: Scaling, fit: int, features: Ints, targets: Floats) -> None:
        inside, self.features = scaling.inside[fit], features
        covariates = np.flatnonzero(scaling.training.columns.is_covariate)
        self.columns = np.concatenate([features, covariates])
        values = np.hstack([targets, scaling.matrix(fit, scaling.rows, self.columns)])
        weights, self.outputs = scaling.weights[fit, inside], targets.shape[1]
        roots = np.sqrt(weights)[:, None]

        means = weights @ values[inside]
        values, free = np.hsplit(values - means, [self.outputs + len(features)])
        spread = scaling.spread[fit, covariates] / scaling.divisor(fit, covariates)
        gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        # The levels of a nominal covariate sum to one, so least squares has many solutions.
        inverse = gain[:, None] * np.linalg.pinv(roots * free[inside] * gain, rtol=1e-10)
        self.slopes = inverse @ (roots * values[inside])
        self.offsets = means[: values.shape[1]] - means[values.shape[1] :] @ self.slopes
        values = values - free @ self.slopes

        self.targets, self.design = np.hsplit(roots * values[inside], [self.outputs])
        self.held = values[~inside, self.outputs :]
        self.baseline = means[: self.outputs] + free[~inside] @ self.slopes[:, : self.outputs]

    def held_out(self, features: Ints, ridges: Floats) -> Floats:
        """By ridge, held-out row and output."""
        places = self.features.searchsorted(features)
        result: Floats = self.baseline + self.held[:, places] @ self._solve(self.design[:, places], ridges)
        return result

    def solution(self, ridge: float) -> tuple[Ints, Floats, Floats]:
        """The columns, their coefficients and the intercept, with all the features."""
        weights = self._solve(self.design, np.array([ridge]))[0]
        mixture = np.vstack([np.eye(self.outputs), -weights])
        return self.columns, np.vstack([weights, self.slopes @ mixture]), self.offsets @ mixture

    def _solve(self, design: Floats, ridges: Floats) -> Floats:
        """w by ridge, feature and output, from the smaller of the primal and the kernel system."""
        wide = design.shape[1] > design.shape[0]
        gram = design @ design.T if wide else design.T @ design
        systems = gram + ridges[:, None, None] * np.eye(len(gram))
        if wide:
            return design.T @ np.linalg.solve(systems, self.targets)
        return np.linalg.solve(systems, design.T @ self.targets)
