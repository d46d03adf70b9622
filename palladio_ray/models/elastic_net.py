"""The default model: an elastic net whose penalty is chosen by the inner cross-validation."""

import math

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.settings import Settings
from palladio_ray.metrics.metrics import METRICS
from palladio_ray.models.base import Search, Training
from palladio_ray.models.linear import LinearFit, Link
from palladio_ray.models.path.solver import Path, solve_paths
from palladio_ray.models.tuning import choose, held_out_scores
from palladio_ray.preprocessing.scaling import Scaling

# As in cv.glmnet, no probability counts as less than this, so that one sample cannot decide the search.
LEAST_PROBABILITY = 1e-5


class ElasticNet:
    keys = ("l1_ratio", "n_alphas", "alphas", "alpha_min_ratio")
    selects = True

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def fit(self, training: Training) -> LinearFit:
        scaling = Scaling(training, self.settings)
        paths = solve_paths(scaling, self.settings.model)
        search = self._search(scaling, paths)
        which, step = divmod(search.chosen, len(paths[0].alphas))
        link: Link = "identity" if training.task == "regression" else "logit"
        linear, selection = scaling.linear(scaling.refit, *paths[which].solution(scaling.refit, step), link)
        return LinearFit(linear, selection, search, unconverged(paths))

    def _search(self, scaling: Scaling, paths: list[Path]) -> Search:
        training, scoring = scaling.training, self.settings.cv.scoring or ""
        alphas = np.concatenate([path.alphas for path in paths])
        l1_ratios = np.array([path.l1_ratio for path in paths]).repeat(len(paths[0].alphas))
        outputs = np.concatenate([path.held_out for path in paths])
        # A wild held-out value may overflow, which only makes its candidates the worst.
        with np.errstate(all="ignore"):
            if scoring in METRICS[training.task]:
                if training.task == "multiclass":  # classes are ranked by their log-probabilities
                    outputs -= np.logaddexp.reduce(outputs, axis=-1, keepdims=True)
                scores = held_out_scores(training, outputs, scoring)
            else:
                scoring = "squared_error" if training.task == "regression" else "deviance"
                scores = (_losses(training, outputs) * scaling.weights[scaling.refit]).sum(axis=1)
        return choose(scoring, {"alpha": alphas, "l1_ratio": l1_ratios}, scores, simplicity=alphas)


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


def _losses(training: Training, outputs: Floats) -> Floats:
    """Squared error or deviance, by candidate and row."""
    if training.task == "regression":
        return (outputs[..., 0] - training.y) ** 2
    if training.task == "binary":
        surprise = np.log1p(np.exp(outputs[..., 0] * (1 - 2 * training.y)))
    else:
        own = outputs[:, np.arange(len(training.y)), training.y.astype(np.int64), None]
        surprise = np.log(np.exp(outputs - own).sum(axis=-1))
    losses: Floats = 2 * np.fmin(surprise, -math.log(LEAST_PROBABILITY))
    return losses
