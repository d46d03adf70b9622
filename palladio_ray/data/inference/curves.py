"""How freely each numeric covariate's curve may bend. `Variables` has the curve itself."""

from collections.abc import Mapping

import numpy as np

from palladio_ray.config.data import DataSettings
from palladio_ray.data.tables.samples import Column
from palladio_ray.errors import InputError, suggest

_SAMPLES_PER_PIECE = 10  # curves are not penalised, so many covariates must share a few pieces
_MORE_PIECES_FROM = (150, 1500)  # samples: a larger study would notice a smaller misfit


def choose_pieces(numeric: Mapping[str, Column], settings: DataSettings) -> dict[str, int]:
    """By covariate, the number of parabolas that its curve is made of."""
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
    wanted = 2 + 2 * sum(n >= least for least in _MORE_PIECES_FROM)
    return {name: min(wanted, room[name], n // _SAMPLES_PER_PIECE // len(curved) or 1) for name in curved}
