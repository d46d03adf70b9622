"""What each "auto" becomes. It is decided once, and session.json then holds the plain value."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.loading import check_levels
from palladio_ray.preprocessing import automatic

# From the study and the settings decided so far: the plain value, and notes that tell the user of it.
Rule = Callable[[Dataset, Settings], tuple[Any, list[str]]]


def _transform(dataset: Dataset, settings: Settings) -> tuple[Any, list[str]]:
    chosen, notes = automatic.transform(dataset, settings)
    check_levels(dataset, settings, chosen)
    return chosen, notes


# By SECTION.KEY, in the order in which they are decided. A rule runs only while its setting holds an "auto".
RULES: dict[str, Rule] = {
    "preprocess.as_given": automatic.as_given,
    "preprocess.log_base": automatic.log_base,
    "preprocess.transform": _transform,
    "preprocess.impute": automatic.impute,
    "preprocess.offset": automatic.offset,
    "preprocess.depth": automatic.depth,
}


def decide(dataset: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """The study with the rules' notes, and the settings with their values. A second call changes nothing."""
    dataset = replace(dataset, ordered_visits=settings.significance.visits == "in_order")
    for name, value in dataset.decided.items():
        settings = _with(settings, name, value)
    for name, rule in RULES.items():
        section, key = name.split(".")
        given = getattr(getattr(settings, section), key)
        if "auto" in (given.values() if isinstance(given, dict) else [given]):
            value, notes = rule(dataset, settings)
            dataset, settings = replace(dataset, notes=(*dataset.notes, *notes)), _with(settings, name, value)
    return replace(dataset, shallow=automatic.shallow(dataset, settings)), settings


def _with(settings: Settings, name: str, value: Any) -> Settings:
    section, key = name.split(".")
    return settings.model_copy(update={section: getattr(settings, section).model_copy(update={key: value})})
