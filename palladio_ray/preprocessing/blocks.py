"""Each block's columns, and its share of the [preprocess] settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.model import BY_BLOCK, PreprocessSettings
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples, suggest


@dataclass(frozen=True)
class Block:
    name: str  # empty if it is the only one
    columns: Ints  # those that share its scale: not nominal, and not in `as_given`
    transform: str
    offset: Any
    depth: Any
    impute: str
    log_base: Any

    @property
    def is_logged(self) -> bool:
        return self.log_base not in (None, "auto")


def blocks_of(features: Variables, preprocess: PreprocessSettings) -> list[Block]:
    _check_tables(list(features.blocks), preprocess)
    shared = ~features.nominal
    for name in () if preprocess.as_given == "auto" else preprocess.as_given:
        if name not in features.names:
            raise InputError(f"preprocess.as_given: no feature is {name!r}. {suggest(name, features.names)}")
        shared[features.owner == features.names.index(name)] = False
    return [
        Block(name, span.start + np.flatnonzero(shared[span]), *(preprocess.of(k, name) for k in BY_BLOCK))
        for name, span in (features.block_columns or {"": slice(0, None)}).items()
    ]


def _check_tables(names: list[str], preprocess: PreprocessSettings) -> None:
    for key in BY_BLOCK:
        if not isinstance(table := getattr(preprocess, key), dict):
            continue
        if not names:
            raise InputError(f"preprocess.{key} is a table, but the data has no blocks. Give one value.")
        if strange := [name for name in table if name not in names]:
            raise InputError(f"preprocess.{key}: no block is {strange[0]!r}. {suggest(strange[0], names)}")
        if key in ("transform", "impute") and (lacking := [name for name in names if name not in table]):
            raise InputError(
                f'preprocess.{key} has no value for {examples(lacking)}. Give each block one, or "auto".'
            )
