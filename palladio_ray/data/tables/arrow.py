"""Arrow's arrays as numpy's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_numpy(array: Any, dtype: type) -> NDArray[Any]:
    return np.asarray(array, dtype)
