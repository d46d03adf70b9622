"""The unit of work: one repeat of one data set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.dataset import Dataset
from palladio_ray.partition.options import PartitionOptions
from palladio_ray.splits.distance import Space
from palladio_ray.splits.methods import assign_folds
from palladio_ray.splits.shift import covariate_shift, prior_shift


class Repeat(NamedTuple):
    """Each sample's fold under the chosen method, and the shifts as [method, fold]."""

    folds: Ints
    prior: Floats
    covariate: Floats


class Partitioner:
    """What the tasks share. A process keeps the distances of the data set that it last worked on."""

    def __init__(self, datasets: Sequence[Dataset], request: PartitionOptions) -> None:
        self.datasets, self.request = datasets, request
        self._spaces: dict[int, dict[str, Space]] = {}

    def partition(self, item: tuple[int, int]) -> tuple[tuple[int, int], Repeat]:
        index, repeat = item
        dataset, request = self.datasets[index], self.request
        if index not in self._spaces:
            self._spaces = {index: {name: Space.of(dataset, name) for name in {"heom", request.distance}}}
        spaces, labels = self._spaces[index], dataset.outcome.labels
        space, groups = spaces[request.distance], dataset.groups
        folds = np.array(
            [
                assign_folds(method, labels, request.folds, request.seed, repeat, space=space, groups=groups)
                for method in request.methods
            ]
        )
        chosen = folds[request.methods.index(request.method)]
        return item, Repeat(chosen, prior_shift(labels, folds), covariate_shift(spaces["heom"], folds))
