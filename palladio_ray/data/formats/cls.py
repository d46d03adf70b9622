"""The Broad Institute's CLS: the classes, or the values, of a GCT file's samples in their order."""

import re
from dataclasses import replace

from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import InputError, examples


def recognises(source: Source) -> bool:
    return re.match(rb"#numeric\s|\d+[ \t]+\d+[ \t]+1[ \t]*[\r\n]\s*#", source.opening) is not None


def read(source: Source) -> Table:
    first, rest = source.split_after(rb"[ \t]*\S", "of counts")
    lines = [line.strip() for text in rest for line in text.decode().split("\n") if line.strip()]
    if first.strip().lower() == "#numeric":
        return _numeric(source.name, lines)
    counts = re.fullmatch(r"\s*([0-9]{1,9})\s+([0-9]{1,9})\s+1\s*", first)
    names = lines[0].removeprefix("#").split() if lines else []
    labels = " ".join(lines[1:]).split()
    if counts is None or (int(counts[1]), int(counts[2])) != (len(labels), len(names)):
        raise InputError(
            f"{source.name} has {len(labels):,} labels and names {len(names)} classes, but its first line is "
            f"{first.strip()[:40]!r}. Make them agree."
        )
    used = list(dict.fromkeys(labels))
    codes = {str(code): name for code, name in enumerate(names)}
    notes: tuple[str, ...] = ()
    if set(used) <= set(names):
        meaning = {name: name for name in names}
    elif set(used) <= set(codes):
        meaning = codes
    elif len(used) == len(names):
        meaning = dict(zip(used, names, strict=True))
    else:
        raise InputError(
            f"{source.name} names the classes {examples(names)} but uses {examples(used)}. Make them agree."
        )
    table = text_table(source.name, ["class"], [[meaning[label] for label in labels]])
    # GenePattern reads a code as a position among the names; GSEA pairs them in order of appearance.
    if meaning is codes and used != sorted(used, key=int):
        notes = (f"{source.name}: 0 is read as {names[0]!r}, although the first sample is {used[0]}.",)
    return replace(table, notes=notes)


def _numeric(source: str, lines: list[str]) -> Table:
    names, columns = [line[1:].strip() for line in lines[::2]], [line.split() for line in lines[1::2]]
    named = all(line.startswith("#") for line in lines[::2])
    if not named or len(names) != len(columns) or len(set(map(len, columns))) != 1:
        raise InputError(
            f"{source}: after #numeric, write a line #NAME and then a line with each sample's value."
        )
    return text_table(source, names, columns)
