"""Between numpy and Arrow."""

from numpy import asarray as to_numpy
from pyarrow import array as from_numpy

__all__ = ["from_numpy", "to_numpy"]
