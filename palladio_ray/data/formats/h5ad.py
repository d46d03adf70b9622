"""AnnData's .h5ad: the matrix X or a layer, dense or sparse, with `obs` as the samples' annotations."""

import io
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Mask
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_columns
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, suggest


def recognises(source: Source) -> bool:
    return source.head.startswith(b"\x89HDF")


def read(source: Source) -> Table:
    try:
        import h5py
    except ImportError:
        raise InputError(f"Reading {source.name} needs h5py: pip install 'palladio-ray[h5ad]'.") from None
    stream = source.open()
    content = stream if stream is source.file else io.BytesIO(source.content())
    layer = source.settings.layer
    try:
        with h5py.File(content, "r") as file:
            layers = list(file.get("layers", ()))
            if layer is None or layer in layers:
                return _table(source.name, file, file["X"] if layer is None else file["layers"][layer])
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise InputError(
            f"{source.name} is HDF5, but not AnnData with X, obs and var ({error}). "
            "Write it with anndata 0.8 or later."
        ) from None
    remedy = suggest(layer, layers) if layers else "It has X alone: remove data.layer."
    raise InputError(f"{source.name} has no layer {layer!r}. {remedy}")


def _table(source: str, file: Any, matrix: Any) -> Table:
    obs, var = file["obs"], file["var"]
    if "__categories" in obs:
        raise InputError(
            f"{source} was written by anndata before 0.8. Save it again with a later one: "
            "anndata.read_h5ad(OLD).write_h5ad(NEW)."
        )
    values = _matrix(source, matrix)
    samples, features = (
        _column(frame, frame.attrs["_index"]).cast(pa.large_string()) for frame in (obs, var)
    )
    if values.shape != (len(samples), len(features)):
        raise ValueError("their sizes differ")
    names = [str(name) for name in obs.attrs["column-order"]]
    annotations = from_columns(
        source, ["id", *names], len(samples), [samples, *(_column(obs, name) for name in names)]
    )
    return Table(
        source,
        tuple(features.to_pylist()),
        values,
        samples_on="rows",
        row_names=tuple(samples.to_pylist()),
        annotations=annotations,
    )


def _matrix(source: str, node: Any) -> Floats:
    shape = node.shape if hasattr(node, "shape") else tuple(map(int, node.attrs["shape"]))
    limits.check_shape(source, *shape)
    if hasattr(node, "shape"):
        return np.asarray(node.astype(np.float64)[:])
    values = np.zeros(shape)
    lines = values if node.attrs["encoding-type"] == "csr_matrix" else values.T
    data, indices, starts = (node[name][:] for name in ("data", "indices", "indptr"))
    for line, start, end in zip(lines, starts[:-1], starts[1:], strict=True):
        np.add.at(line, indices[start:end], data[start:end])
    return values


def _column(frame: Any, name: str) -> Any:
    node = frame[name]
    if hasattr(node, "shape"):
        return _array(node)
    if "codes" not in node:
        return _array(node["values"], node["mask"][:])
    codes = node["codes"]
    return pa.DictionaryArray.from_arrays(_array(codes, codes[:] < 0), _column(node, "categories"))


def _array(node: Any, missing: Mask | None = None) -> Any:
    values = node.asstr()[:] if node.dtype.kind in "OS" else node.astype(node.dtype.newbyteorder("="))[:]
    return pa.array(values, mask=missing)
