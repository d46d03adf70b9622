"""NumPy's .npy: a matrix, a vector of labels, or a record array. Never a pickle."""

import math
from dataclasses import replace
from tokenize import TokenError

import numpy as np

from palladio_ray.data.tables import limits
from palladio_ray.data.tables.columnar import from_columns
from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table, numbered
from palladio_ray.errors import InputError


def recognises(source: Source) -> bool:
    return source.head.startswith(b"\x93NUMPY")


def read(source: Source) -> Table:
    stream, form = source.open(), np.lib.format
    try:
        read_header = (
            form.read_array_header_1_0 if form.read_magic(stream) == (1, 0) else form.read_array_header_2_0
        )
        shape, fortran, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise InputError(f"{source.name} is damaged ({error}). Save it again.") from None
    if dtype.hasobject:
        raise InputError(
            f"{source.name} holds Python objects, and reading them could run code. "
            "Save array.astype(float) or array.astype(str) instead."
        )
    fields = [dtype[name] for name in dtype.names or ()]
    flat = len(shape) in ((1,) if fields else (1, 2)) and min(shape) > 0
    if not flat or any(field.kind not in "fiubUS" or not field.itemsize for field in fields or [dtype]):
        raise InputError(
            f"{source.name} holds {dtype} in shape {shape}. Save a matrix or a vector of numbers or text."
        )
    limits.check_shape(source.name, shape[0], math.prod(shape[1:]))
    start, count = stream.tell(), math.prod(shape)
    content = source.content()
    if len(content) < start + count * dtype.itemsize:
        raise EOFError(f"the array's shape is {shape}")
    array = np.frombuffer(content, dtype, count, start).reshape(shape[0], -1, order="F" if fortran else "C")
    for values in [array[name] for name in dtype.names or ()] or [array]:
        if values.dtype.kind == "U":
            values.tobytes().decode("utf-32-be" if values.dtype.byteorder == ">" else "utf-32-le")  # or raise
    if dtype.names:
        return from_columns(source.name, dtype.names, len(array), (array[name][:, 0] for name in dtype.names))
    names = numbered(array.shape[1])
    if dtype.kind == "f" or (dtype.kind in "iu" and len(names) > 1):
        return Table(source.name, names, np.require(array, np.float64, "A"), has_header=False)
    return replace(from_columns(source.name, names, len(array), array.T), has_header=False)
