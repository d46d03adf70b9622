"""What a reader calls each feature: the gene's name, say, where its id is an accession."""

import re
from collections.abc import Sequence

from palladio_ray.data.joined import Inputs
from palladio_ray.data.measured import Block
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, suggest

_LABEL_NAME = re.compile(
    r"(pg\.|external_)?(gene[ _.]?(names?|symbols?)|genes?|(hgnc|hugo|mgi)?[ _.]?symbol)"
    r"|(metabolite|compound)[ _.]?(name|identification)",
    re.IGNORECASE,
)


def feature_labels(blocks: Sequence[Block], tables: Inputs, names: Sequence[str]) -> dict[str, str]:
    """By the features' `names`, for those whose label says something else."""
    labels: list[str] = []
    for block in blocks:
        table = tables.blocks.get(block.name, tables).data
        cells = [""] * len(block.data.names)
        if (column := _column(block, table)) is not None:
            cells = ["" if cell in table.missing else cell for cell in table.strings(column)]
        labels += ["" if cells[at] == block.data.names[at] else cells[at] for at in block.positions.tolist()]
    return {name: label for name, label in zip(names, labels, strict=True) if label}


def _column(block: Block, table: Table) -> int | None:
    wanted = block.settings.feature_label
    if wanted == "none" or (wanted is None and not block.data.transposed):
        return None
    if wanted is None:
        named = (column for column, name in enumerate(table.names) if _LABEL_NAME.fullmatch(name))
        ids = list(block.data.table.names)
        return next(
            (column for column in named if table.n_words[column] and table.strings(column) != ids), None
        )
    if not block.data.transposed:
        raise InputError(
            f"data.feature_label names a column that describes the features, but the rows of {table.source} "
            "are samples. Remove the setting, or give it to the one block that has such a column."
        )
    if wanted not in table.names:
        raise InputError(
            f"data.feature_label: {table.source} has no column {wanted!r}. {suggest(wanted, table.names)}"
        )
    return table.names.index(wanted)
