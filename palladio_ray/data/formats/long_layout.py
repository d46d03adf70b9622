"""Whether a table has a row for each measurement, and which columns hold its samples, features and values."""

import re
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings, LongSettings
from palladio_ray.data.inference.names import SUBJECT_NAME
from palladio_ray.data.tables.cells import Strings, parse_numbers
from palladio_ray.errors import InputError, suggest

MOST_COLUMNS = 100
_ID = r"([ _.-]?(id|name|symbol|code))?"
# For each role, the names that leave no doubt and then those that serve in their absence.
_NAMES = {
    "sample": (
        rf"(sample|specimen){_ID}",
        r"run|r\.filename|file\.name",
        rf"id|barcode|cell{_ID}|{SUBJECT_NAME.pattern}",
    ),
    "feature": (
        rf"(assay|feature|analyte|variable){_ID}|olinkid",
        rf"(gene|protein|metabolite|compound|probe|transcript|peptide|marker|taxon|otu|asv|lipid|mirna|cytokine"
        rf"|biomarker|species){_ID}|symbol|(pg\.)?protein\.?groups?",
    ),
    "value": (
        "npx",
        r"value|expr(ession)?|counts?|abundance|intensity|conc(entration)?|level|measurement|area|tpm|fpkm|cpm"
        r"|(pg\.)?quantity|pg\.maxlfq|rfu|mfi|signal|c[tq]|beta|result",
    ),
}


class Layout(NamedTuple):
    """Positions of columns. `code` tells apart features of one name, as OlinkID does."""

    sample: int
    feature: int
    value: int
    code: int | None
    options: LongSettings


def long_layout(
    source: str, names: Sequence[str], start: Callable[[int], Strings], settings: DataSettings, decimal: str
) -> Layout | None:
    """None for a wide table. `start` gives the cells of a column's first rows."""
    if settings.long == "none" or (settings.long == "auto" and not 3 <= len(names) <= MOST_COLUMNS):
        return None
    stated = isinstance(settings.long, LongSettings)
    options = settings.long if isinstance(settings.long, LongSettings) else LongSettings()
    if not len(start(0)) or (not stated and (settings.samples_on == "columns" or len(start(0)) < 4)):
        return None

    def codes(column: int) -> Ints:
        return np.asarray(start(column).dictionary_encode().indices, np.int64)

    def is_numeric(column: int) -> bool:
        cells = start(column)
        return not np.isnan(
            parse_numbers(cells.take(np.arange(0, len(cells), len(cells) // 200 + 1)), decimal)
        ).all()

    def fitting(role: str) -> list[int]:
        if (name := getattr(options, role)) is not None:
            if name not in names:
                raise InputError(f"data.long: {source} has no column {name!r}. {suggest(name, names)}")
            return [names.index(name)]
        for pattern in _NAMES[role]:
            found = [column for column, own in enumerate(names) if re.fullmatch(pattern, own, re.IGNORECASE)]
            if role == "value":
                found = list(filter(is_numeric, found))
            elif found and all(
                _n_pairs(codes(found[0]), codes(own)) == codes(found[0]).max() + 1 for own in found
            ):
                found = found[:1]  # a gene's id and its symbol
            if found:
                return found
        return []

    samples, features, values = map(fitting, _NAMES)
    code = names.index("OlinkID") if "OlinkID" in names else None
    if code is not None and options.feature is None:
        features = [names.index("Assay") if "Assay" in names else code]
    named = bool(samples and features and values)
    if named and (stated or code is not None or _is_crossed(codes(samples[0]), codes(features[0]))):
        if len(samples) == len(features) == len(values) == 1:
            if len({*samples, *features, *values}) < 3:
                raise InputError("data.long names one column twice. Name another for each of its three keys.")
            return Layout(
                samples[0], features[0], values[0], code if names[features[0]] == "Assay" else None, options
            )
    elif not stated:
        numeric = [column for column in range(len(names)) if is_numeric(column)]
        words = [column for column in range(len(names)) if column not in numeric][:10]
        keys = {column: codes(column) for column in {*words, *samples}}
        pairs = [
            pair
            for pair in permutations(keys, 2)
            if 0 < len(numeric) <= 8 and _fills_grid(*map(keys.__getitem__, pair))
        ]
        if not pairs or settings.groups in {names[column] for pair in pairs for column in pair}:
            return None
        pair = next((own for own in pairs if own[0] in samples or own[1] in features), pairs[0])
        samples, features, values = (
            [pair[0]],
            [pair[1]],
            values or [own for own in numeric if own not in pair],
        )
    shown = [
        " or ".join(f'"{names[own]}"' for own in found[:4]) or '"COLUMN"'
        for found in (samples, features, values)
    ]
    raise InputError(
        f"{source} seems to have a row for each measurement. Name its columns: data.long = "
        f"{{ sample = {shown[0]}, feature = {shown[1]}, value = {shown[2]} }}. "
        'If each row is a sample, set data.long = "none".'
    )


def _n_pairs(one: Ints, other: Ints) -> int:
    return len(pc.unique(one * (other.max() + 1) + other))


def _is_crossed(samples: Ints, features: Ints) -> bool:
    """Whether samples come again with other features, or all the rows so far belong to the first feature."""
    n_samples = int(samples.max()) + 1
    return _n_pairs(samples, features) >= 1.5 * n_samples or (
        len(samples) > 200 and features.max() < 2 and bool((np.diff(features) >= 0).all())
    )


def _fills_grid(one: Ints, other: Ints) -> bool:
    """Whether the rows are most of the pairs of two long lists, once each. Visits of patients are fewer."""
    sizes = int(one.max()) + 1, int(other.max()) + 1
    return (
        min(sizes) >= 2
        and (min(sizes) >= 10 or max(sizes) > 2000)
        and 2 * len(one) > sizes[0] * sizes[1]
        and max(sizes) < len(one) == _n_pairs(one, other)
    )
