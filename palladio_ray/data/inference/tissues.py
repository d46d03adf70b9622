"""A patient's outcome is not that of the tumour and of the normal tissue beside it alike."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from palladio_ray.arrays import Ints, Mask, Values
from palladio_ray.data.inference.links import TCGA_BARCODE
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.errors import InputError, examples

_NORMAL = re.compile(r"normal|adjacent|non.?tumou?r|^(n|nat)\d?$", re.IGNORECASE)
_TUMOUR = re.compile(r"tumou?r|cancer|primary|metasta|^t\d?$", re.IGNORECASE)


def check_one_tissue(ids: Sequence[str], y: Values, rows: Ints, sheets: Sequence[Samples]) -> None:
    """`rows` are where the samples' outcomes came from: those of a patient's are one row."""
    barcodes = [TCGA_BARCODE.match(name) for name in ids]
    if all(barcodes):
        patients = np.unique([own[1] for own in barcodes if own], return_inverse=True)[1]
        types = np.array([own[2] for own in barcodes if own])
        commonest = max(sorted(set(types[types < "10"])), key=list(types).count, default="01")
        found = [(types < "10", (types >= "10") & (types < "20"), f"TCGA?????????{commonest}*")]
    elif len(set(rows.tolist())) < len(rows):
        patients, found = rows, list(_tissues(ids, sheets))
    else:
        return
    for is_tumour, is_normal, pattern in found:
        both = np.intersect1d(patients[is_tumour], patients[is_normal])
        if len(both) and all((y[patients == own] == y[patients == own][0]).all() for own in both):
            pair = examples(ids[sample] for sample in np.flatnonzero(patients == both[0]).tolist())
            raise InputError(
                f"{len(both):,} patient(s) have both tumour and normal samples, such as {pair}. All would "
                f'get one outcome. For the tumours set data.samples = "{pattern}"; for all samples, "*".'
            )


def _tissues(ids: Sequence[str], sheets: Sequence[Samples]) -> Iterator[tuple[Mask, Mask, str]]:
    """By the end of the ids, or by any column: the tumours, the normal samples, and what picks the first."""
    endings = [re.split(r"[-._]", name)[-1] for name in ids]
    described = {"*": endings}
    for sheet in sheets:
        for position in np.flatnonzero(sheet.n_words)[:100].tolist():
            codes, levels = Column(sheet, position).text()
            if len(levels) < 20:
                described[f"{sheet.names[position]}="] = [[*levels, ""][code] for code in codes]
    for start, words in described.items():
        is_normal = np.array([_NORMAL.search(word) is not None for word in words])
        is_tumour = np.array([_TUMOUR.search(word) is not None for word in words]) & ~is_normal
        if is_tumour.any():
            yield is_tumour, is_normal, start + words[int(is_tumour.argmax())]
