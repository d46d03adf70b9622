"""Names for the arrays that travel between the packages."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Values = Ints | Floats  # outcomes or predictions: codes of classes, or numbers
