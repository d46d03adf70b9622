"""BIOM's tables of taxa: version 1, which is JSON, and version 2, which is HDF5."""

import json
import re
from typing import Any

from palladio_ray.data.formats.optional import dense, library
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, text_table


def recognises(source: Source) -> bool:
    keys = rb'biological observation matrix|"matrix_type"|"(rows|columns)"\s*:\s*\[\s*\{\s*"(id|metadata)"'
    return source.opening[:1] == b"{" and bool(re.search(keys, source.opening) or ".biom" in source.name)


def read(source: Source) -> Table:
    with library(source.name, "BIOM", "biom-format"):
        import biom

        content = json.loads(source.content())
        limits.check_shape(source.name, len(content["columns"]), len(content["rows"]))
        return _table(source.name, biom.Table.from_json(content))


def from_hdf5(source: str, file: Any) -> Table:
    with library(source, "BIOM", "biom-format"):
        import biom
        from scipy.sparse import csc_array

        shape = len(file["observation/ids"]), len(file["sample/ids"])
        limits.check_shape(source, *shape[::-1])
        # The library follows the indices before it has checked them.
        arrays = (file[f"sample/matrix/{name}"][:] for name in ("data", "indices", "indptr"))
        csc_array(tuple(arrays), shape).check_format(full_check=True)
        return _table(source, biom.Table.from_hdf5(file))


def _table(source: str, table: Any) -> Table:
    samples, features = (tuple(map(str, table.ids(axis))) for axis in ("sample", "observation"))
    entries = [own or {} for own in table.metadata() or ()]
    keys = list(dict.fromkeys(key for own in entries for key in own))
    columns = [["" if own.get(key) is None else str(own[key]) for own in entries] for key in keys]
    annotations = text_table(source, ["id", *keys], [samples, *columns]) if keys else None
    values = dense(source, table.matrix_data.T)
    return Table(
        source, features, values, format="biom", samples_on="rows", row_names=samples, annotations=annotations
    )
