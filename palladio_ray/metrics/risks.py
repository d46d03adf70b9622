"""From a model's probabilities to risks: what share of such samples are of a class, where it is this common.

A model that weighs its classes equally speaks of a world in which they are equally common. Bayes' rule would
add the log prevalences, but a model also knows its few cases better than new ones, and the risks would be a
third too low. So the amounts are estimated, from predictions of samples that the models had not seen.
"""

from collections.abc import Mapping

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.errors import InputError, examples, suggest

_MOST_STEPS = 100


def risks(probabilities: Floats, offsets: Floats) -> Floats:
    """`offsets` are added to each class's log-probability, and may have a row for each sample.

    Of two classes, only the second has a column of `probabilities`.
    """
    width = probabilities.shape[1]
    weighted = _every_class(probabilities) * np.exp(offsets - offsets.max(axis=-1, keepdims=True))
    result: Floats = (weighted / weighted.sum(axis=1, keepdims=True))[:, -width:]
    return result


def risk_offsets(probabilities: Floats, actual: Ints, counts: Ints) -> Floats:
    """Those at which the mean risks are the shares of the study's class `counts`. The first is 0."""
    k, shares = len(counts), counts / counts.sum()
    # One imagined sample, with the model's typical prediction, settles them where it is never in doubt.
    every = _every_class(probabilities)
    weights = (counts / np.maximum(np.bincount(actual, minlength=k), 1))[actual]
    weights = np.append(weights, 1) / (weights.sum() + 1)
    every = np.vstack([every, weights[:-1] @ every + 1e-9])
    offsets = np.zeros(k)
    for _ in range(_MOST_STEPS):  # Newton's method
        now = risks(every, offsets)
        mean = weights @ now
        slope = np.diag(mean) - now.T @ (now * weights[:, None])
        step = np.linalg.lstsq(slope[1:, 1:], (shares - mean)[1:])[0]
        offsets[1:] += step / max(largest := np.abs(step).max(), 1)
        if largest < 1e-10:
            break
    return offsets


def prevalence_shift(counts: Mapping[str, int], prevalence: float | Mapping[str, float]) -> Floats:
    """What to add to the offsets for another population. A number is the prevalence of the positive class.

    Classes that are not named share the rest as they do in the study.
    """
    if not isinstance(prevalence, Mapping):
        if len(counts) > 2:
            raise InputError(
                f"With {len(counts)} classes, a prevalence needs its class: give CLASS=P for any of "
                f"{examples(counts)}."
            )
        prevalence = {list(counts)[1]: prevalence}
    for name, share in prevalence.items():
        if name not in counts:
            raise InputError(f"There is no class {name!r} to give a prevalence for. {suggest(name, counts)}")
        if not 0 < share < 1:
            raise InputError(f"A prevalence lies between 0 and 1, and {share:g} does not. Give 5% as 0.05.")
    own, named = np.array([*counts.values()], float), np.array([prevalence.get(name, 0) for name in counts])
    rest, others = 1 - named.sum(), own * (named == 0)
    if rest < 1e-9 if others.any() else abs(rest) > 0.011:
        need = "less than 1, to leave room for the other classes" if others.any() else "1"
        raise InputError(f"The prevalences add up to {named.sum():g}. They must add up to {need}.")
    shift: Floats = np.log((named + rest * others / (others.sum() or 1)) / own)
    return shift


def _every_class(probabilities: Floats) -> Floats:
    return np.hstack([1 - probabilities, probabilities]) if probabilities.shape[1] == 1 else probabilities
