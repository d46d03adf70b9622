"""Values that stand for no value, and markers of a missing value that are meant as one."""

import re
from collections.abc import Collection

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.names import class_key
from palladio_ray.data.tables.cells import ALSO_VALUES, is_number, spell
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.tables.table import has_fraction
from palladio_ray.errors import examples

_PLACEHOLDER = re.compile(
    r"\[?(unk|unkn?own|missing|no data|n\.a|pending|undetermined|unspecified|prefer not to (say|answer)"
    r"|not[ _-]?(available|applicable|evaluated|reported|known|specified|recorded|provided|collected|assessed"
    r"|determined|done|tested|performed|stated|allowed to collect)|null|nan|n/a)\]?"
    r"|\[(discrepancy|completed)\]|missing: .*|restricted access"
)
_DASHES = re.compile(r"'?-+|[.\u2013\u2014]")
_GENOTYPE = re.compile(
    r"(?<![a-z])(wt|wild|het|hom(o|$)|hemi|present|functional|intact|non.?null|flox|fl/|ko$|knock|mutant)|\+/"
)
_GENOTYPE_NAME = re.compile(r"geno|allele|gst[mt]1|strain|mutat", re.IGNORECASE)
_CODES = (-9, -99, -999, -9999)


def with_markers_meant(column: Column, settings: DataSettings) -> Column:
    """Among genotypes `null` is one, and among words so is `Filtered`."""
    missing, spelled = column.samples.table.missing, set(column.text(markers=True).levels)
    meant = spelled.intersection([*settings.classes, settings.positive])
    doubtful = spelled.intersection(ALSO_VALUES).difference(settings.missing)
    levels = [class_key(level) for level in column.text().levels] if doubtful else []
    if levels and not any(map(is_number, levels)):
        is_genotype = len(levels) == 1 or _is_genotype(column, levels)
        meant |= {own for own in doubtful if own == "Filtered" or is_genotype}
    return column.reading(missing - meant)


def without_placeholders(column: Column, settings: DataSettings, notes: list[str]) -> Column:
    """An outcome or covariate in which `unknown`, -9 and the like are missing, unless named as a class."""
    column = with_markers_meant(column, settings)
    levels = column.text().levels
    keys = {level: class_key(level) for level in levels}
    found = [level for level in levels if _PLACEHOLDER.fullmatch(keys[level])]
    if "null" in keys.values() and (len(levels) == 2 or _is_genotype(column, keys.values())):
        found = [level for level in found if keys[level] != "null"]
    if not any("+" in level for level in levels):  # or "-" is the opposite of "+"
        found += [level for level in levels if _DASHES.fullmatch(level) and level not in found]
    found += map(spell, _codes(column.values()))
    insisted = {
        class_key(name) for name in (*settings.classes, *settings.drop_classes, settings.positive or "")
    }
    found = [level for level in found if class_key(level) not in insisted]
    hidden = set(column.text(markers=True).levels).intersection(ALSO_VALUES).difference(levels)
    if told := [*found, *sorted(hidden.difference(settings.missing))]:
        notes.append(f"In {column.name!r}, {examples(told, 8)} was taken to mean no value.")
    return column.reading(column.samples.table.missing | set(found))


def _is_genotype(column: Column, keys: Collection[str]) -> bool:
    return bool(_GENOTYPE_NAME.search(column.name) or any(map(_GENOTYPE.search, keys)))


def _codes(values: Floats) -> list[float]:
    """A code such as -9, as the only negative number, or repeated below all of a measurement's values."""
    is_code = np.isin(values, _CODES)
    codes, others = values[is_code], values[~is_code & np.isfinite(values)]
    if not len(codes):
        return []
    apart = has_fraction(others) and len(codes) > 1 and codes.max() < others.min()
    return sorted(set(codes.tolist())) if others.min(initial=0) >= 0 or apart else []
