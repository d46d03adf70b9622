"""Exports that are ordinary tables or sheets, but in which some rows and columns are not measurements."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Ints, Mask
from palladio_ray.data.inference.names import CONTROL_SAMPLE, distinct
from palladio_ray.data.tables.cells import spell
from palladio_ray.data.tables.table import Table, text_table
from palladio_ray.errors import examples

_PLINK = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
_OLINK_HEADER = ("panel", "uniprot id", "unit", "panel version")
_OLINK_FOOTER = re.compile(
    r"(\w+ )?(lod|lloq|uloq|lql)|missing data freq\.?|normali[sz]ation|assay warning"
    r"|lowest quantifiable level",
    re.IGNORECASE,
)


def as_exported(table: Table) -> Table:
    """With the samples' descriptions apart from the features, if the table is a known export."""
    edges = {*range(len(table.names))[:10], *range(len(table.names))[-10:]}
    places = {table.names[column].lstrip("#").upper(): column for column in edges}
    if places.keys() >= set(_PLINK):
        return _plink(table, [places[name] for name in _PLINK])
    if table.n_words[0] and table.row_names is None:
        labels = [
            own.lower() for own in (table.names[0], *(table.cell(row, 0) for row in range(table.n_rows)[:8]))
        ]
        if "olinkid" in labels[1:] and "assay" in labels:
            return _olink(table, labels.index("assay") - 1, labels.index("olinkid") - 1)
    return table


def split_samples(table: Table, id_column: int, described: Ints, measured: Ints, is_control: Mask) -> Table:
    """Controls run on every plate under one id, so theirs are numbered."""
    ids = table.strings(id_column)
    ids = [new if control else old for old, new, control in zip(ids, distinct(ids), is_control, strict=True)]
    annotations = replace(table.select(described[described != id_column]), row_names=tuple(ids))
    return replace(
        table.select(measured),
        samples_on="rows",
        row_names=tuple(ids),
        annotations=annotations if annotations.names else None,
    )


def assay_names(assays: Sequence[str], codes: Sequence[str]) -> list[str]:
    """Olink measures some proteins on several panels. Those are told apart as "IL6 (OID20101)"."""
    times = Counter(assays)
    return [
        f"{assay} ({code})" if code and assay and times[assay] > 1 else assay or code
        for assay, code in zip(assays, codes, strict=True)
    ]


def _olink(table: Table, assay_row: int, code_row: int) -> Table:
    """The wide export: headers above the samples, limits of detection below, plates and warnings beside."""
    turned = table.transposed([""] * table.n_rows)
    assays, codes = (
        turned.strings(assay_row) if assay_row >= 0 else list(table.names),
        turned.strings(code_row),
    )
    is_assay = np.array([False, *(re.match(r"OID\d", code, re.IGNORECASE) is not None for code in codes[1:])])
    ids = table.strings(0)
    header = max(
        assay_row, code_row, *(row for row, own in enumerate(ids[:8]) if own.lower() in _OLINK_HEADER)
    )
    rows = [row for row in range(header + 1, len(ids)) if not _OLINK_FOOTER.fullmatch(ids[row])]
    names = distinct(["SampleID", *assay_names(assays, codes)[1:]])
    note = (
        f"{table.source} is Olink's wide export. Not features: {examples(np.array(names)[~is_assay][1:], 8)}."
    )
    table = replace(table.take(np.array(rows, np.int64)), names=tuple(names), notes=(*table.notes, note))
    table = replace(table, has_header=True, missing=table.missing | {"No Data"})
    is_control = np.array([CONTROL_SAMPLE.search(ids[row]) is not None for row in rows], bool)
    return split_samples(table, 0, np.flatnonzero(~is_assay), np.flatnonzero(is_assay), is_control)


def _plink(table: Table, places: list[int]) -> Table:
    """PLINK's .raw. A phenotype of -9 is missing; so is 0, where 1 is a control and 2 a case."""
    families, people, sex, phenotype = (table.strings(places[own]) for own in (0, 1, 4, 5))
    if len(set(people)) < len(people):  # numbered within each family
        people = [f"{family}_{person}" for family, person in zip(families, people, strict=True)]
    coded = set(map(spell, table.values[:, places[5]].tolist())) - {"", "-9"}
    absent = {"-9", "0"} if "2" in coded and coded <= {"0", "1", "2"} else {"-9"}
    columns = [
        people,
        families,
        [own * (own != "0") for own in sex],
        [own * (own not in absent) for own in phenotype],
    ]
    note = f"{table.source} is PLINK's: {examples(_PLINK, 6)} are not features."
    return replace(
        table.select(np.delete(np.arange(len(table.names)), places)),
        samples_on="rows",
        row_names=tuple(people),
        annotations=replace(
            text_table(table.source, ["IID", "FID", "SEX", "PHENOTYPE"], columns), outputs=("PHENOTYPE",)
        ),
        notes=(*table.notes, note),
    )
