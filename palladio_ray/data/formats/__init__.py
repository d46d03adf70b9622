"""One reader a format. A reader is a module with `recognises(source)` and `read(source)`.

One that leaves a large matrix `unread` gives its table a `stream`, which opens the file again.
"""

from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from typing import Literal

from palladio_ray.config.data import DataSettings
from palladio_ray.data.formats.instruments import as_exported
from palladio_ray.data.formats.long import widened
from palladio_ray.data.formats.matrix_market import files_of
from palladio_ray.data.tables.source import opened
from palladio_ray.data.tables.table import Table, missing_words
from palladio_ray.errors import InputError

__all__ = ["READERS", "files_of", "read_table"]

# A file goes to the first of these modules that recognises its content.
READERS = (
    *("parquet", "npy", "hdf5", "excel", "r_data", "matrix_market", "biom", "adat"),
    *("gct", "cls", "geo", "refused", "arff", "delimited"),
)


def read_table(
    url: str,
    settings: DataSettings | None = None,
    *,
    verbatim: Collection[str] | Literal[True] = (),
    streamed: bool = False,
) -> Table:
    """The table in a file of any format. Of the settings, only those on how a file is written apply.

    Words, and numbers such as 007, always keep their spelling. So does every cell of the columns named in
    `verbatim`, or of all columns if it is True; elsewhere 1.50 reads back as "1.5". With settings,
    a long table comes back with a row for each sample. If `streamed`, it may yet have to be `filled`.
    """
    settings, url = settings or DataSettings(long="none"), files_of(url)[0]
    with opened(url, settings, verbatim) as source:
        readers = ((name, import_module(f"{__name__}.{name}")) for name in READERS)
        name, reader = next(entry for entry in readers if entry[1].recognises(source))
        table: Table = reader.read(source)
        if table.stream:
            table = table if streamed else table.filled()
        elif source.is_data and table.n_rows and table.names:
            table = as_exported(widened(table, settings))
    if not table.n_rows or not table.names:
        raise InputError(f"{source.name} has a header but no rows of data. Check the export that made it.")
    markers, annotations = missing_words(settings.missing), table.annotations
    return replace(
        table,
        format=table.format or name,
        missing=table.missing | markers,
        annotations=annotations and replace(annotations, missing=annotations.missing | markers),
        notes=(*source.notes, *table.notes),
    )
