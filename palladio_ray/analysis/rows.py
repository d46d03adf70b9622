"""The long tables: each block of experiments gives its rows, in the user's own names."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.analysis.block import Block
from palladio_ray.arrays import Floats, Values
from palladio_ray.dataset import Dataset
from palladio_ray.store.results import flat, lengths

Columns = dict[str, Any]


class Names:
    """Codes to the user's names, as Arrow arrays."""

    def __init__(self, study: Dataset) -> None:
        self.features = pa.array(study.features.names, pa.string())
        self.samples = pa.array(study.samples, pa.string())
        self.classes = pa.array(study.classes, pa.string())

    def outcomes(self, values: Values) -> pa.Array:
        return self.classes.take(values) if len(self.classes) else pa.array(values)


def experiment_rows(block: Block, batch: str, round_size: int, splits: int) -> Columns:
    relabelling, split = np.divmod(block.numbers, splits) if batch == "relabelled" else (None, block.numbers)
    chosen = list(zip(block.grids, block.rows["chosen"].to_pylist(), strict=True))
    return {
        "batch": pa.repeat(batch, len(block)),
        "experiment": block.numbers,
        "relabelling": relabelling,
        "repeat": split // round_size,
        "fold": split % round_size,
        "params": [json.dumps({name: values[at] for name, values in grid.items()}) for grid, at in chosen],
        "at_edge": [any(_at_edge(values, at) for values in grid.values()) for grid, at in chosen],
        "n_selected": np.bincount(block.picks.experiment, minlength=len(block)) if block.selects else None,
        "warning": block.rows["warning"],
        **block.metrics,
    }


def _at_edge(values: list[Any], chosen: int) -> bool:
    if not set(map(type, values)) <= {int, float}:
        return False
    return len(set(values)) > 2 and values[chosen] in (min(values), max(values))


def prediction_rows(block: Block, batch: str, names: Names) -> Columns:
    sets = block.sets
    return {
        "batch": pa.repeat(batch, len(sets.actual)),
        "experiment": block.numbers[sets.owner],
        "sample": names.samples.take(block.test),
        "actual": names.outcomes(sets.actual),
        **predicted_columns(sets.predicted, sets.scores, names),
    }


def predicted_columns(predicted: Values, scores: Floats, names: Names) -> Columns:
    n, width = scores.shape
    columns = {"predicted": names.outcomes(predicted), "score": pa.nulls(n, pa.float64())}
    if width == 1:
        columns["score"] = scores[:, 0]
    elif width:
        columns["score"] = scores[np.arange(n), predicted.astype(np.int64)]
        keys = names.classes.take(np.tile(np.arange(width), n))
        columns["probabilities"] = pa.MapArray.from_arrays(np.arange(n + 1) * width, keys, scores.ravel())
    return columns


def selection_rows(block: Block, batch: str, names: Names) -> Columns:
    picks = block.picks
    # A multiclass feature has a row for each class that weighs it.
    weighed = picks.weights != 0
    pick, state = np.nonzero(weighed | ~weighed.any(axis=1, keepdims=True))
    return {
        "batch": pa.repeat(batch, len(pick)),
        "experiment": block.numbers[picks.experiment[pick]],
        "feature": names.features.take(picks.feature[pick]),
        "state": names.classes.take(state) if block.study.task == "multiclass" else None,
        "weight": picks.weights[pick, state],
    }


def curve_rows(block: Block) -> Columns:
    sizes = lengths(block.rows, "curve")
    candidate = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return {
        "experiment": np.repeat(block.numbers, sizes),
        "candidate": candidate,
        "params": [text for grid in block.grids for text in _candidates(grid)],
        "score": flat(block.rows, "curve"),
        "chosen": candidate == np.repeat(block.rows["chosen"].to_numpy(), sizes),
    }


def _candidates(grid: dict[str, list[Any]]) -> list[str]:
    """Each candidate as JSON. A call of `json.dumps` for each would be half of a large session's analysis."""
    members = []
    for name, values in grid.items():
        key, spell = json.dumps(name), repr if set(map(type, values)) == {float} else json.dumps
        members.append([f"{key}: {spell(value)}" for value in values])
    return [f"{{{', '.join(candidate)}}}" for candidate in zip(*members, strict=True)] or ["{}"]
