"""A regular experiment's model, cut down to a few features within its training set, and tested."""

from functools import partial

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM
from palladio_ray.experiments.bench import Bench, Item
from palladio_ray.experiments.kinds.variants import Variants
from palladio_ray.experiments.results import Result, tested_if_possible
from palladio_ray.models.adjusted import unadjusted
from palladio_ray.models.base import Fit
from palladio_ray.models.panel import Panel


class PanelKind(Variants):
    needs_selection = True

    def amounts(self, settings: Settings) -> tuple[int, ...]:
        return panel_sizes(settings)

    def run(self, bench: Bench, number: int) -> Result:
        split, place = divmod(number, len(sizes := panel_sizes(bench.settings)))
        train, test = bench.split(("regular", 0), split)
        fit = partial(panel_fit, bench, ("regular", split), train, sizes[place])
        return tested_if_possible(number, fit, bench.dataset.X, bench.dataset.outcome, test, custom=False)


def panel_sizes(settings: Settings) -> tuple[int, ...]:
    """None for a user's estimator, which may need its whole width, and whose weights need not rank."""
    most = 0 if settings.model.name == CUSTOM else settings.model.max_features
    return tuple(size for size in settings.experiments.panels if most is None or size <= most)


def panel_fit(bench: Bench, item: Item, rows: Ints, size: int) -> Fit:
    outcome = bench.dataset.outcome[rows]
    whole = bench.keep("whole", item, lambda: unadjusted(bench.fit(item, rows, outcome))[0])
    return bench.fit(item, rows, outcome, model=Panel(bench.settings, size, whole))


KIND = PanelKind()
