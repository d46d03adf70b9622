"""Apache Parquet."""

import io

from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_columns
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table


def recognises(source: Source) -> bool:
    # PAR1 is also a gene, which may head a text file.
    return source.head.startswith(b"PAR1") and b"\0" in source.head


def read(source: Source) -> Table:
    import pyarrow.parquet as pq

    stream = source.open()
    # Arrow's threads can outlive the interpreter when they read a Python file, and then abort it.
    file = pq.ParquetFile(stream if stream is source.file else io.BytesIO(source.content()), pre_buffer=False)
    metadata = file.metadata
    limits.check_shape(source.name, metadata.num_rows, metadata.num_columns)
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check_size(source.name, size, size)
    table = file.read(use_threads=False)
    table.validate(full=True)
    names = table.column_names
    # pandas stores its index after the other columns.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    return from_columns(
        source.name, [names[column] for column in order], len(table), map(table.column, order)
    )
