"""Whether a table has a row for each measurement, and which columns hold its samples, features and values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings, LongSettings
from palladio_ray.data.inference.names import SUBJECT_NAME
from palladio_ray.data.tables.cells import Strings, parse_numbers
from palladio_ray.errors import InputError, suggest

MOST_COLUMNS = 100
_MOST_NUMERIC = 8  # of a long table whose columns have unknown names
_ID = r"([ _.-]?(id|name|symbol|code))?"
# For each role, in lower case: the names that leave no doubt, and then those that serve in their absence.
_NAMES = {
    "sample": (
        rf"(sample|specimen){_ID}",
        r"run|r\.filename|file\.name",
        rf"id|barcode|cell{_ID}|{SUBJECT_NAME.pattern}",
    ),
    "feature": (
        rf"(assay|feature|analyte|variable){_ID}|olinkid",
        r"(gene|protein|metabolite|compound|probe|transcript|peptide|marker|taxon|otu|asv|lipid|mirna"
        rf"|cytokine|biomarker|species){_ID}|symbol|(pg\.)?protein\.?groups?|target[ _.]name",
    ),
    "value": (
        "npx",
        r"value|expr(ession)?|counts?|abundance|intensity|conc(entration)?|level|measurement|area|tpm|fpkm"
        r"|cpm|(pg\.)?quantity|pg\.maxlfq|rfu|mfi|signal|c[tq]|beta|result",
    ),
}


class Layout(NamedTuple):
    """Positions of columns. `code` tells apart features of one name, as OlinkID does."""

    sample: int
    feature: int
    value: int
    code: int | None
    options: LongSettings


@dataclass(frozen=True)
class Start:
    """A table's first rows. `cells` gives those of a column."""

    source: str
    names: Sequence[str]
    cells: Callable[[int], Strings]
    decimal: str

    def codes(self, column: int) -> Ints:
        return np.asarray(self.cells(column).dictionary_encode().indices, np.int64)

    def is_numeric(self, column: int) -> bool:
        cells = self.cells(column)
        some = cells.take(np.arange(0, len(cells), len(cells) // 200 + 1))
        return not np.isnan(parse_numbers(some, self.decimal)).all()

    def fitting(self, role: str, stated: str | None) -> list[int]:
        """The columns that could have a role."""
        if stated is not None:
            if stated not in self.names:
                raise InputError(
                    f"data.long: {self.source} has no column {stated!r}. {suggest(stated, self.names)}"
                )
            return [self.names.index(stated)]
        for pattern in _NAMES[role]:
            found = [column for column, name in enumerate(self.names) if re.fullmatch(pattern, name.lower())]
            if role == "value":
                found = list(filter(self.is_numeric, found))
            elif all(np.array_equal(self.codes(found[0]), self.codes(own)) for own in found[1:]):
                found = found[:1]  # a gene's id and its symbol
            if found:
                return found
        return []


def long_layout(start: Start, settings: DataSettings) -> Layout | None:
    """None for a wide table."""
    names, long = start.names, settings.long
    could_be = 3 <= len(names) <= MOST_COLUMNS and settings.samples_on != "columns"
    if (
        long == "none"
        or (long == "auto" and not could_be)
        or len(start.cells(0)) < (4 if long == "auto" else 1)
    ):
        return None
    options = long if isinstance(long, LongSettings) else LongSettings()
    values = start.fitting("value", options.value)
    if long == "auto" and not values:
        _ask_if_grid(start, settings)
        return None
    samples, features = start.fitting("sample", options.sample), start.fitting("feature", options.feature)
    code = names.index("OlinkID") if "OlinkID" in names else None
    if code is not None and options.feature is None:
        features = [names.index("Assay") if "Assay" in names else code]
    if long == "auto" and not (samples and features and _is_crossed(start, samples[0], features[0])):
        _ask_if_grid(start, settings)
        return None
    if not len(samples) == len(features) == len(values) == 1:
        raise _in_doubt(start, samples, features, values)
    if len({*samples, *features, *values}) < 3:
        raise InputError("data.long names one column twice. Name another for each of its three keys.")
    return Layout(
        samples[0], features[0], values[0], code if names[features[0]] == "Assay" else None, options
    )


def _is_crossed(start: Start, sample: int, feature: int) -> bool:
    """Whether samples come again with other features, or the first two features fill all the rows so far."""
    samples, features = start.codes(sample), start.codes(feature)
    in_runs = len(samples) > 200 and features.max() < 2 and (np.diff(features) >= 0).all()
    return bool(in_runs or _n_pairs(samples, features) >= 1.5 * (samples.max() + 1))


def _ask_if_grid(start: Start, settings: DataSettings) -> None:
    """Names that say nothing leave it open which column has the samples."""
    columns = range(len(start.names))
    numeric = list(islice(filter(start.is_numeric, columns), _MOST_NUMERIC + 1))
    if not 0 < len(numeric) <= _MOST_NUMERIC:
        return
    samples, features = start.fitting("sample", None), start.fitting("feature", None)
    words = [column for column in columns if column not in numeric][:10]
    keys = {
        own: start.codes(own) for own in sorted({*words, *samples}) if start.names[own] != settings.groups
    }
    pairs = [(one, other) for one, other in permutations(keys, 2) if _fills_grid(keys[one], keys[other])]
    for pair in sorted(pairs, key=lambda own: own[0] not in samples and own[1] not in features):
        least, most = sorted(int(keys[own].max()) + 1 for own in pair)
        # An age goes with the sample alone, and a gene's length with the feature.
        measured = [
            column
            for column in numeric
            if all(_n_pairs(keys[own], start.codes(column)) > keys[own].max() + 1 for own in pair)
        ]
        # Patients have few visits, as a panel has few assays; but at each visit several things are measured.
        if measured and (least >= 10 or most > 2000 or (least >= 3 and most >= 6 and len(measured) == 1)):
            raise _in_doubt(start, pair[:1], pair[1:], measured)


def _fills_grid(one: Ints, other: Ints) -> bool:
    """Whether the rows are most of the pairs of two lists, once each."""
    least, most = sorted([int(one.max()) + 1, int(other.max()) + 1])
    return max(most, least * most / 2) < len(one) == _n_pairs(one, other)


def _n_pairs(one: Ints, other: Ints) -> int:
    return len(np.unique(one * (other.max() + 1) + other))


def _in_doubt(start: Start, *roles: Sequence[int]) -> InputError:
    shown = (" or ".join(f'"{start.names[own]}"' for own in found[:4]) or '"COLUMN"' for found in roles)
    keys = ", ".join(f"{role} = {names}" for role, names in zip(_NAMES, shown, strict=True))
    return InputError(
        f"{start.source} seems to have a row for each measurement. Name its columns: "
        f'data.long = {{ {keys} }}. If each row is a sample, set data.long = "none".'
    )
