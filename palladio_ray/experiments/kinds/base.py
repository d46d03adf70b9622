"""All that the rest of the package may ask of a kind of work item."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any, ClassVar

import pyarrow as pa

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.results import Result, StoredResults
from palladio_ray.outcomes import Outcome


class Kind(ABC):
    # The setting that counts its items. Raising it only adds some, so that a session can be extended.
    extended_by: ClassVar[str | None] = None
    needs_selection: ClassVar[bool] = False  # there are none for a model that selects nothing out
    scored: ClassVar[bool] = False  # whether the statistics use its test scores
    # Which of experiments, predictions, selections and curves it has rows in, under its name as `batch`.
    fills: ClassVar[tuple[str, ...]] = ()

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        """As many as its setting says, or one if it has none."""
        return [range(attrgetter(self.extended_by)(settings) if self.extended_by else 1)]

    @abstractmethod
    def run(self, bench: Bench, number: int) -> Result:
        """A pure function of the data, the settings and the number."""

    def place(self, numbers: Ints, settings: Settings) -> tuple[Ints | None, Ints]:
        """Each item's relabelling, if it has one, and its split."""
        return None, numbers

    def regular_split(self, numbers: Ints, settings: Settings) -> Ints | None:
        """If its items use the regular experiments' splits: which each has."""
        return None

    def tables(self, outcome: type[Outcome]) -> dict[str, pa.Schema]:
        """The tables that it alone fills."""
        return {}

    def rows(
        self, results: Iterable[StoredResults], settings: Settings
    ) -> Iterable[tuple[str, Mapping[str, Any]]]:
        """From those of its results that are done: names of its `tables`, each with columns to append."""
        return ()
