"""What the kinds share that repeat some regular experiments with one thing changed, at several amounts."""

from abc import abstractmethod

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.kinds.base import Kind

# A difference on the same split varies far less than a score does, so a fifth of the splits is enough.
ONE_IN, FEWEST = 5, 4


class Variants(Kind):
    """An item's number is split * (number of amounts) + the place of its amount."""

    extended_by = "experiments.regular"

    @abstractmethod
    def amounts(self, settings: Settings) -> tuple[float, ...]: ...

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        return [range(varied_splits(settings) * len(self.amounts(settings)))]

    def regular_split(self, numbers: Ints, settings: Settings) -> Ints:
        return numbers // len(self.amounts(settings))

    def amount(self, numbers: Ints, settings: Settings) -> Ints:
        """Each item's place among the `amounts`."""
        return np.mod(numbers, len(self.amounts(settings)))


def varied_splits(settings: Settings) -> int:
    regular = settings.experiments.regular
    return min(regular, max(regular // ONE_IN, FEWEST))
