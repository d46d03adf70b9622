"""HDF5, which holds AnnData's .h5ad, version 2 of BIOM, and formats that are not read."""

from dataclasses import replace
from typing import Any

from palladio_ray.data.formats import biom
from palladio_ray.data.formats.optional import dense, library
from palladio_ray.data.formats.refused import refusal
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_pandas
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError, examples, suggest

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
    with library(source.name, "HDF5", "biom" if source.name.endswith((".biom", ".qza")) else "h5ad"):
        import h5py

        content = source.seekable()
        with h5py.File(content, "r") as file:
            if "observation" in file:
                _check_size(source.name, file)
                return biom.from_hdf5(source.name, file)
            if "obs" in file and "mod" not in file:
                return _anndata(source, file, content)
            unknown = f"HDF5 with {examples(file)}, so neither AnnData nor BIOM", "Save its table as CSV."
            raise refusal(source.name, *next((_OTHERS[key] for key in _OTHERS if key in file), unknown))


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
    if layer is None and "X" not in file:
        raise InputError(f"{name} has no matrix X. Name a layer in data.layer: {examples(places)}.")
    if layer is not None and layer not in places:
        remedy = suggest(layer, places) if places else "It has X alone: remove data.layer."
        raise InputError(f"{name} has no layer {layer!r}. {remedy}")
    if layer is None and places:
        source.notes.append(f"{name}: read X, and not {examples(places)}. data.layer chooses another.")
    place = "X" if layer is None else places[layer]
    node, is_raw = file[place], place.startswith("raw")
    limits.check_shape(name, *map(int, getattr(node, "shape", node.attrs.get("shape", (1, 1)))))
    if hasattr(file["obs"], "shape"):  # before anndata 0.7, whose files can only be read whole
        _check_size(name, file)
        whole = anndata.read_h5ad(content)
        obs, var = whole.obs, whole.raw.var if is_raw else whole.var
        matrix = whole.raw.X if is_raw else whole.X if layer is None else whole.layers[layer]
    else:
        nodes = node, file["obs"], file["raw/var" if is_raw else "var"]
        for own in nodes:
            _check_size(name, own)
        matrix, obs, var = map(anndata.io.read_elem, nodes)
    if matrix.shape != (len(obs), len(var)):
        raise ValueError("the sizes of X, obs and var differ")
    samples, features = (tuple(str(own).strip() for own in frame.index) for frame in (obs, var))
    annotations = replace(from_pandas(name, obs), row_names=samples) if obs.size else None
    values = dense(name, matrix)
    return Table(
        name, features, values, format="h5ad", samples_on="rows", row_names=samples, annotations=annotations
    )
