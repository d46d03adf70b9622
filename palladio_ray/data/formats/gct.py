"""The Broad Institute's GCT, versions 1.2 and 1.3: features in rows, after a version and a line of counts."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from palladio_ray.data.formats.delimited import read_text
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import InputError

_NO_VALUE = -666  # as the Connectivity Map writes it


def recognises(source: Source) -> bool:
    return re.match(rb'"?#1\.[23]"?\s', source.opening) is not None


def read(source: Source) -> Table:
    texts = source.blocks()
    _, line, rest = [*next(texts).lstrip().split(b"\n", 2), b""][:3]
    counts = [int(count) for count in line.split() if count.isdigit() and len(count) < 10]
    if len(counts) not in (2, 4) or len(counts) != len(line.split()):
        raise InputError(
            f"{source.name}: line 2 of a GCT file must give its numbers of rows and samples. Correct it."
        )
    n_features, n_samples, n_descriptions, n_annotations = counts if len(counts) == 4 else [*counts, 1, 0]
    table = read_text(source, chain([rest], texts), "\t", header=True, line=3)
    first = 1 + n_descriptions
    found = table.n_rows - n_annotations, len(table.names) - first
    if found != (n_features, n_samples) or not n_samples:
        raise InputError(
            f"{source.name} declares {n_features:,} rows and {n_samples:,} samples on line 2, but holds "
            f"{found[0]:,} and {found[1]:,}. If it is not cut short, correct line 2."
        )
    if n_annotations:
        turned = table.transposed(table.strings(0))
        columns = [table.names[first:], *(turned.strings(row)[first:] for row in range(n_annotations))]
        annotations = text_table(source.name, ["id", *turned.names[:n_annotations]], columns)
        annotations = replace(annotations, missing=annotations.missing | {str(_NO_VALUE)})
        table = replace(table.take(np.arange(n_annotations, table.n_rows)), annotations=annotations)
    values = table.values[:, first:]
    marked = values == _NO_VALUE
    # Among unlogged intensities that fall as low, it is a measurement.
    if len(counts) == 4 and marked.any() and not (~marked & (values < _NO_VALUE / 2)).any():
        values[marked] = np.nan
        table = replace(table, missing=table.missing | {str(_NO_VALUE)})
        source.notes.append(f"{source.name}: {marked.sum():,} cell(s) of {_NO_VALUE} are missing values.")
    return replace(table, samples_on="columns", unused=table.names[1:first])
