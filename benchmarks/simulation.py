"""What the simulations share: whole sessions in memory, and rates with their standard errors."""

import logging
import math
from collections.abc import Sequence

import numpy as np

import palladio_ray

logging.getLogger("palladio_ray").setLevel(logging.ERROR)


def session_summary(X: np.ndarray, y: np.ndarray, **options: object) -> dict:
    """A session through the public API, of which nothing is kept."""
    session = palladio_ray.run(X, y, out="memory://simulation", report=False, workers=1, **options)
    session.folder.filesystem.rm(session.folder.root, recursive=True)
    return session.summary


def mean_and_error(values: Sequence[float]) -> str:
    return f"{np.mean(values):.1%} ± {np.std(values) / math.sqrt(len(values)):.1%}"
