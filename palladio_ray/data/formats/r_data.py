"""R's .rds and .RData: a matrix, data frame or vector. They are only parsed: nothing is evaluated."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from palladio_ray.data.formats.optional import dense, library
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_columns, from_pandas
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Attribute, Table, numbered
from palladio_ray.errors import InputError, examples, suggest

_VECTORS = ("REAL", "INT", "LGL", "STR")


def recognises(source: Source) -> bool:
    return (
        re.match(
            rb"RD[XAB][23]\r?\n|X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}", source.head
        )
        is not None
    )


def read(source: Source) -> Table:
    with library(source.name, "R data", "rdata"):
        import rdata

        lengths: list[int] = []
        compact = {
            name: _limited(source.name, expand, lengths) if name.startswith(b"compact_") else expand
            for name, expand in rdata.parser.DEFAULT_ALTREP_MAP.items()
        }
        parsed = rdata.parser.parse_data(source.content(), altrep_constructor_dict=compact)
        found = dict(_objects(parsed.object, ""))
        tables = [name for name, own in found.items() if _is_table(own)] or [
            name for name, own in found.items() if _is_vector(own)
        ]
        wanted = source.settings.sheet
        if wanted is not None and wanted not in found:
            raise InputError(f"{source.name} has no object {wanted!r}. {suggest(wanted, found)}")
        if wanted is None and len(tables) > 1:
            key = "sheet" if source.is_data else "labels_sheet"
            raise InputError(
                f"{source.name} holds several tables: {examples(tables, 12)}. Name one in data.{key}."
            )
        chosen = found[wanted] if wanted is not None else found[tables[0]] if tables else None
        if chosen is None or not (_is_table(chosen) or _is_vector(chosen)):
            kinds = {kind for own in found.values() for kind in _classes(own) or [own.info.type.name]}
            raise InputError(
                f"{source.name} holds {examples(sorted(kinds))}, and not a matrix or data frame. In R, "
                "save the values and the samples' table apart, as saveRDS(assay(x), FILE) and "
                "saveRDS(as.data.frame(colData(x)), FILE) do for a SummarizedExperiment."
            )
        encoding = source.settings.encoding or parsed.extra.encoding or "utf-8"
        return _table(
            source.name, chosen, lambda own: rdata.conversion.convert(own, default_encoding=encoding)
        )


def _limited(source: str, expand: Any, lengths: list[int]) -> Any:
    """R stores 1:n as three numbers, whatever n is. `lengths` are those of a file's sequences so far."""

    def checked(state: Any) -> Any:
        lengths.append(abs(int(state.value[0])))
        limits.check_shape(source, sum(lengths), 1, limits.MOST_WORKBOOK_CELLS)
        return expand(state)

    return checked


def _pairs(node: Any) -> Iterator[tuple[str, Any]]:
    while node is not None and node.info.type.name == "LIST":
        yield _own(node.tag).value.value.decode(errors="replace"), _own(node.value[0])
        node = node.value[1]


def _own(node: Any) -> Any:
    return node.referenced_object or node


def _attributes(node: Any) -> dict[str, Any]:
    return dict(_pairs(node.attributes))


def _texts(node: Any) -> list[str]:
    return [] if node is None else [(own.value or b"").decode(errors="replace") for own in node.value]


def _classes(node: Any) -> list[str]:
    return _texts(_attributes(node).get("class"))


def _is_table(node: Any) -> bool:
    shape = _attributes(node).get("dim")
    is_matrix = shape is not None and len(shape.value) == 2 and node.info.type.name in _VECTORS
    return is_matrix or bool({"data.frame", "dgCMatrix"}.intersection(_classes(node)))


def _is_vector(node: Any) -> bool:
    shape = _attributes(node).get("dim")
    return node.info.type.name in _VECTORS and (shape is None or len(shape.value) == 1)


def _objects(node: Any, name: str) -> Iterator[tuple[str, Any]]:
    """By name: those of a workspace, and the parts of a list as "x$counts"."""
    parts: list[tuple[str, Any]] = []
    if node.info.type.name == "LIST" and not name:
        parts = list(_pairs(node))
    elif node.info.type.name == "VEC" and not _is_table(node):
        names = _texts(_attributes(node).get("names")) or [str(n + 1) for n in range(len(node.value))]
        parts = list(zip(names, map(_own, node.value), strict=True))
    for key, part in parts:
        yield from _objects(part, f"{name}${key}" if name else key)
    if not parts:
        yield name, node


def _table(source: str, node: Any, convert: Any) -> Table:
    attributes = _attributes(node)
    if "data.frame" in _classes(node):
        frame = convert(node)
        table = from_pandas(source, frame)
        dates = [column for column, own in enumerate(node.value) if {"Date", "POSIXct"} & {*_classes(own)}]
        table = replace(table, declared=table.declared | dict.fromkeys(dates, Attribute("date")))
        is_counted = np.array_equal(frame.index, np.arange(1, len(frame) + 1))
        return replace(table, row_names=None) if is_counted else table

    def names(own: Any) -> tuple[str, ...] | None:
        absent = own is None or own.info.type.name not in _VECTORS
        return (
            None
            if absent
            else tuple(str(name or "").strip() for name in convert(replace(own, attributes=None)).tolist())
        )

    dimnames = attributes.get("dimnames") or attributes.get("Dimnames")
    rows, columns = map(names, [*dimnames.value, None][:2] if dimnames else (attributes.get("names"), None))
    if node.info.type.name == "S4":
        from scipy.sparse import csc_array

        arrays = tuple(attributes[slot].value for slot in ("x", "i", "p"))
        values = dense(source, csc_array(arrays, tuple(attributes["Dim"].value)))
        table = Table(source, columns or numbered(values.shape[1]), values)
    else:
        cells = convert(replace(node, attributes=None))
        if "levels" in attributes:
            cells = np.array(["", *(names(attributes["levels"]) or ())])[np.ma.filled(cells, 0)]
        cells = cells.reshape(tuple(attributes["dim"].value) if _is_table(node) else (-1, 1), order="F")
        limits.check_shape(source, *cells.shape)
        if cells.dtype.kind in "fib":
            values = np.ma.filled(cells.astype(np.float64, copy=False), np.nan)
            values[np.isnan(values)] = np.nan  # R's NA is a NaN that signals
            table = Table(source, columns or numbered(values.shape[1]), values)
        else:
            table = from_columns(source, columns or numbered(cells.shape[1]), len(cells), cells.T)
    if table.values.shape != (len(rows or table.values), len(table.names)):
        raise ValueError("it has more or fewer names than values")
    return replace(table, row_names=rows, has_header=columns is not None)
