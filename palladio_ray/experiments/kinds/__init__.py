"""The kinds of work item. Each is the module of its name, whose `KIND` answers for it."""

from importlib import import_module

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.plan import Plan

# A name seeds its items' random streams, and is in its parts' file names, so it never changes.
_NAMES = (
    *("regular", "permutation", "relabelled", "covariates", "alone", "decoy", "final"),
    *("panel", "final_panel", "learning", "site"),
)
KINDS: dict[str, Kind] = {name: import_module(f"{__name__}.{name}").KIND for name in _NAMES}


def make_plan(dataset: Dataset, settings: Settings, *, selects: bool) -> Plan:
    return {
        name: kind.numbers(dataset, settings) if selects or not kind.needs_selection else [range(0)]
        for name, kind in KINDS.items()
    }
