"""Which samples are of one subject, and which of one batch: as the settings say, or as the data shows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from palladio_ray.arrays import Ints, Values, determines
from palladio_ray.config.data import GIVEN, JOINER, REPLICATES, DataSettings
from palladio_ray.data.inference.curves import with_simplest_curves
from palladio_ray.data.inference.names import DESIGN_NAMES, GENE_NAME, noun_of
from palladio_ray.data.inference.placeholders import without_placeholders
from palladio_ray.data.inference.replicates import linked, replicate_pairs
from palladio_ray.data.joined import Joined
from palladio_ray.data.tables.samples import Column
from palladio_ray.data.tables.table import Text, has_fraction
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples

# By key, "groups" or "strata": values that are in no table, such as an array in Python.
Given = Mapping[str, Callable[[Joined], Text]]
_MARGIN = 20  # columns at either end of a data file, where facts about the samples are kept


@dataclass(frozen=True)
class Role:
    """The columns that give the groups, or the strata. None of them is a feature, even if it proves idle."""

    columns: dict[str, Text]
    inferred: bool = False
    replicates: bool = False


def read_role(
    key: str, joined: Joined, target: Column, settings: DataSettings, given: Given, notes: list[str]
) -> Role:
    value = getattr(settings, key)
    if key in given:
        return Role({GIVEN: _complete(given[key](joined), key, joined)})
    # A column may be called "auto" or "none", and a typed name then means that column.
    if value is not None and key in settings.model_fields_set and joined.find(value):
        names = [value]
    elif value == "auto":
        found = {
            own.name: without_placeholders(own, settings, notes).categories(notes)
            for own in _named_like(key, joined, target, settings)
        }
        # Samples that were joined to one row of a table are of the subject whom that row is about.
        for sheet in filter(None, [joined.labels, *joined.others] if key == "groups" else []):
            rows = sheet.rows[sheet.rows >= 0]
            if sheet.id_column is not None and len(np.unique(rows)) < len(rows):
                found[sheet.names[sheet.id_column]] = Column(sheet, sheet.id_column).text()
        return Role(found, inferred=True, replicates=key == "groups")
    else:
        names = [] if value in (None, "none") else value.split(JOINER)
    if (key, value) == ("groups", None):  # as for `partition`, which infers nothing
        for own in _named_like(key, joined, target, settings):
            if 2 < len(own.text().levels) < len(joined.ids):
                notes.append(f"Samples share a {own.name!r}. To keep them together, name it in data.groups.")
    columns = {
        name: _complete(joined.column(key, name).categories(notes), f"data.{key}: {name!r}", joined)
        for name in names
        if (key, name) != ("groups", REPLICATES)
    }
    return Role(columns, replicates=len(columns) < len(names))


def _complete(text: Text, source: str, joined: Joined) -> Text:
    if (text.codes < 0).any():
        lacking = examples(joined.ids[sample] for sample in np.flatnonzero(text.codes < 0))
        raise InputError(f"{source} has no value for {lacking}. Give every sample one.")
    return text


def _named_like(key: str, joined: Joined, target: Column, settings: DataSettings) -> Iterator[Column]:
    other = {target.name, *settings.keep, *(settings.covariates if key == "groups" else ())}
    for samples in reversed(joined.tables):
        for name in filter(DESIGN_NAMES[key].fullmatch, samples.table.names):
            column = Column(samples, samples.table.names.index(name))
            if name in other or column.position == samples.id_column or _is_quantity(column):
                continue
            if samples in (joined.labels, *joined.others) or not (_is_word(column) or _is_gene(column)):
                yield column


def is_coded(column: Column) -> bool:
    """Whether its numbers only name batches or subjects. Those that never repeat are the order of a run."""
    count = len(column.text().levels)
    repeats = 2 < count <= len(column.samples) / 2
    return bool(noun_of(column.name)) and repeats and not (_is_quantity(column) or _is_gene(column))


def _is_quantity(column: Column) -> bool:
    """Batch 2.1 and patient 101.003 are codes: they are short, and they repeat."""
    values = column.values()
    known = values[np.isfinite(values)]
    is_code = 2 * len(np.unique(known)) <= len(known) and np.allclose(known, known.round(3), rtol=1e-7)
    return has_fraction(known) and not (column.n_words or is_code)


def _is_gene(column: Column) -> bool:
    """In the midst of counts, "run" is one more gene. So it is wherever it has fractions."""
    if column.n_words or not GENE_NAME.fullmatch(column.name):
        return False
    values, place = column.samples.table.values, column.position
    amid = _MARGIN <= place < values.shape[1] - _MARGIN
    return has_fraction(column.values()) or (
        amid and not has_fraction(values[:1000, place - _MARGIN : place + _MARGIN])
    )


def _is_word(column: Column) -> bool:
    """Among columns of 0 and 1, "hospital" says whether a text has that word."""
    values = column.samples.table.values
    some = values[:1000, :: values.shape[1] // 100 + 1]
    flags = np.isin(some, (0, 1)).all(axis=0).mean() > 0.5 and np.isin(column.values(), (0, 1)).all()
    return bool(flags) and noun_of(column.name) != "batch"


def with_design(dataset: Dataset, subjects: Role, batches: Role, notes: list[str]) -> Dataset:
    dataset = with_simplest_curves(dataset)
    groups, by = _groups(dataset, subjects, notes)
    columns = batches.columns
    if batches.inferred:
        columns = {name: text for name, text in columns.items() if _divides(text, groups, dataset.y)}
        if idle := [name for name in batches.columns if name not in columns]:
            notes.append(f"Left out {examples(idle)}: it is the same for all, or differs for every subject.")
    decided = {
        f"data.{key}": JOINER.join(names) or "none"
        for key, role, names in (("groups", subjects, by), ("strata", batches, columns))
        if role.inferred or GIVEN in role.columns
    }
    strata, names = _combined(list(columns.values())) if columns else (None, ())
    decided = dataset.decided | decided
    return replace(dataset, groups=groups, strata=strata, strata_names=names, decided=decided)


def _divides(batch: Text, groups: Ints | None, y: Values) -> bool:
    """A batch that lies within one subject, or one sample, is no more than a part of that subject.

    But sites that are the groups too, so as to be tested unseen, have independent samples to shuffle.
    """
    codes, unit = _apart(batch), np.arange(len(y)) if groups is None else groups
    if determines(codes, unit):
        return determines(unit, codes) and not determines(unit, y)
    return len(np.unique(batch.codes)) > 1


def _groups(dataset: Dataset, role: Role, notes: list[str]) -> tuple[Ints | None, list[str]]:
    """Samples are of one group if any column, or their likeness, says so. And the names of those that do."""
    n = len(dataset.y)
    sources = {name: _apart(text) for name, text in role.columns.items()}
    if role.inferred:
        sources = {name: codes for name, codes in sources.items() if 0 < codes.max() < n - 1}
        if idle := [name for name in role.columns if name not in sources]:
            notes.append(f"Left out {examples(idle)}: it is the same for all, or differs for every sample.")
    if role.replicates:
        # Where the subjects are named, their visits are alike too, and only unmistakable copies are added.
        alike = _replicates(dataset, copies_only=bool(sources))
        if not determines(alike, _merged(n, list(sources.values()))):
            sources[REPLICATES] = alike
            sets = [np.flatnonzero(alike == code)[:4] for code in np.flatnonzero(np.bincount(alike) > 1)[:4]]
            shown = examples((" = ".join(dataset.samples[row] for row in own) for own in sets), 3)
            notes.append(
                f"{np.count_nonzero(np.bincount(alike)[alike] > 1):,} samples are so like another that they "
                f'count as replicates, and stay together: {shown}. data.groups = "none" keeps them apart.'
            )
    if len(sources) < 2:
        return next(iter(sources.values()), None), list(sources)
    return _merged(n, list(sources.values())), list(sources)


def _replicates(dataset: Dataset, *, copies_only: bool) -> Ints:
    n, labels = len(dataset.y), dataset.outcome.labels
    X, nominal = dataset.X[:, dataset.columns.features], dataset.features.nominal
    pairs = replicate_pairs(X, nominal, copies_only=copies_only)
    # Where sets plainly keep to one class, a pair across classes is alike by chance, or else a copy.
    across = labels[pairs[:, 0]] != labels[pairs[:, 1]]
    by_chance = 1 - np.sum((np.unique(labels, return_counts=True)[1] / n) ** 2)
    if dataset.outcome.classes and not copies_only and 0 < across.sum() < len(pairs) * by_chance / 3:
        pairs = np.vstack([pairs[~across], replicate_pairs(X, nominal, copies_only=True)])
    sets = linked(n, pairs)
    # A set that is a whole class is as likely a small, distinct class, and joined it could not be tested.
    whole = [
        own[0] for own in (sets[labels == label] for label in np.unique(labels)) if (own == own[0]).all()
    ]
    return linked(n, pairs[~np.isin(sets[pairs[:, 0]], whole)])


def _apart(text: Text) -> Ints:
    """Codes in which a sample without a value has one of its own."""
    return np.where(text.codes < 0, len(text.levels) + np.cumsum(text.codes < 0) - 1, text.codes)


def _merged(n: int, sources: list[Ints]) -> Ints:
    firsts = [np.unique(codes, return_index=True)[1][codes] for codes in sources]
    return linked(n, np.column_stack([np.tile(np.arange(n), len(firsts)), np.array(firsts, int).ravel()]))


def _combined(columns: list[Text]) -> tuple[Ints, tuple[str, ...]]:
    """A stratum for each combination of values, and its name. Having no value is one more value."""
    kinds, codes = np.unique(np.column_stack([text.codes for text in columns]), axis=0, return_inverse=True)
    levels = [(*text.levels, "(missing)") for text in columns]
    names = (
        JOINER.join(own[code] for own, code in zip(levels, kind, strict=True)) for kind in kinds.tolist()
    )
    return codes.ravel(), tuple(names)
