"""HDF5, which holds AnnData's .h5ad, version 2 of BIOM, and formats that are not read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from palladio_ray.data.formats import biom
from palladio_ray.data.formats.optional import dense, library
from palladio_ray.data.formats.refused import refusal
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_pandas
from palladio_ray.data.tables.entries import Entries, unread
from palladio_ray.data.tables.source import Source, opened
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.filesystem import is_local

AT_ONCE = 2**20  # values of a matrix that is streamed
# By a name at the top of the file.
_OTHERS = {
    "row_attrs": ("a loom file", "Save it as .h5ad: anndata.io.read_loom(FILE).write_h5ad(NEW)."),
    "matrix": ("10x Genomics' .h5", "Give the matrix folder that Cell Ranger wrote beside it."),
    "mod": ("MuData", "Save each modality as .h5ad."),
    "0": ("a GCTX file", "Convert it to GCT, as cmapPy's gctx2gct does."),
    "assays": ("an h5Seurat file", "Convert it to .h5ad, as SeuratDisk's Convert does."),
}


def recognises(source: Source) -> bool:
    return source.head.startswith(b"\x89HDF")


def read(source: Source) -> Table:
    package = "biom-format" if source.name.endswith((".biom", ".qza")) else "anndata"
    with library(source.name, "HDF5", package):
        import h5py

        content = source.seekable()
        with h5py.File(content, "r") as file:
            _check_self_contained(source.name, file)
            if "observation" in file:
                _check_size(source.name, file)
                return biom.from_hdf5(source.name, file)
            if "obs" in file and "mod" not in file:
                return _anndata(source, file, content)
            unknown = f"HDF5 with {examples(file)}, so neither AnnData nor BIOM", "Save its table as CSV."
            raise refusal(source.name, *next((_OTHERS[key] for key in _OTHERS if key in file), unknown))


def _check_self_contained(source: str, file: Any) -> None:
    """HDF5 lets an array's values be those of any other file on the machine that reads it."""
    import h5py

    def outside(name: str, link: Any) -> str | None:
        own = file[name] if isinstance(link, h5py.HardLink) else None
        is_outside = isinstance(own, h5py.Dataset) and (own.external or own.is_virtual)
        return name if is_outside or isinstance(link, h5py.ExternalLink) else None

    if name := file.visititems_links(outside):
        raise InputError(f"{source} keeps {name!r} in another file, which is not read. Save it as one file.")


def _check_size(source: str, node: Any) -> None:
    """Arrays are compressed, or not stored at all, so a small file can declare any size."""
    arrays = [node]
    if hasattr(node, "visititems"):
        node.visititems(lambda _, own: arrays.append(own))
    size = sum(getattr(own, "nbytes", 0) for own in arrays)
    limits.check_size(source, size, size)


def _anndata(source: Source, file: Any, content: Any) -> Table:
    import anndata

    name, layer = source.name, source.settings.layer
    places = {own: f"layers/{own}" for own in file.get("layers", ())}
    if raw := [own for own in ("raw/X", "raw.X") if own in file]:
        places.setdefault("raw", raw[0])
    if layer == "X" and layer not in places:
        layer = None
    if layer is None and "X" not in file:
        raise InputError(f"{name} has no matrix X. Name a layer in data.layer: {examples(places)}.")
    if layer is not None and layer not in places:
        remedy = (
            suggest(layer, places) if places else "It has X alone: if that is meant, set data.layer to X."
        )
        raise InputError(f"{name} has no layer {layer!r}. {remedy}")
    if layer is None and places:
        source.notes.append(f"{name}: read X, and not {examples(places)}. data.layer chooses another.")
    place = "X" if layer is None else places[layer]
    node, is_raw = file[place], place.startswith("raw")
    shape = tuple(map(int, getattr(node, "shape", node.attrs.get("shape", (1, 1)))))
    is_old = hasattr(file["obs"], "shape")  # before anndata 0.7, whose files can only be read whole
    streamed = not is_old and (not hasattr(node, "shape") or source.settings.pool_columns)
    limits.check_shape(name, 1 if streamed else shape[0], *shape[1:])
    if is_old:
        _check_size(name, file)
        whole = anndata.read_h5ad(content)
        obs, var = whole.obs, whole.raw.var if is_raw else whole.var
        matrix = whole.raw.X if is_raw else whole.X if layer is None else whole.layers[layer]
    else:
        nodes = node, file["obs"], file["raw/var" if is_raw else "var"]
        for own in nodes:
            _check_size(name, own)
        obs, var = map(anndata.io.read_elem, nodes[1:])
        matrix = unread(*shape) if streamed else anndata.io.read_elem(node)
    if matrix.shape != (len(obs), len(var)):
        raise ValueError("the sizes of X, obs and var differ")
    samples, features = (tuple(str(own).strip() for own in frame.index) for frame in (obs, var))
    annotations = replace(from_pandas(name, obs), row_names=samples) if obs.size else None
    return Table(
        name,
        features,
        matrix if streamed else dense(name, matrix),
        format="h5ad",
        samples_on="rows",
        row_names=samples,
        annotations=annotations,
        stream=partial(_entries, source, place) if streamed else None,
    )


def _entries(first: Source, place: str) -> Iterator[Entries]:
    import h5py

    # Few enough to stay in the processor's cache; but on a store each jump between two arrays is a request.
    step = AT_ONCE if is_local(first.url) else 16 * AT_ONCE
    with (
        opened(first.url, first.settings) as source,
        library(source.name, "HDF5", "anndata"),
        h5py.File(source.seekable(), "r") as file,
    ):
        node = file[place]
        yield from _of_dense(node, step) if hasattr(node, "shape") else _of_sparse(node, step)


def _of_dense(node: Any, step: int) -> Iterator[Entries]:
    height = max(1, step // node.shape[1])
    for start in range(0, len(node), height):
        block = node[start : start + height]
        rows, columns = np.nonzero(block)
        yield Entries(rows + start, columns, block[rows, columns])


def _of_sparse(node: Any, step: int) -> Iterator[Entries]:
    """A line is a row of CSR, or a column of CSC. Line i has the entries from edges[i] to edges[i + 1]."""
    by_row = {"csr_matrix": True, "csc_matrix": False}[node.attrs["encoding-type"]]
    edges, indices, values = node["indptr"][:].astype(np.int64), node["indices"], node["data"]
    n_lines = node.attrs["shape"][0 if by_row else 1]
    whole = len(edges) == n_lines + 1 and edges[0] == 0 and edges[-1] <= len(values) == len(indices)
    if not whole or (np.diff(edges) < 0).any():
        raise ValueError("the arrays of its sparse matrix do not fit together")
    for start in range(0, edges[-1], step):
        stop = min(start + step, edges[-1])
        first, last = np.searchsorted(edges, [start, stop - 1], "right") - 1
        lengths = np.diff(edges[first : last + 2].clip(start, stop))
        lines, within = np.repeat(np.arange(first, last + 1, dtype=np.int32), lengths), indices[start:stop]
        rows, columns = (lines, within) if by_row else (within, lines)
        yield Entries(rows, columns, values[start:stop])
