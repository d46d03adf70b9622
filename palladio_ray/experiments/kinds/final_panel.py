"""Each panel fitted on all samples, which `predict --panel` applies."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.kinds.final import kept, term_fields, terms
from palladio_ray.experiments.kinds.panel import panel_fit, panel_sizes
from palladio_ray.experiments.results import Result, StoredResults
from palladio_ray.metrics.tables import INTEGER, column, table
from palladio_ray.outcomes import Outcome


class FinalPanel(Kind):
    needs_selection = True

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        """The places of the sizes that leave some feature out. They ascend."""
        return [range(sum(size < len(dataset.features.names) for size in panel_sizes(settings)))]

    def run(self, bench: Bench, number: int) -> Result:
        rows, size = np.arange(len(bench.dataset.y)), panel_sizes(bench.settings)[number]
        return kept(number, panel_fit(bench, ("final", 0), rows, size))

    def tables(self, outcome: type[Outcome]) -> dict[str, pa.Schema]:
        size = column("size", INTEGER, "The panel's size in `panels`")
        return {
            "panel_models": table("term of each panel fitted on all samples", size, *term_fields(outcome))
        }

    def rows(
        self, results: Iterable[StoredResults], settings: Settings
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        for stored in results:
            for number in stored.numbers:
                own = terms(stored[stored.numbers == number])
                yield "panel_models", {"size": [panel_sizes(settings)[number]] * len(own["feature"]), **own}


KIND = FinalPanel()
