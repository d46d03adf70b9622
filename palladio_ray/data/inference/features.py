"""Which columns are features, and whether each is numeric or nominal."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.ids import counts_rows
from palladio_ray.data.inference.names import ID_NAME, OUTCOME_NAME, any_of, is_id_name, picked
from palladio_ray.data.inference.placeholders import with_markers_meant
from palladio_ray.data.inference.ranks import other_ranks
from palladio_ray.data.tables import limits
from palladio_ray.data.tables.cells import is_number
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import has_fraction
from palladio_ray.errors import InputError, examples

Levels = tuple[str, ...]
_MOST_NOTES = 20
_DRESSED_NUMBER = re.compile(
    r"[<>~(]?[-+]?[$€£]?\d+([,.'\s]\d{3})*([.,]\d+)?(\s?[%)€-]|\s[^\d]{1,10}|[a-zµ/]{2,6})?"
    r"|[-+]?\d+[.,]\d+([^\d.,]{1,6}|[dD][-+]?\d+)"
)
_DECIMAL = re.compile(r"[-+]?\d+([.,]\d+)*")
_NOT_A_LEVEL = re.compile(r"[+-]?inf(inity)?|#(DIV/0!|VALUE!|REF!|NUM!|NAME\?)", re.IGNORECASE)
_SUSPECT_NAME = re.compile(f"{OUTCOME_NAME.pattern}|{ID_NAME.pattern}", re.IGNORECASE)
# With the counts of unassigned reads that HTSeq writes below the genes, and STAR above them.
_TOTAL = re.compile(
    r"(grand )?totals?:?|__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)
NOMINAL_REMEDY = "If the variable is not numeric, name it in data.nominal or data.ignore."


def choose_features(
    data: Samples, taken: Collection[int | None], target: str, settings: DataSettings, notes: list[str]
) -> tuple[Ints, dict[int, Levels]]:
    """The features' positions among the columns without another role, and the nominal ones' levels."""
    names, table = data.names, data.table
    chosen = np.ones(len(names), bool)
    chosen[[position for position in taken if position is not None]] = False
    unwanted = picked("ignore", settings.ignore, names, table.source)
    if settings.keep:
        unwanted |= ~picked("keep", settings.keep, names, table.source)
    left_out = defaultdict(list, {"by data.keep or data.ignore": np.flatnonzero(chosen & unwanted).tolist()})
    chosen &= ~unwanted
    insisted = {*settings.keep, *settings.nominal}
    taxa, rank = other_ranks(data, chosen)
    suspects = dict.fromkeys(taxa.tolist(), f"of other ranks than {rank}, which count the same reads again")
    for position, why in (suspects | _suspects(data, target)).items():
        if chosen[position] and names[position] not in insisted:
            left_out[why].append(position)
            chosen[position] = False
    nominal = any_of(settings.nominal, names)
    nominal[[position for position, kind in table.declared.items() if kind.kind == "nominal"]] = True
    levels = {}
    for position in np.flatnonzero(chosen & (nominal | (data.n_words > 0))).tolist():
        column = with_markers_meant(Column(data, position), settings)
        merged: list[str] = []
        own = column.categories(merged).levels
        if names[position] not in insisted and _is_free_text(column, own, stated=nominal[position]):
            left_out["of ids, dates or free text"].append(position)
            chosen[position] = False
        elif names[position] not in insisted and not nominal[position] and _marks_left_out(column, own):
            left_out["that only mark the samples that were left out"].append(position)
            chosen[position] = False
        elif found := levels_of(column, own, stated=nominal[position]):
            levels[position] = found
            notes += merged[: len(notes) < _MOST_NOTES]
    unit = "row(s)" if data.transposed else "column(s)"
    for why, positions in left_out.items():
        if positions:
            notes.append(
                f"Left out {len(positions):,} {unit} {why}: {examples((names[p] for p in positions), 8)}."
            )
    if not chosen.any():
        reasons = [note for note in notes if note.startswith("Left out")]
        raise InputError(
            " ".join([f"{table.source} has no feature beside the outcome {target!r}.", *reasons])
        )
    return np.flatnonzero(chosen), levels


def _suspects(data: Samples, target: str) -> dict[int, str]:
    """The columns that would leak the outcome or a sample's identity, each with the reason."""
    table, found = data.table, {}
    named = {target, *table.outputs, *filter(_SUSPECT_NAME.fullmatch, table.names)}
    for position, name in [entry for entry in enumerate(table.names) if entry[1] in named]:
        # A lone Y is as likely a coordinate or an element, and in ARFF "status" may be a word of a text.
        if (
            (name == target and not is_number(name))  # pandas calls the first of any columns 0
            or name in table.outputs
            or (len(name) > 1 and not table.preamble and OUTCOME_NAME.fullmatch(name))
        ):
            found[position] = "named like an outcome (data.keep takes one as a feature)"
        elif name and is_id_name(name):
            column = Column(data, position)
            if not has_fraction(column.values()) and len(column.text().levels) > 2:
                found[position] = "named like ids (data.groups takes one as the subjects)"
    found |= dict.fromkeys(_serial_numbers(data), "that only number the samples")
    if data.transposed:
        for row in np.flatnonzero(data.n_words == len(data)).tolist():
            if not table.names[row]:  # such as a line of units under the header
                found[row] = "of text without a name"
        for row in (*range(len(table.names))[:4], *range(len(table.names))[-5:]):
            if _TOTAL.fullmatch(table.names[row]):
                found[row] = "of totals"
    elif not table.names[0] and not has_fraction(table.values[:, 0]):
        found[0] = "that only number the samples"
    found |= {position: "of dates" for position, kind in table.declared.items() if kind.kind == "date"}
    return found | {
        table.names.index(name): "not listed in @inputs" for name in table.unused if not data.transposed
    }


def _serial_numbers(data: Samples) -> list[int]:
    """The columns that count from 0 or 1; or, with enough samples to tell, from anywhere and with gaps."""
    values = data.table.values
    rows = data.rows if data.transposed else np.arange(len(values))
    long = len(rows) >= 12
    if not long and (data.transposed or len(rows) < 5):
        return []
    rising = np.flatnonzero((values[rows[1]] >= values[rows[0]] + 1) & (values[rows[2]] > values[rows[1]]))
    for before, after in pairwise(rows[2:12]):
        rising = rising[values[after, rising] > values[before, rising]]
    return [
        position
        for position, own in zip(rising.tolist(), values[np.ix_(rows, rising)].T, strict=True)
        if counts_rows(own)
        or (
            long
            and own[-1] < own[0] + 1.5 * len(own)
            and (own[1:] > own[:-1]).all()
            and not has_fraction(own)
        )
    ]


def _marks_left_out(column: Column, levels: Levels) -> bool:
    """Such as a type of sample, once the pooled controls are gone."""
    is_constant = len(levels) == 1 and column.n_words == len(column.samples)
    return is_constant and len(column.samples.table.text(column.position).levels) > 1


def _is_free_text(column: Column, levels: Levels, *, stated: bool) -> bool:
    count = len(column.samples)
    if stated:
        return len(levels) == count > 5
    words = [level for level in levels if not is_number(level.replace(",", "."))]
    values = column.values()
    if column.n_words <= np.count_nonzero(~np.isnan(values)) or has_fraction(values):
        return False
    if len(levels) < count and len(levels) <= min(max(5, count / 2), limits.MOST_LEVELS):
        return False
    # Many values that are numbers in disguise, such as 12% or 1,200, are an error instead.
    return 2 * len(words) > len(levels) and 2 * sum(map(bool, map(_DRESSED_NUMBER.fullmatch, words))) < len(
        words
    )


def levels_of(column: Column, levels: Levels, *, stated: bool) -> Levels:
    """A nominal variable's levels; none for a numeric one. A mix of numbers and words is an error."""
    if not stated:
        values = column.values()
        numbers = values[~np.isnan(values)]
        # Grades such as A, B and 0 are nominal. Numbers among "<LOD" are not.
        mixed = len(numbers) and (
            len(set(numbers.tolist())) > 2
            or len(numbers) >= column.n_words
            or len(levels) < 4
            or has_fraction(numbers)
        )
        marked = all(map(_DECIMAL.fullmatch, levels))  # with another decimal mark than the file's
        dressed = len(levels) > 5 and 2 * sum(map(bool, map(_DRESSED_NUMBER.fullmatch, levels))) > len(levels)
        if mixed or marked or dressed or not column.n_words or any(map(_NOT_A_LEVEL.fullmatch, levels)):
            column.numbers(NOMINAL_REMEDY)
            return ()
    if len(levels) > limits.MOST_LEVELS:
        raise InputError(
            f"{column.source}: {column.name!r} has {len(levels):,} different values, and a nominal "
            f"variable may have {limits.MOST_LEVELS:,}. Merge some, or leave it out with data.ignore."
        )
    return levels
