"""How freely each numeric covariate's curve may bend. `Variables` has the curve itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Floats, normalised
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.replicates import rank_bounds
from palladio_ray.data.tables.samples import Column
from palladio_ray.dataset import Dataset, Variables
from palladio_ray.errors import InputError, suggest

_SAMPLES_PER_PIECE = 10  # curves are not penalised, so many covariates must share a few pieces
_SMALL, _LARGE = 150, 1500  # samples: a larger study would notice a smaller misfit
_MISFIT = 0.1  # how often features that follow no more than a parabola are taken to
_MOST_FEATURES = 20_000


def choose_pieces(numeric: Mapping[str, Column], settings: DataSettings) -> dict[str, int]:
    """By covariate, the most parabolas that its curve may be made of."""
    if isinstance(settings.curves, dict):
        for name in settings.curves.keys() - numeric.keys():
            raise InputError(f"data.curves: {name!r} is not a numeric covariate. {suggest(name, numeric)}")
        return settings.curves
    if settings.curves == "none" or not numeric:
        return {}
    n = len(next(iter(numeric.values())).samples)
    values = {name: column.values() for name, column in numeric.items()}
    # A line already passes through two values.
    room = {name: len(np.unique(own[np.isfinite(own)])) - 2 for name, own in values.items()}
    curved = [name for name in room if room[name] > 0 and n >= _SAMPLES_PER_PIECE]
    wanted = 4 if n < _LARGE else 6
    return {name: min(wanted, room[name], n // _SAMPLES_PER_PIECE // len(curved) or 1) for name in curved}


def with_simplest_curves(dataset: Dataset) -> Dataset:
    """In a small study each piece costs power, so a curve keeps only those that the features need.

    What it misses can pass for a signal only if the features follow it, which shows without the outcome.
    """
    X, most, p = dataset.X, dataset.covariates, dataset.features.n_columns
    if len(X) >= _SMALL or not most.knots or "data.curves" not in dataset.decided:
        return dataset
    ranks = np.add(*rank_bounds(X[:, : p : p // _MOST_FEATURES + 1]), dtype=float)
    first = dict(zip(most.names, p + most.first_columns(np.arange(len(most.names))), strict=True))
    pieces = {
        name: _fewest_pieces(X[:, first[name]], ranks, len(own) - 1) for name, own in most.knots.items()
    }
    curves = replace(most, knots={name: (0.0,) * (count + 1) for name, count in pieces.items()})
    plain = np.flatnonzero(~most.curved)
    repeats = [pieces.get(most.names[owner], 0) + 1 for owner in most.owner[plain]]
    X = X.take(np.append(np.arange(p), p + plain.repeat(repeats)), axis=1)
    curves = curves.with_knots_of(X[:, p:])
    curves.bend(X[:, p:])
    return replace(dataset, X=X, covariates=curves, decided=dataset.decided | {"data.curves": pieces})


def _fewest_pieces(covariate: Floats, ranks: Floats, most: int) -> int:
    """The first curve that the `most` pieces do not improve on: an F-test by feature, joined as by Simes."""
    from scipy.special import fdtrc

    known = np.isfinite(covariate)
    covariate, ranks = covariate[known], normalised(ranks[known])
    ranks = ranks[:, ranks.any(axis=0)]
    for pieces in range(1, most):
        simple = _curve(covariate, pieces)
        (left, size), (rest, full) = (
            _unexplained(ranks, own) for own in (simple, np.hstack([simple, _curve(covariate, most)]))
        )
        extra, freedom = max(full - size, 1), max(len(covariate) - 1 - full, 1)
        p = np.sort(fdtrc(extra, freedom, (left - rest).clip(0) / extra / rest.clip(1e-12) * freedom))
        if not (p * len(p) <= _MISFIT * np.arange(1, len(p) + 1)).any():
            return pieces
    return most


def _curve(covariate: Floats, pieces: int) -> Floats:
    columns = covariate[:, None].repeat(pieces + 1, axis=1)
    Variables(("",), knots={"": (0.0,) * (pieces + 1)}).with_knots_of(columns).bend(columns)
    return normalised(columns)


def _unexplained(values: Floats, columns: Floats) -> tuple[Floats, int]:
    """Each one's residual sum of squares, and the columns' rank."""
    weights, _, rank, _ = np.linalg.lstsq(columns, values, rcond=1e-8)
    return ((values - columns @ weights) ** 2).sum(axis=0), int(rank)
