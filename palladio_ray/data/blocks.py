"""Several omics of the same samples. Each block is read and joined as a file alone would be, then merged."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.names import OUTCOME_NAME, class_key, matches
from palladio_ray.data.joined import Inputs, Joined, join_tables
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import InputError, examples, suggest


def join_blocks(tables: Inputs, settings: DataSettings, notes: list[str]) -> Joined:
    """`join_tables`, for one block or several."""
    for name in settings.blocks.keys() - tables.blocks.keys():
        hint = suggest(name, tables.blocks) if tables.blocks else "Name the files, as in --data NAME=FILE."
        raise InputError(f"data.blocks: there is no block {name!r}. {hint}")
    if len(tables.blocks) < 2:
        return join_tables(tables, settings.of_block(next(iter(tables.blocks), "")), notes)
    _check_files_differ(settings, tables.blocks)
    joined: dict[str, Joined] = {}
    # Without labels, the block that has the outcome shows which way round the others are.
    for name in sorted(tables.blocks, key=lambda name: not _has_outcome(tables.blocks[name].data, settings)):
        own, lead = tables.blocks[name], next(iter(joined.values()), None)
        told: list[str] = []
        joined[name] = _joined(own, settings_of(name, settings, tables), told, lead)
        notes += told
    return merged({name: joined[name] for name in tables.blocks}, notes)


def _joined(tables: Inputs, settings: DataSettings, notes: list[str], lead: Joined | None) -> Joined:
    if lead and lead.labels is None and lead.data.ids and settings.samples_on == "auto":
        ids = text_table(lead.data.table.source, ["sample"], [lead.ids])
        joined = join_tables(replace(tables, labels=replace(ids, row_names=lead.ids)), settings, notes)
        return replace(joined, labels=None)
    return join_tables(tables, settings, notes)


def settings_of(name: str, settings: DataSettings, tables: Inputs) -> DataSettings:
    """A column of ids that is named for all blocks holds for those that have it."""
    own = settings.of_block(name)
    having = [block for block, inputs in tables.blocks.items() if settings.id_column in inputs.data.names]
    if having and name not in having and own.id_column == settings.id_column:
        return own.model_copy(update={"id_column": None})
    return own


def patterns_for(name: str, patterns: Sequence[str], names: Mapping[str, Sequence[str]]) -> list[str]:
    """Those of a setting's patterns that are meant for one block, given the `names` in each.

    BLOCK:PATTERN is for that block alone. One that matches nowhere stays, and is found to be a mistake.
    """
    meant = []
    for pattern in patterns:
        block, colon, rest = pattern.partition(":")
        matching = [own for own in names if matches(pattern, names[own]).any()]
        if colon and block in names and not matching:
            meant += [rest] * (block == name)
        elif name in matching or not matching:
            meant.append(pattern)
    return meant


def merged(blocks: Mapping[str, Joined], notes: list[str]) -> Joined:
    """Every sample that any block has, in the order in which they first appear."""
    _check_ids(blocks)
    ids: dict[int | str, str] = {}
    by_label = all(map(_labelled_once, blocks.values()))
    keys = {name: _keys(joined, by_label) for name, joined in blocks.items()}
    for name, joined in blocks.items():
        ids |= {key: own for key, own in zip(keys[name], joined.ids, strict=True) if key not in ids}
    place = {key: position for position, key in enumerate(ids)}
    places = {name: np.array([place[key] for key in own]) for name, own in keys.items()}
    samples = tuple(ids.values())
    data = {name: _spread([(joined.data, places[name])], samples) for name, joined in blocks.items()}
    _check_shared(data)
    labels = [(joined.labels, places[name]) for name, joined in blocks.items() if joined.labels is not None]
    others = defaultdict(list)
    for name, joined in blocks.items():
        for other in joined.others:  # each block has the metadata again, and its own annotations
            others[name if other.table is joined.data.table.annotations else ""].append((other, places[name]))
    together = Joined(
        samples,
        next(iter(data.values())),
        _spread(labels, samples) if labels else None,
        tuple(_spread(parts, samples) for parts in others.values()),
        data,
    )
    # Each block has told of the labels again, and of samples that it lacks as if they were left out.
    untrue = [f"that {block.table.source} lacks" for block in data.values()]
    notes[:] = [note for note in dict.fromkeys(notes) if not any(words in note for words in untrue)]
    for name, joined in blocks.items():
        if pairs := [
            (ids[key], own) for key, own in zip(keys[name], joined.ids, strict=True) if ids[key] != own
        ]:
            notes.append(
                f"{len(pairs):,} sample(s) have another id in the block {name!r}, and were joined through "
                f"the labels: {pairs[0][1]!r} is {pairs[0][0]!r}."
            )
    notes += _unused_labels(together.labels)
    return together


def check_same_outcome(target: Column, ids: Sequence[str], block: Samples, rows: Ints) -> None:
    """Where the `block` of the samples at `rows` has the outcome too. A difference means mixed-up samples."""
    if target.name not in block.table.names:
        return
    read, own = (column.text() for column in (target, Column(block, block.table.position(target.name))))
    pairs = [
        (ids[row], read.levels[first], own.levels[second])
        for row, first, second in zip(rows.tolist(), read.codes[rows], own.codes, strict=True)
        if min(first, second) >= 0
    ]
    # The classes may have other names there, such as 0 and 1. Each then stands for the one it meets most.
    known = set(map(class_key, read.levels))
    met = Counter((class_key(second), class_key(first)) for _, first, second in pairs).most_common()
    meaning = {second: second if second in known else first for (second, first), _ in reversed(met)}
    if differing := [pair for pair in pairs if meaning[class_key(pair[2])] != class_key(pair[1])]:
        sample, first, second = differing[0]
        raise InputError(
            f"The files disagree on {target.name!r} for {examples(own[0] for own in differing)}: {sample!r} "
            f"is {first!r} in {target.source}, and {second!r} in {block.table.source}. Correct that, or give "
            "the outcomes in one file after --labels."
        )


def _labelled_once(joined: Joined) -> bool:
    """False where the outcomes are those of patients, of whom one has several samples."""
    return joined.labels is not None and np.bincount(joined.labels.rows + 1)[1:].max(initial=0) <= 1


def _keys(joined: Joined, by_label: bool) -> list[int | str]:
    """What makes two blocks' samples one: their id or, however each spells that, their row of the labels."""
    if joined.labels is None or not by_label:
        return list(joined.ids)
    return [
        row if row >= 0 else own for row, own in zip(joined.labels.rows.tolist(), joined.ids, strict=True)
    ]


def _spread(parts: Sequence[tuple[Samples, Ints]], ids: tuple[str, ...]) -> Samples:
    """One table's rows for all the samples, from those that were found for the samples at some places."""
    rows = np.full(len(ids), -1)
    for samples, places in parts:
        rows[places] = np.maximum(rows[places], samples.rows)
    return replace(parts[0][0], rows=rows, ids=ids)


def _unused_labels(labels: Samples | None) -> Iterator[str]:
    if labels is not None and len(rows := np.setdiff1d(np.arange(labels.table.n_rows), labels.rows)):
        table = labels.table
        ids = table.row_names or table.strings(labels.id_column or 0)
        listed = examples((ids[row] for row in rows.tolist()), 20)
        yield f"Left out {len(rows):,} id(s) of {table.source} that no block has: {listed}."


def _has_outcome(table: Table, settings: DataSettings) -> bool:
    names = [*table.names, *(table.strings(0) if table.n_words[0] else ())]
    return settings.target in names if settings.target else any(map(OUTCOME_NAME.fullmatch, names))


def _check_files_differ(settings: DataSettings, blocks: Mapping[str, Inputs]) -> None:
    seen: dict[str, str] = {}
    for name in settings.paths:
        if (first := seen.setdefault(settings.of_block(name).model_dump_json(), name)) != name:
            raise InputError(
                f"The blocks {first!r} and {name!r} are both {blocks[name].data.source}. Give each its own "
                f"file, or its own part of that one, as with data.blocks.{name}.sheet or .keep."
            )


def _check_ids(blocks: Mapping[str, Joined]) -> None:
    """A block without ids is paired by position, which only a block of the same length can be."""
    bare = [joined for joined in blocks.values() if joined.data.ids is None and joined.labels is None]
    if bare and (len(bare) < len(blocks) or len({len(joined.ids) for joined in bare}) > 1):
        sizes = ", ".join(f"{name} has {len(joined.ids):,}" for name, joined in blocks.items())
        raise InputError(
            f"{bare[0].data.table.source} has no sample ids, and blocks are joined by id (of the samples, "
            f"{sizes}). Add the ids, or name their column in data.id_column."
        )
    # Labels without ids were paired with each block by position, so the blocks' own ids must agree.
    paired = {joined.data.ids for joined in blocks.values() if joined.labels and joined.labels.ids is None}
    if len(paired - {None}) > 1:
        raise InputError(
            "The blocks' samples differ, or come in different orders, and the outcomes have no ids to join "
            "them by. Give each outcome its sample's id."
        )


def _check_shared(blocks: Mapping[str, Samples]) -> None:
    count = sum(block.rows >= 0 for block in blocks.values())
    for name, block in blocks.items():
        if len(blocks) > 1 and not ((block.rows >= 0) & (count > 1)).any():
            ids = np.array(block.ids, dtype=object)
            raise InputError(
                f"The block {name!r} shares no sample with the others: it has "
                f"{examples(ids[block.rows >= 0], 3)}, and they have {examples(ids[block.rows < 0], 3)}. "
                "Blocks measure the same samples, joined by id. Put more samples in the same file."
            )
