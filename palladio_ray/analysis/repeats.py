"""A design with few subjects has few different splits. One that comes again is no new evidence."""

import hashlib

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.experiments.results import StoredResults


class Repeats:
    def __init__(self) -> None:
        self._first: dict[bytes, int] = {}
        self.numbers: set[int] = set()  # of the regular experiments whose test set an earlier one had

    def add(self, regular: StoredResults) -> None:
        tests = np.split(regular.flat("test"), regular.lengths("test").cumsum()[:-1])
        for number, test in zip(regular.numbers.tolist(), tests, strict=True):
            digest = hashlib.blake2b(test.tobytes(), digest_size=12).digest()
            if self._first.setdefault(digest, number) != number:
                self.numbers.add(number)

    def are_new(self, splits: Ints) -> Mask:
        return np.array([split not in self.numbers for split in splits.tolist()], dtype=bool)

    @property
    def notes(self) -> list[str]:
        if not self.numbers:
            return []
        distinct = len(self._first)
        return [
            f"Only {distinct:,} of the {distinct + len(self.numbers):,} splits differ from each other, and "
            "each of those counts once."
        ]
