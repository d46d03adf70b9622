"""Apache Parquet."""

from dataclasses import replace
from functools import partial
from typing import Any

from palladio_ray.data.formats.long import FIRST_ROWS, Columns, pivoted
from palladio_ray.data.formats.long_layout import MOST_COLUMNS
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_columns
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table


def recognises(source: Source) -> bool:
    # PAR1 is also a gene, which may head a text file.
    return source.head.startswith(b"PAR1") and b"\0" in source.head


def read(source: Source) -> Table:
    import pyarrow.parquet as pq

    # Arrow's threads can outlive the interpreter when they read a Python file, and then abort it.
    file = pq.ParquetFile(source.seekable(), pre_buffer=False)
    metadata = file.metadata
    limits.check_shape(source.name, metadata.num_rows, metadata.num_columns)
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_size(source.name, size, size)
    if source.is_data and metadata.num_rows and (long := _long(source, file)):
        return long
    table = file.read(use_threads=False)
    table.validate(full=True)
    names = table.column_names
    # pandas stores its index after the other columns.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    ordered = [names[column] for column in order]
    return replace(from_columns(source.name, ordered, len(table), map(table.column, order)), is_wide=True)


def _long(source: Source, file: Any) -> Table | None:
    def columns(batch: Any) -> Columns:
        batch.validate(full=True)
        return lambda column: batch.column(column)

    schema = file.schema_arrow
    if source.settings.long == "auto" and (
        len(schema) > MOST_COLUMNS or any(own.num_fields for own in schema.types)
    ):
        return None
    start = columns(next(file.iter_batches(FIRST_ROWS, use_threads=False)))
    batches = (partial(columns, batch) for batch in file.iter_batches(10 * FIRST_ROWS, use_threads=False))
    return pivoted(source.name, [name.strip() for name in schema.names], start, batches, source.settings)
