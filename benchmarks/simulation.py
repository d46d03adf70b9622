"""What the simulations share: whole sessions in memory, and rates with their standard errors."""

import logging
import math
from collections.abc import Sequence

import numpy as np

import palladio_ray


def session_summary(X: np.ndarray, y: np.ndarray, **options: object) -> dict:
    """A session through the public API, of which nothing is kept."""
    logging.disable(logging.WARNING)  # for this session only: the tests import this module
    try:
        session = palladio_ray.run(X, y, out="memory://simulation", report=False, workers=1, **options)
    finally:
        logging.disable(logging.NOTSET)
    session.folder.filesystem.rm(session.folder.root, recursive=True)
    return session.summary


def mean_and_error(values: Sequence[float]) -> str:
    return f"{np.mean(values):.1%} ± {np.std(values) / math.sqrt(len(values)):.1%}"
