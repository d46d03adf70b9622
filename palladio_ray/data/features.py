"""Which columns are features, whether each is numeric or nominal, and the matrix that encodes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from palladio_ray.config.data import DataSettings
from palladio_ray.data import limits
from palladio_ray.data.cells import is_number
from palladio_ray.data.ids import counts_rows
from palladio_ray.data.names import ID_NAME, OUTCOME_NAME, is_id_name, matches, picked
from palladio_ray.data.samples import Column, Samples
from palladio_ray.dataset import Floats, Ints
from palladio_ray.errors import InputError, examples

Levels = tuple[str, ...]
_BLOCK_CELLS = 2**19
_MOST_NOTES = 20
_DRESSED_NUMBER = re.compile(
    r"[<>~(]?[-+]?[$€£]?\d+([,.'\s]\d{3})*([.,]\d+)?(\s?[%)€-]|\s[^\d]{1,10}|[a-zµ/]{2,6})?"
)
_NOT_A_LEVEL = re.compile(r"[+-]?inf(inity)?|#(DIV/0!|VALUE!|REF!|NUM!|NAME\?)", re.IGNORECASE)
_SUSPECT_NAME = re.compile(f"{OUTCOME_NAME.pattern}|{ID_NAME.pattern}", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NOMINAL_REMEDY = "If the variable is not numeric, name it in data.nominal or data.ignore."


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
    for position, why in _suspects(data, target).items():
        if chosen[position] and names[position] not in insisted:
            left_out[why].append(position)
            chosen[position] = False
    nominal = np.zeros(len(names), bool)
    for pattern in settings.nominal:
        nominal |= matches(pattern, names)
    nominal[[position for position, kind in table.declared.items() if kind.kind == "nominal"]] = True
    levels = {}
    for position in np.flatnonzero(chosen & (nominal | (data.n_words > 0))).tolist():
        column = Column(data, position)
        merged: list[str] = []
        own = column.categories(merged).levels
        if names[position] not in insisted and _is_free_text(column, own, stated=nominal[position]):
            left_out["of ids, dates or free text"].append(position)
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
            name == target
            or name in table.outputs
            or (len(name) > 1 and not table.preamble and OUTCOME_NAME.fullmatch(name))
        ):
            found[position] = "named like an outcome (data.keep takes one as a feature)"
        elif name and is_id_name(name):
            column = Column(data, position)
            if not (column.values() > np.floor(column.values())).any() and len(column.text().levels) > 2:
                found[position] = "named like ids (if they name subjects, set data.groups)"
    if not data.transposed and table.n_rows > 1:
        for position in np.flatnonzero(
            (table.values[0] <= 1) & (table.values[1] == table.values[0] + 1)
        ).tolist():
            if counts_rows(table.values[:5, position]) and counts_rows(table.values[:, position]):
                found[position] = "that only number the rows"
    if (
        not data.transposed
        and not table.names[0]
        and not (table.values[:, 0] > np.floor(table.values[:, 0])).any()
    ):
        found[0] = "that only number the rows"
    if data.transposed:  # such as a line of units under the header
        found |= {
            int(row): "of text without a name"
            for row in np.flatnonzero(data.n_words == len(data))
            if not table.names[row]
        }
    if data.transposed and _TOTAL.fullmatch(table.names[-1]):
        found[len(table.names) - 1] = "of totals"
    found |= {position: "of dates" for position, kind in table.declared.items() if kind.kind == "date"}
    return found | {
        table.names.index(name): "not listed in @inputs" for name in table.unused if not data.transposed
    }


def _is_free_text(column: Column, levels: Levels, *, stated: bool) -> bool:
    count = len(column.samples)
    if stated:
        return len(levels) == count > 5
    words = [level for level in levels if not is_number(level.replace(",", "."))]
    values = column.values()
    if column.n_words <= np.count_nonzero(~np.isnan(values)) or (values > np.floor(values)).any():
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
            len(np.unique(numbers)) > 2 or len(numbers) >= column.n_words or len(levels) < 4
        )
        dressed = len(levels) > 5 and 2 * sum(map(bool, map(_DRESSED_NUMBER.fullmatch, levels))) > len(levels)
        if mixed or dressed or not column.n_words or any(map(_NOT_A_LEVEL.fullmatch, levels)):
            column.numbers(_NOMINAL_REMEDY)
            return ()
    if len(levels) > limits.MOST_LEVELS:
        raise InputError(
            f"{column.source}: {column.name!r} has {len(levels):,} different values, and a nominal "
            f"variable may have {limits.MOST_LEVELS:,}. Merge some, or leave it out with data.ignore."
        )
    return levels


def encode(
    data: Samples,
    positions: Ints,
    levels: dict[int, Levels],
    more: Sequence[tuple[Column | None, Levels]],
    settings: DataSettings,
) -> Floats:
    """The features' columns and then those of `more`. Position -1, or no column, gives missing values.

    `levels` is keyed by place in `positions`. A level that it does not list gives missing values too.
    """
    widths = np.ones(len(positions) + len(more), np.int64)
    special = {index: (Column(data, int(positions[index])), own) for index, own in levels.items()}
    single: dict[int, tuple[Column | None, Levels]] = {**special, **dict(enumerate(more, len(positions)))}
    for index, (_, own) in single.items():
        widths[index] = len(own) or 1
    limits.check_shape(f"{data.table.source}, encoded,", len(data), int(widths.sum()))
    sources = np.repeat(np.append(positions, np.zeros(len(more), np.int64)), widths)
    markers = [float(marker) for marker in settings.missing if is_number(marker)]
    X = _gather(data, sources, copy=bool(single or markers or data.table.format))
    for marker in markers:
        X[marker == X] = np.nan
    if (sources < 0).any():
        X[:, sources < 0] = np.nan
    starts = np.cumsum(widths) - widths
    for index, (column, own) in single.items():
        absent = column is None or column.position < 0
        X[:, starts[index] : starts[index] + widths[index]] = (
            np.nan if column is None or absent else _columns(column, own)
        )
    step = max(1, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(X), step):
        if data.table.format:
            X[start : start + step] += 0.0  # makes -0 into 0, which some formats cannot tell apart
        if (infinite := np.isinf(X[start : start + step])).any():
            sample, place = np.argwhere(infinite)[0]
            raise Column(data, int(sources[place])).not_a_number(start + int(sample))
    return X


def _columns(column: Column, levels: Levels) -> Floats:
    if not levels:
        return column.numbers(_NOMINAL_REMEDY)[:, None]
    codes = column.codes(levels)[0][:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(levels)))


def _gather(data: Samples, columns: Ints, *, copy: bool) -> Floats:
    """values[rows, columns] in C order, a cache-sized block at a time; or the matrix itself."""
    values, rows = data.table.values, data.rows
    whole = np.array_equal(rows, np.arange(len(values))) and np.array_equal(
        columns, np.arange(values.shape[1])
    )
    if whole and values.flags.c_contiguous and not copy:
        return values
    X = np.empty((len(rows), len(columns)))
    if values.strides[0] < values.strides[1]:
        step = max(8, _BLOCK_CELLS // 8 // len(values))
        for start in range(0, len(columns), step):
            X[:, start : start + step] = values.T[columns[start : start + step]].take(rows, axis=1).T
    else:
        step = max(1, _BLOCK_CELLS // 8 // values.shape[1])
        for start in range(0, len(rows), step):
            values[rows[start : start + step]].take(columns, axis=1, out=X[start : start + step], mode="wrap")
    return X
