"""What data.pool = "auto" becomes: the column of donors, if each has many cells and one outcome."""

import re

from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.ids import candidates
from palladio_ray.data.inference.names import DESIGN_NAMES, SUBJECT_NAME, is_id_name
from palladio_ray.data.inference.outcome import BACKGROUND
from palladio_ray.data.joined import Inputs
from palladio_ray.data.pooling.cells import Cells, Pools
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.tables.table import has_fraction

MANY = 20  # rows for the average donor; fewer may be visits
_SAMPLE_NAME = re.compile(r"(bio)?(sample|specimen)s?([ _.-]?(id|name))?|orig[._]ident", re.IGNORECASE)


def outcome_names(settings: DataSettings) -> list[str]:
    return [name for name in (settings.target, settings.time, settings.event) if name]


def donor_columns(cells: Cells, tables: Inputs, settings: DataSettings) -> list[str]:
    """Empty if the cells are to stay samples."""
    columns = list(cells.columns())
    sheet = tables.labels if tables.labels and "labels" not in cells.sheets else None
    if not tables.labels and not all(map(cells.find, outcome_names(settings))):
        sheet = None if "metadata" in cells.sheets else tables.metadata
    listed = {name for own in candidates(sheet, None, bold=True) for name in own.ids} if sheet else set()
    keys = [
        *(own for own in columns if own.name in settings.design_columns and own.name == settings.groups),
        *_finest_first([own for own in columns if SUBJECT_NAME.fullmatch(own.name)]),
        *_finest_first([own for own in columns if _SAMPLE_NAME.fullmatch(own.name)]),
    ]
    if sheet:  # whose ids show which column it is, whatever its name
        shared = {
            own: len(listed.intersection(own.text().levels))
            for own in (*keys, *columns)
            if own in keys or own.n_words
        }
        best = max(shared, key=shared.__getitem__, default=None)
        keys = [best] if best and 2 * shared[best] > min(len(listed), len(best.text().levels)) else keys
    for key in keys:
        pools = Pools.by([key], [])
        many = len(pools.names) > 1 and pools.sizes.mean() >= MANY
        if many and (sheet or _has_one_outcome(cells, pools, key, settings)):
            return [key.name, *(own.name for own in columns if _splits_donors(own, pools, settings))]
    return []


def _finest_first(columns: list[Column]) -> list[Column]:
    """A donor before a family."""
    return sorted(columns, key=lambda column: -len(column.text().levels))


def _has_one_outcome(cells: Cells, pools: Pools, key: Column, settings: DataSettings) -> bool:
    if named := [cells.find(name) for name in outcome_names(settings)]:
        return all(own and own != key and not pools.mixed(own) for own in named)
    sheet = cells.sheets.get("labels", cells.sheets.get("annotations"))
    free = [
        own
        for own in cells.columns()
        if own.samples is sheet
        and not (
            own == key
            or is_id_name(own.name)
            or any(like.fullmatch(own.name) for like in DESIGN_NAMES.values())
        )
    ]
    telling = [own for own in free if not BACKGROUND.fullmatch(own.name)] or free
    return any(not pools.mixed(own) and len(own.text().levels) > 1 for own in telling)


def _splits_donors(column: Column, pools: Pools, settings: DataSettings) -> bool:
    """A batch that is lost in the sum could pass for a signal, so a donor has a pool in each."""
    inferred = settings.strata == "auto" and DESIGN_NAMES["strata"].fullmatch(column.name)
    is_batch = column.name in settings.design_columns or (inferred and not has_fraction(column.values()))
    return bool(is_batch and pools.mixed(column))
