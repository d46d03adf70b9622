"""Ids that name the same samples in other words: as R rewrites them, or by the patient they came from.

Each function gives, for those of `ours` that it can place, a position in `theirs`.
"""

import re
from collections import Counter
from collections.abc import Sequence

from palladio_ray.data.inference.names import SUBJECT_NAME, composed, is_id_name
from palladio_ray.data.tables.cells import is_number
from palladio_ray.data.tables.table import Table

# The patient, and the type of sample: 01 to 09 are tumours, 10 to 19 normal tissue.
TCGA_BARCODE = re.compile(r"(TCGA[-._]\w\w[-._]\w{4})[-._](\d\d)")


def r_name(name: str) -> str:
    """What R's make.names, and so read.csv, makes of a column's name."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def _by_r_name(ids: Sequence[str]) -> dict[str, int]:
    """Without the names that R would make of several."""
    keys = list(map(r_name, ids))
    times = Counter(keys)
    return {key: position for position, key in enumerate(keys) if times[key] == 1 and ids[position]}


def by_r_names(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, int]:
    places = {name: position for position, name in enumerate(theirs)}
    found, rewritten = {own: places[own] for own in ours if own in places}, _by_r_name(theirs)
    for key, position in _by_r_name(ours).items():
        if key in rewritten and key in (ours[position], theirs[rewritten[key]]):
            found[ours[position]] = rewritten[key]
    return found


def by_prefix(ours: Sequence[str], theirs: Sequence[str], *, of_subjects: bool) -> dict[str, int]:
    """Several of ours may share a prefix only if it is a subject: S1_count and S1_tpm are one sample."""
    found = _prefixes(ours, theirs)
    if len(set(found.values())) < len(found) and not (of_subjects or all(map(TCGA_BARCODE.match, found))):
        return {}
    if found:
        return found
    longer = _prefixes(theirs, ours)
    if len(set(longer.values())) < len(longer):
        return {}
    return {ours[longer[name]]: position for position, name in enumerate(theirs) if name in longer}


def _prefixes(longer: Sequence[str], shorter: Sequence[str]) -> dict[str, int]:
    places, found = _by_r_name(shorter), {}
    for name in longer:
        barcode = TCGA_BARCODE.match(name)  # whose vial follows the type of sample at once, as in 01A
        ends = [mark.start() for mark in re.finditer(r"[-._]", name[:200])]
        ends += [barcode.end()] if barcode else []
        for end in () if is_number(name) else sorted(ends):
            if (key := r_name(name[:end])) in places:
                found[name] = places[key]
    return found


def by_sheet(ours: Sequence[str], theirs: Sequence[str], sheet: Table, *, is_data: bool) -> dict[str, int]:
    """Through a table that has both. Among the data's columns, only one that is named for subjects counts."""
    named = [
        column for column, name in enumerate(sheet.names[:200]) if is_id_name(name) or sheet.n_words[column]
    ]
    columns = {column: composed(sheet.strings(column)) for column in {0, *named}}
    wanted, places = set(ours), {name: position for position, name in enumerate(theirs) if name}
    samples = max([sheet.row_names or (), *columns.values()], key=lambda own: len(wanted.intersection(own)))
    subjects = max(
        (
            own
            for column, own in columns.items()
            if not is_data or SUBJECT_NAME.fullmatch(sheet.names[column])
        ),
        key=lambda own: len(places.keys() & own),
        default=[],
    )
    pairs = {
        (own, places[other])
        for own, other in zip(samples, subjects, strict=False)
        if own in wanted and other in places
    }
    return dict(sorted(pairs)) if len(dict(pairs)) == len(pairs) else {}
