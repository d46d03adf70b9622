"""The long tables: each run of experiments gives its rows, in the user's own names."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats
from palladio_ray.config import Settings
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.results import StoredResults

Rows = dict[str, Any]  # by column


class Names:
    """Codes to the user's names, as Arrow arrays."""

    def __init__(self, study: Dataset) -> None:
        self.features = pa.array(study.features.names, pa.string())
        self.labels = pa.array(map(study.features.labels.get, study.features.names), pa.string())
        blocks: list[str | None] = [*study.features.blocks] or [None]
        self.blocks = pa.array(blocks, pa.string()).take(study.features.block)
        self.samples = pa.array(study.samples, pa.string())


def experiment_rows(stored: StoredResults, batch: str, round_size: int, settings: Settings) -> Rows:
    relabelling, split = KINDS[batch].place(stored.numbers, settings)
    chosen = list(zip(stored.grids, stored.rows["chosen"].to_pylist(), strict=True))
    return {
        "batch": pa.repeat(batch, len(stored)),
        "experiment": stored.numbers,
        "relabelling": relabelling,
        "repeat": split // round_size,
        "fold": split % round_size,
        "params": [json.dumps({name: values[at] for name, values in grid.items()}) for grid, at in chosen],
        "at_edge": [any(_at_edge(values, at) for values in grid.values()) for grid, at in chosen],
        "n_selected": np.bincount(stored.picks.experiment, minlength=len(stored)) if stored.selects else None,
        "warning": stored.rows["warning"],
        **stored.metrics,
    }


def _at_edge(values: list[Any], chosen: int) -> bool:
    if not set(map(type, values)) <= {int, float}:
        return False
    return len(set(values)) > 2 and values[chosen] in (min(values), max(values))


def prediction_rows(stored: StoredResults, batch: str, names: Names, offsets: Floats | None) -> Rows:
    sets = stored.sets
    return {
        "batch": pa.repeat(batch, len(sets.actual)),
        "experiment": stored.numbers[sets.owner],
        "sample": names.samples.take(stored.flat("test")),
        **stored.study.outcome.actual_columns(sets.actual),
        **stored.study.outcome.predicted_columns(sets.predicted, sets.scores),
        **stored.study.outcome.risk_columns(sets.predicted, sets.scores, offsets),
    }


def selection_rows(stored: StoredResults, batch: str, names: Names) -> Rows:
    picks = stored.picks
    # A multiclass feature has a row for each class that weighs it.
    weighed = picks.weights != 0
    pick, state = np.nonzero(weighed | ~weighed.any(axis=1, keepdims=True))
    return {
        "batch": pa.repeat(batch, len(pick)),
        "experiment": stored.numbers[picks.experiment[pick]],
        "feature": names.features.take(picks.feature[pick]),
        **stored.study.outcome.output_columns(state),
        "weight": picks.weights[pick, state],
    }


def curve_rows(stored: StoredResults) -> Rows:
    sizes = stored.lengths("curve")
    candidate = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return {
        "experiment": np.repeat(stored.numbers, sizes),
        "candidate": candidate,
        "params": [text for grid in stored.grids for text in _candidates(grid)],
        "score": stored.flat("curve"),
        "chosen": candidate == np.repeat(stored.rows["chosen"].to_numpy(), sizes),
    }


def _candidates(grid: dict[str, list[Any]]) -> list[str]:
    """Each candidate as JSON. A call of `json.dumps` for each would be half of a large session's analysis."""
    members = []
    for name, values in grid.items():
        key, spell = json.dumps(name), repr if set(map(type, values)) == {float} else json.dumps
        members.append([f"{key}: {spell(value)}" for value in values])
    return [f"{{{', '.join(candidate)}}}" for candidate in zip(*members, strict=True)] or ["{}"]
