"""The default model: an elastic net whose penalty is chosen by the inner cross-validation."""

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.model import ModelSettings
from palladio_ray.config.settings import Settings
from palladio_ray.models.base import Search
from palladio_ray.models.linear import LinearFit, refitted
from palladio_ray.models.path.path import Path
from palladio_ray.models.path.patience import MANY_ROWS, followed
from palladio_ray.models.path.solver import Solver
from palladio_ray.models.tuning import choose
from palladio_ray.outcomes import Outcome
from palladio_ray.preprocessing.scaling import Scaling
from palladio_ray.training import Training
from palladio_ray.wording import count, numbers, percent

PATH_KEYS = ("l1_ratio", "n_alphas", "alphas", "alpha_min_ratio", "patience", "max_features")


class ElasticNet:
    keys = (*PATH_KEYS, "inner_tolerance")
    selects = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, training: Training) -> LinearFit:
        scaling = Scaling(training, self.settings)
        solver = Solver(scaling, self.settings.model)
        paths = [solver.paths(ratio)[0] for ratio in dict.fromkeys(self.settings.model.l1_ratio)]
        search = self._search(scaling, paths)
        which, step = divmod(search.chosen, len(paths[0].alphas))
        solution = paths[which].solution(scaling.refit, step)
        linear, selection = refitted(scaling, *solution, training.outcome.link)
        return LinearFit(linear, selection, search, unconverged(paths))

    def _search(self, scaling: Scaling, paths: list[Path]) -> Search:
        outcome, metric = scaling.training.outcome, self.settings.cv.scoring
        alphas = np.concatenate([path.alphas for path in paths])
        l1_ratios = np.array([path.l1_ratio for path in paths]).repeat(len(paths[0].alphas))
        grid = {"alpha": alphas, "l1_ratio": l1_ratios}

        def walked(path: Path) -> Floats:
            def held_out(steps: slice) -> Floats:
                outputs = path.held_out(steps)
                return (outcome.rankable(outputs) if metric else outputs)[:, None]

            return followed([path], self.settings, held_out, outcome.losses)[:, 0]

        # A wild held-out value may overflow, which only makes its candidates the worst.
        with np.errstate(all="ignore"):
            parts = [walked(path) for path in paths]
            tried = np.concatenate([np.arange(len(paths[0].alphas)) < len(part) for part in parts])
            outputs = np.concatenate(parts)
            return choose(scaling, grid, outputs, alphas, metric or outcome.loss, outcome.losses, tried)

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        return (
            f"{outcome.family} regression with an elastic-net penalty "
            f"(Zou and Hastie 2005; {describe_path(model, outcome)})"
        )


def describe_path(model: ModelSettings, outcome: type[Outcome]) -> str:
    penalties = (
        f"penalties {numbers(model.alphas)}"
        if model.alphas
        else f"{count(model.n_alphas, 'penalty', 'penalties')}, from the smallest that selects nothing "
        f"down to {percent(model.alpha_min_ratio)} of it"
    )
    if model.patience:
        penalties += (
            f", stopping once the inner loss was clearly above its minimum (by {percent(outcome.rise)}, or "
            f"proportionally less beyond {MANY_ROWS:,} training samples) "
            f"and at least {count(model.patience, 'penalty', 'penalties')} past it"
        )
    return f"L1 ratio {numbers(model.l1_ratio)}; {penalties}"


def unconverged(paths: list[Path]) -> str | None:
    """A warning, if any solution lacks its certificate."""
    missed = sum(path.certified.size - np.count_nonzero(path.certified) for path in paths)
    if not missed:
        return None
    largest = max(path.alphas[~path.certified.all(axis=0)].max(initial=0) for path in paths)
    return (
        f"The elastic net did not converge in {missed} of its fits, at alpha = {largest:.3g} or below. "
        "Raise model.alpha_min_ratio, or the smallest of model.alphas."
    )
