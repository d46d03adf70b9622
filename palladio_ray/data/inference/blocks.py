"""Which of a cohort's files holds which of a model's blocks."""

import re
from collections.abc import Iterator, Mapping

from palladio_ray.data.inference.ids import candidates
from palladio_ray.data.inference.names import composed, distinct
from palladio_ray.data.tables.table import Table
from palladio_ray.dataset import Variables
from palladio_ray.errors import InputError, examples


def assign(files: Mapping[str, Table], features: Variables) -> dict[str, tuple[str, Variables]]:
    """For each block that the cohort has, in the model's order: its file's name, and its features there."""
    if not features.blocks:
        if len(files) > 1:
            raise InputError(f"The model was trained on one file, and {len(files)} are given. Give one.")
        return {"": (next(iter(files)), features)}
    found: dict[str, tuple[str, Variables]] = {}
    for name, table in files.items():
        words = {word for side in _sides(table) for word in side}
        spelled = {block: _as_in(words, block, features) for block in features.blocks}
        for block in _by_name(name, features) or _by_content(table, words, spelled):
            if block in found:
                raise InputError(
                    f"{files[found[block][0]].source} and {table.source} both seem to be the block "
                    f"{block!r}. {_remedy(spelled)}"
                )
            found[block] = name, spelled[block]
    return {block: found[block] for block in features.blocks if block in found}


def _sides(table: Table) -> Iterator[list[str]]:
    """Wherever the features' names may be."""
    yield distinct(composed(table.names))
    yield from (distinct(own.ids) for own in candidates(table, None, bold=True))
    yield distinct(composed(table.strings(0)))


def _as_in(words: set[str], block: str, features: Variables) -> Variables:
    """A block's features, without the BLOCK: of a shared name, unless the file has it so."""
    place = list(features.blocks).index(block)
    names = [name for name, own in zip(features.names, features.block.tolist(), strict=True) if own == place]
    bare = {name: name if name in words else name.removeprefix(f"{block}:") for name in names}
    levels = {bare[name]: own for name, own in features.levels.items() if name in bare}
    return Variables(tuple(bare.values()), levels)


def _by_name(name: str, features: Variables) -> list[str]:
    """The block of that name, or the one that is a word of it, as rna is of test_rna."""
    if name in features.blocks:
        return [name]
    inside = [
        block
        for block in features.blocks
        if re.search(rf"(?<![^\W_]){re.escape(block)}(?![^\W_])", name, re.IGNORECASE)
    ]
    return inside if len(inside) == 1 else []


def _by_content(table: Table, words: set[str], spelled: Mapping[str, Variables]) -> list[str]:
    """The blocks that have most of their features in the table, if no column would serve two of them."""
    held = (
        {block: words.intersection(own.names) for block, own in spelled.items()} if table.has_header else {}
    )
    blocks = [block for block, own in held.items() if 2 * len(own) > len(spelled[block].names)]
    # Proteins that are named after their genes are all in a file of genes, which has many more besides.
    blocks = [block for block in blocks if not any(held[block] < held[other] for other in blocks)]
    names = [name for block in blocks for name in held[block]]
    if not blocks or len(set(names)) < len(names):
        raise InputError(f"It is not clear which block {table.source} holds. {_remedy(spelled)}")
    return blocks


def _remedy(blocks: Mapping[str, Variables]) -> str:
    first = next(iter(blocks))
    return f"The model's blocks are {examples(blocks, 20)}: name each one, as in --data {first}=FILE."
