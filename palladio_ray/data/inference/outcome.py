"""The outcome: which column it is, what task it sets, and which class is the positive one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.names import DESIGN_NAMES, OUTCOME_NAME, class_key, is_id_name
from palladio_ray.data.inference.placeholders import without_placeholders
from palladio_ray.data.inference.positive import positive_class
from palladio_ray.data.tables.cells import spell
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Text, has_fraction
from palladio_ray.errors import InputError, examples, suggest
from palladio_ray.outcomes import Outcome, Regression, classified

MOST_INFERRED_CLASSES = 10
_CONTROLS = re.compile(
    r"(pooled[ _-]?)?(s?qc|quality[ _-]control)([ _-]?(pool(ed)?|samples?|\d+))?|pool(ed)?([ _-]samples?)?"
    r"|(\w+[ _-])?blanks?|calibrator|buffer|ntc"
)
_CODE_NAME = re.compile(
    r"(.*[ _.])?(class|cluster|(sub)?type|category|group|diagnosis)([ _.]?(id|code))?", re.IGNORECASE
)
BACKGROUND = re.compile(
    r"age|bmi|sex|gender|race|ethnicity|country|batch|plate|site|cent(er|re)", re.IGNORECASE
)


class Labelled(NamedTuple):
    """The outcome of the samples at the positions `kept`."""

    kept: Ints
    outcome: Outcome


def guess_target(samples: Samples, settings: DataSettings, *, among_features: bool) -> Column:
    """The one column that could be the outcome."""
    table = samples.table
    taken = {*settings.design_columns, *settings.covariates, *settings.ignore}
    free = [
        position
        for position, name in enumerate(table.names)
        if position != samples.id_column and name not in taken
    ]
    if among_features or table.outputs:
        found = _among_features(samples, free)
    else:
        found = (
            free if len(free) == 1 else [position for position in free if _varies(Column(samples, position))]
        )
    if len(found) == 1 or len(found := _beside_design(table.names, found)) == 1:
        return Column(samples, found[0])
    if found:
        raise InputError(
            f"Several columns of {table.source} could be the outcome: "
            f"{examples((samples.names[position] for position in found), 12)}. Name one in data.target"
            f"{', or give the outcomes in a file after --labels' * among_features}."
        )
    raise InputError(
        f"Nothing in {table.source} looks like an outcome or class ({examples(table.names)}). "
        "Name it in data.target, or give the samples' outcomes in a file after --labels."
    )


def _beside_design(names: Sequence[str], found: list[int]) -> list[int]:
    """Without the subjects and batches. But beside age and sex alone, a `cohort` may well be the outcome."""
    others = [own for own in found if not any(like.fullmatch(names[own]) for like in DESIGN_NAMES.values())]
    telling = [own for own in others if not BACKGROUND.fullmatch(names[own])]
    if len(telling) == 1 and OUTCOME_NAME.fullmatch(names[telling[0]]):
        return telling
    return others if telling else found


def _among_features(samples: Samples, free: list[int]) -> list[int]:
    table = samples.table
    if table.outputs:
        return [position for position in free if table.names[position] in table.outputs]
    declared = {position for position, attribute in table.declared.items() if attribute.kind == "nominal"}
    if table.preamble and free and free[-1] in declared:  # Weka's rule: the last attribute
        return free[-1:]
    if named := [position for position in free if OUTCOME_NAME.fullmatch(table.names[position])]:
        return named
    if table.preamble and not declared:
        return [position for position in free[-1:] if table.declared[position].kind in ("numeric", "integer")]
    nominal = [
        position for position in free if position in declared or 2 * samples.n_words[position] > len(samples)
    ]
    found = [position for position in nominal[:100] if _varies(Column(samples, position))]
    # Sex as the only text says that the outcome is among the numbers, or in another file.
    return [] if all(BACKGROUND.fullmatch(table.names[position]) for position in found) else found


def _varies(column: Column) -> bool:
    """Whether a column is neither constant nor one more id."""
    levels = len(column.text().levels)
    naming = is_id_name(column.samples.table.names[column.position]) and levels > 2
    return levels > 1 and not naming and not (column.n_words and levels == len(column.samples) > 2)


def read_outcome(column: Column, ids: Sequence[str], settings: DataSettings, notes: list[str]) -> Labelled:
    column = without_placeholders(column, settings, notes)
    text = column.text()
    if len(absent := np.flatnonzero(text.codes < 0)):
        listed = examples((ids[sample] for sample in absent.tolist()), 20)
        notes.append(f"Left out {len(absent):,} sample(s) without an outcome: {listed}.")
    if len(absent) == len(ids):
        raise InputError(
            f"{column.source}: the outcome {column.name!r} is empty. Name another in data.target."
        )
    if _is_regression(column, text, settings, notes):
        if settings.positive is not None or settings.classes or settings.drop_classes:
            raise InputError(
                "data.positive, data.classes and data.drop_classes do not apply to regression. Remove them."
            )
        kept = np.flatnonzero(text.codes >= 0)
        y = column.numbers('If the outcome is a class, set data.task = "multiclass".')[kept]
        if y.min() == y.max():
            raise InputError(
                f"The outcome {column.name!r} is {spell(float(y[0]))} for every sample: nothing to predict."
            )
        if not 1e-100 < (largest := np.abs(y).max()) < 1e100:  # sums of squares must stay in a float's range
            raise InputError(
                f"The outcome {column.name!r} reaches {largest:.3g}, which is too "
                f"{'large' if largest > 1 else 'small'} to compute with. Give it in other units, or its log."
            )
        return Labelled(kept, Regression(y))
    codes, classes = column.categories(notes)
    chosen = _chosen_classes(classes, np.bincount(codes[codes >= 0]), settings, notes)
    kept = np.flatnonzero(np.isin(codes, chosen))
    names = [classes[code] for code in chosen]
    if len(chosen) < 2:
        raise InputError(
            f"The outcome {column.name!r} is left with {len(names)} class ({examples(names)}), "
            "and at least two are needed. Check data.target, data.classes and data.drop_classes."
        )
    if len(chosen) > 2 and (settings.task == "binary" or settings.positive is not None):
        raise InputError(
            f"{'A binary task' if settings.positive is None else 'data.positive'} needs two classes, and "
            f"{column.name!r} has {len(names)}: {examples(names, 12)}. Choose two in data.classes."
        )
    if len(chosen) == 2 and _positive(names, settings, notes) == 0:
        chosen, names = chosen[::-1], names[::-1]
    recoded = np.zeros(len(classes), np.int64)
    recoded[chosen] = np.arange(len(chosen))
    return Labelled(kept, classified(recoded[codes[kept]], tuple(names)))


def _is_regression(column: Column, text: Text, settings: DataSettings, notes: list[str]) -> bool:
    if settings.task != "auto":
        return settings.task == "regression"
    if (
        settings.positive is not None
        or settings.classes
        or settings.drop_classes
        or column.declared == "nominal"
    ):
        return False
    values = column.values()
    numbers = np.array(sorted(set(values[~np.isnan(values)].tolist())))
    count = int((text.codes >= 0).sum())
    if column.n_words:
        if len(numbers) <= MOST_INFERRED_CLASSES and 2 * column.n_words >= count:
            if len(text.levels) > max(MOST_INFERRED_CLASSES, count / 2):
                raise InputError(
                    f"{column.source}: the outcome {column.name!r} is text with {len(text.levels):,} "
                    f"different values ({examples(text.levels)}), so neither numbers nor classes. "
                    "Correct it, or set data.target."
                )
            return False
        return True  # numbers with a stray word, which is then reported
    if len(numbers) <= 2 or np.isinf(numbers).any():
        return bool(np.isinf(numbers).any())
    if has_fraction(numbers) or column.samples.table.preamble:
        return True
    # Codes of classes are small numbers, or are named so. Several larger ones are a score or a dose.
    quantity = len(numbers) > count / 3 or (len(numbers) > 4 and numbers[-1] > MOST_INFERRED_CLASSES)
    counting = numbers[0] in (0, 1) and numbers[-1] - numbers[0] < len(numbers)
    if _CODE_NAME.fullmatch(column.name) and len(numbers) <= count / 2:
        quantity = False
    elif counting and column.name.lower() in ("label", "labels"):
        quantity = len(numbers) > count / 3
    elif len(numbers) > MOST_INFERRED_CLASSES:
        return True
    taken, other = ("a quantity", "multiclass") if quantity else ("classes", "regression")
    notes.append(
        f"The outcome {column.name!r} has {len(numbers)} whole numbers, taken as {taken}. "
        f'If that is wrong, set data.task = "{other}".'
    )
    return bool(quantity)


def _class_named(key: str, name: str, classes: Sequence[str]) -> int:
    keys = [class_key(known) for known in classes]
    if class_key(name) not in keys:
        raise InputError(f"data.{key}: there is no class {name!r}. {suggest(name, classes)}")
    return keys.index(class_key(name))


def _chosen_classes(
    classes: Sequence[str], counts: Ints, settings: DataSettings, notes: list[str]
) -> list[int]:
    everything = set(range(len(classes)))
    chosen = {_class_named("classes", name, classes) for name in settings.classes} or everything
    chosen = chosen - {_class_named("drop_classes", name, classes) for name in settings.drop_classes}
    if dropped := sorted(everything - chosen):
        listed = examples((classes[code] for code in dropped), 12)
        notes.append(f"Left out {counts[dropped].sum():,} sample(s) of the class(es) {listed}.")
    controls = sorted(code for code in chosen if _CONTROLS.fullmatch(class_key(classes[code])))
    if controls and not settings.classes and len(chosen) - len(controls) > 1:
        notes.append(
            f"Left out {counts[controls].sum():,} sample(s) that are the laboratory's controls: "
            f"{examples(classes[code] for code in controls)}. To keep them, list all classes in data.classes."
        )
        chosen -= set(controls)
    return sorted(chosen)


def _positive(names: Sequence[str], settings: DataSettings, notes: list[str]) -> int:
    if settings.positive is None:
        return positive_class(names, notes)
    return _class_named("positive", settings.positive, names)
