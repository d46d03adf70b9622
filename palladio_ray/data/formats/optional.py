"""What the readers that rest on an optional library have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.data.tables import limits
from palladio_ray.errors import InputError


@contextmanager
def library(source: str, kind: str, package: str) -> Iterator[None]:
    """Explains its absence, and its failures: on a damaged file these libraries raise errors of any type."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except ImportError as error:
        raise InputError(f"Reading {source} needs {error.name}: pip install {package}") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{source} cannot be read as {kind} ({reason}). If damaged or cut short, copy or save it again."
        ) from None


def dense(source: str, matrix: Any) -> Floats:
    """A numpy or scipy matrix as floats."""
    limits.check_shape(source, *matrix.shape)
    if not hasattr(matrix, "toarray"):
        return np.asarray(matrix, np.float64)
    if hasattr(matrix, "check_format"):  # scipy would write wherever a damaged index points
        matrix.check_format(full_check=True)
    return np.asarray(matrix.astype(np.float64).toarray())
