"""analysis/: it counts as whole only while it has its summary, which is removed first and written last."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.errors import InputError, PalladioError, suggest
from palladio_ray.filesystem import Folder, concurrently
from palladio_ray.store.migrations import predates_table
from palladio_ray.store.results import from_parquet
from palladio_ray.store.schemas import analysis_schemas
from palladio_ray.store.summary import ANALYSIS


class TableWriter:
    """Appends rows, as columns by name, to the tables of one task."""

    def __init__(self, writers: dict[str, pq.ParquetWriter]) -> None:
        self._writers = writers

    def append(self, name: str, columns: Mapping[str, Any]) -> None:
        """Exactly the table's columns. NaN is stored as null, and None stands for a column of nulls."""
        schema, n = self._writers[name].schema, len(next(iter(columns.values())))
        if wrong := sorted(columns.keys() ^ set(schema.names)):
            raise ValueError(f"Columns unknown to the table {name}, or missing from its rows: {wrong}")
        arrays = [_array(columns[field.name], field.type, n) for field in schema]
        self._writers[name].write_table(pa.table(arrays, schema=schema))


def _array(values: Any, kind: pa.DataType, n: int) -> pa.Array:
    if values is None:
        return pa.nulls(n, kind)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.cast(kind)
    return pa.array(values, kind, from_pandas=True)


@contextmanager
def writing_tables(folder: Folder, task: str) -> Iterator[TableWriter]:
    with ExitStack() as files:
        writers, each = {}, []
        for name, schema in analysis_schemas(task).items():
            each.append(own := files.enter_context(ExitStack()))
            file = own.enter_context(folder.writing(f"{ANALYSIS}/{name}.parquet"))
            text = [field.name for field in schema if field.type == pa.string() and field.name != "params"]
            writers[name] = own.enter_context(pq.ParquetWriter(file, schema, use_dictionary=text))
        yield TableWriter(writers)
        concurrently(ExitStack.close, each)  # which is when an object store is sent them


def damaged_table(folder: Folder, name: str) -> PalladioError:
    return PalladioError(
        f"{folder}/{ANALYSIS}/{name}.parquet is missing or damaged. `palladio-ray analyze` rebuilds it."
    )


class Tables(Mapping[str, pa.Table]):
    """A session's tables by name, each read when it is first asked for."""

    def __init__(self, folder: Folder, task: str) -> None:
        self._folder, self._schemas = folder, analysis_schemas(task)
        self._read: dict[str, pa.Table] = {}

    def __getitem__(self, name: str) -> pa.Table:
        if name not in self._schemas:
            raise InputError(f"There is no table {name!r}. {suggest(name, self._schemas)}")
        if name not in self._read:
            try:
                self._read[name] = from_parquet(self._folder.read(f"{ANALYSIS}/{name}.parquet"))
            except (OSError, pa.ArrowException):
                if predates_table(self._folder / ANALYSIS, name):
                    return self._schemas[name].empty_table()
                raise damaged_table(self._folder, name) from None
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._schemas

    def __iter__(self) -> Iterator[str]:
        return iter(self._schemas)

    def __len__(self) -> int:
        return len(self._schemas)
