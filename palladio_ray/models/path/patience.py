"""Ending a path once the inner cross-validation has clearly passed its best."""

from collections.abc import Callable

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.settings import Settings
from palladio_ray.models.path.path import Path
from palladio_ray.models.path.state import SQUARED
from palladio_ray.models.tuning import TIE, costs

FALL = 0.86  # a little over the default path's step: on a finer path, several penalties count as one
# Chance moves the summed loss by about as much at any size. So beyond these rows the same sum suffices,
# where the same share would take thousands of useless features.
MANY_ROWS = 1000
STRETCH = 10  # penalties between looks at the loss, on a path that never ends early


def followed(
    paths: list[Path],
    settings: Settings,
    held_out: Callable[[slice], Floats],
    losses: Callable[[Floats], Floats],
    doubt: float = 1.0,
) -> Floats:
    """Walk paths that share their alphas, and return `held_out` of the alphas up to where they end.

    `held_out` is by alpha, candidate at that alpha, training row and output. The loss is always watched,
    since it is smoother than any metric; `cv.scoring` must have passed its best too. A squared error
    must have risen by `doubt` standard errors.
    """
    scaling, alphas = paths[0].solver.scaling, paths[0].alphas.tolist()
    patience, metric = settings.model.patience, settings.cv.scoring
    watched = ["loss", metric] if metric else ["loss"]
    lowest, best = [np.inf] * len(watched), [0] * len(watched)
    # Unlike a deviance, a squared error has no cap: one wild sample can raise it for a stretch of the path.
    capped, weights = paths[0].response.problem.loss != SQUARED, scaling.weights[scaling.refit]
    rise = scaling.training.outcome.rise * min(1, MANY_ROWS / len(weights))
    parts, done = [], 0
    while done < len(alphas):
        goal = min(max(max(best) + patience + 1, done + 2) if patience else done + STRETCH, len(alphas))
        for path in paths:  # the refit goes only as far as a penalty that may yet be chosen
            path.advance(goal, best[-1] + 1)
        parts.append(outputs := held_out(slice(done, goal)))
        flat = outputs.reshape(-1, *outputs.shape[2:])
        curves = [
            costs(scaling, flat, name, losses).reshape(len(outputs), -1).min(axis=1) for name in watched
        ]
        for step, now in enumerate(np.transpose(curves).tolist(), done):
            for k, cost in enumerate(now):
                # A level loss, as among empty models, is not past its best. A level metric gains nothing.
                if cost + (TIE if k else -TIE) * abs(cost) < lowest[k]:
                    lowest[k], best[k] = cost, step
            past = step - max(best) >= patience > 0 and alphas[step] <= FALL**patience * alphas[max(best)]
            if past and now[0] > (1 + rise) * lowest[0]:
                walked = np.concatenate(parts)[: step + 1]
                if capped or _clearly_worse(losses(walked[step]), losses(walked[best[0]]), weights, doubt):
                    return walked
        done = goal
    return np.concatenate(parts)


def _clearly_worse(now: Floats, before: Floats, weights: Floats, doubt: float) -> bool:
    """Whether the best candidate's loss has risen by more than `doubt` standard errors of the rows' rises."""
    rises = now[(now @ weights).argmin()] - before[(before @ weights).argmin()]
    mean = rises @ weights
    return bool(mean > doubt * np.linalg.norm(weights * (rises - mean)))
