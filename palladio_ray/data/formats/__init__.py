"""One reader a format. A reader is a module with `recognises(source)` and `read(source)`."""

import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from typing import Literal

import pyarrow as pa

from palladio_ray.config.data import DataSettings
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, missing_words
from palladio_ray.errors import InputError
from palladio_ray.filesystem import open_file, public

# A file goes to the first of these modules that recognises its content.
READERS = ("parquet", "npy", "h5ad", "excel", "arff", "gct", "cls", "geo", "delimited")
# zipfile raises RuntimeError for an encrypted archive, or a method of compression that it lacks.
_DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    pa.ArrowException,
)


def read_table(
    url: str, settings: DataSettings | None = None, *, verbatim: Collection[str] | Literal[True] = ()
) -> Table:
    """The table in a file of any format. Of the settings, only those on how a file is written apply.

    Words, and numbers such as 007, always keep their spelling. So does every cell of the columns named in
    `verbatim`, or of all columns if it is True; elsewhere 1.50 reads back as "1.5".
    """
    settings = settings or DataSettings()
    with open_file(url) as file:
        source = Source(posixpath.basename(public(url)), file, settings, verbatim)
        try:
            readers = ((name, import_module(f"{__name__}.{name}")) for name in READERS)
            name, reader = next(entry for entry in readers if entry[1].recognises(source))
            table: Table = reader.read(source)
        except MemoryError:
            raise limits.out_of_memory(source.name) from None
        except _DAMAGE as error:
            raise InputError(
                f"{source.name} cannot be read ({error}). If damaged or cut short, copy or save it again."
            ) from None
    if not table.n_rows or not table.names:
        raise InputError(f"{source.name} has a header but no rows of data. Check the export that made it.")
    missing = table.missing | missing_words(settings.missing)
    annotations = table.annotations and replace(table.annotations, missing=missing)
    return replace(table, format=table.format or name, missing=missing, annotations=annotations)
