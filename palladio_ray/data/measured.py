"""The features of a study's blocks, side by side. A study of one file is one block, with the name ""."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data.blocks import check_same_outcome, patterns_for
from palladio_ray.data.inference.features import Levels, choose_features
from palladio_ray.data.inference.names import composed, distinct, matches
from palladio_ray.data.inference.orientation import for_features
from palladio_ray.data.joined import Inputs, Joined
from palladio_ray.data.matrix import encode
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.memory import new_matrix
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples

More = Sequence[tuple[Column | None, Levels]]


@dataclass(frozen=True)
class Block:
    """Features are the columns of `data` at `positions`, with `levels` by place among those.

    `data` has only the samples that the block has, which are the study's `rows`.
    """

    name: str
    data: Samples
    rows: Ints
    positions: Ints
    levels: dict[int, Levels]
    settings: DataSettings

    @property
    def width(self) -> int:
        return len(self.positions) + sum(len(own) - 1 for own in self.levels.values())


def choose_blocks(
    joined: Joined,
    tables: Inputs,
    target: Column,
    outcome_name: str,
    named: Collection[str],
    settings: DataSettings,
    notes: list[str],
) -> list[Block]:
    """`named` are the columns that have another role."""
    files = {name: own.data for name, own in tables.blocks.items()} or {"": tables.data}
    samples = joined.blocks or dict.fromkeys(files, joined.data)
    known = (
        {name: [*samples[name].names, *table.names] for name, table in files.items()} if joined.blocks else {}
    )
    blocks = []
    for name, table in files.items():
        own, rows = settings.of_block(name), np.flatnonzero(samples[name].rows >= 0)
        if not len(rows):
            raise InputError(f"No sample of {table.source} has an outcome. Check its ids, or leave it out.")
        data = samples[name] if len(rows) == len(joined.ids) else samples[name].take(rows)
        picking = {key: patterns_for(name, getattr(own, key), known) for key in ("keep", "ignore", "nominal")}
        for pattern in picking["nominal"]:
            if not matches(pattern, [*data.names, *settings.covariates]).any():
                joined.column("nominal", pattern)
        picking |= {key: for_features(picking[key], data, table) for key in ("keep", "ignore")}
        if joined.labels is not None:  # a column of the labels may be ignored, so that it is not the outcome
            elsewhere = set(joined.labels.names).difference(data.names)
            picking["ignore"] = [pattern for pattern in picking["ignore"] if pattern not in elsewhere]
        if joined.blocks and joined.labels is None and target.samples.table is not data.table:
            check_same_outcome(target, joined.ids, data, rows)
        taken = {data.id_column, *(place for place, column in enumerate(data.table.names) if column in named)}
        if target.samples.table is data.table:
            taken.add(target.position)
        told: list[str] = [] if joined.blocks else notes
        positions, levels = choose_features(data, taken, outcome_name, own.model_copy(update=picking), told)
        if joined.blocks:
            notes += [f"{name}: {note}" for note in told]
        places = np.flatnonzero(np.isin(positions, list(levels))).tolist()
        nominal = {place: levels[int(positions[place])] for place in places}
        blocks.append(Block(name, data, rows, positions, nominal, own))
    return blocks


def without(blocks: Sequence[Block], features: Ints) -> list[Block]:
    """`features` count through all the blocks. A block that has no other is left out."""
    left, start = [], 0
    for block in blocks:
        kept = np.flatnonzero(~np.isin(np.arange(len(block.positions)) + start, features))
        start += len(block.positions)
        levels = {new: block.levels[old] for new, old in enumerate(kept.tolist()) if old in block.levels}
        left += [replace(block, positions=block.positions[kept], levels=levels)] * bool(len(kept))
    return left


def features_of(blocks: Sequence[Block]) -> Variables:
    """A name that several blocks have becomes BLOCK:NAME in each, so that every feature has its own."""
    by_block = [list(map(block.data.names.__getitem__, block.positions.tolist())) for block in blocks]
    names, sizes = by_block[0], {}
    if len(blocks) > 1:
        count = Counter(name for own in by_block for name in own)
        pairs = ((block.name, name) for block, own in zip(blocks, by_block, strict=True) for name in own)
        names = distinct([f"{block}:{name}" if count[name] > 1 else name for block, name in pairs])
        sizes = {block.name: len(block.positions) for block in blocks}
    starts = np.cumsum([0, *map(len, by_block)]).tolist()
    levels = {
        names[start + place]: own
        for block, start in zip(blocks, starts, strict=False)
        for place, own in block.levels.items()
    }
    return Variables(tuple(names), levels, sizes)


def matrix_of(blocks: Sequence[Block], more: More, joined: Joined) -> Floats:
    """The blocks' columns, all missing for a sample that lacks the block; and then those of `more`."""
    first, n = blocks[0], len(joined.ids)
    if len(blocks) == 1 and len(first.rows) == n:
        return encode(first.data, first.positions, first.levels, more, first.settings)
    ends = np.cumsum([block.width for block in blocks]).tolist()
    width = ends[-1] + sum(len(levels) or 1 for _, levels in more)
    limits.check_shape("The study, with all its blocks,", n, width)
    X = new_matrix(n, width)
    X[:] = np.nan
    for block, end in zip(blocks, ends, strict=True):
        if len(block.rows):
            values = encode(block.data, block.positions, block.levels, (), block.settings)
            X[block.rows, end - block.width : end] = values
    if more:
        X[:, ends[-1] :] = encode(joined.data, np.arange(0), {}, more, first.settings)
    return X


def lacking_blocks(X: Floats, features: Variables, samples: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By block, the samples without any value in it: an empty row says the same as no row."""
    lacking = {}
    for name, columns in features.block_columns.items():
        rows = np.flatnonzero(np.isnan(X[:, columns.start])).tolist()
        lacking[name] = tuple(samples[row] for row in rows if np.isnan(X[row, columns]).all())
    return {name: own for name, own in lacking.items() if own}


def remarks(
    blocks: Sequence[Block], features: Variables, lacking: dict[str, tuple[str, ...]]
) -> Iterator[str]:
    for data in (block.data for block in blocks):
        if len(set(data.table.names)) < len(data.names) and (
            renamed := [
                name for name in set(data.names).difference(composed(data.table.names)) if name.endswith(")")
            ]
        ):
            yield f"{len(renamed):,} repeated name(s) were numbered: {examples(sorted(renamed))}."
    prefixes = tuple(f"{name}:" for name in features.blocks)
    if shared := [name for name in features.names if name.startswith(prefixes)]:
        listed = examples(shared, 3)
        yield f"{len(shared):,} features share a name across blocks, and are told apart: {listed}."
    for name, samples in lacking.items():
        yield f"{len(samples):,} sample(s) lack the block {name!r}, and are kept: {examples(samples)}."
