"""The columns that sweep.targets picks: first by their names, and again once the files are joined."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from palladio_ray.config.data import DataSettings
from palladio_ray.data.inference.endpoints import endpoints
from palladio_ray.data.inference.names import DESIGN_NAMES, is_id_name, matches
from palladio_ray.data.inference.orientation import upright
from palladio_ray.data.joined import Inputs, Joined
from palladio_ray.data.pooling.cells import Pools, cells_of
from palladio_ray.data.pooling.donors import donor_columns
from palladio_ray.data.tables.samples import Column, Samples
from palladio_ray.data.tables.table import Table, has_fraction
from palladio_ray.errors import InputError, examples, suggest


def picked_names(tables: Inputs, patterns: Sequence[str], by: str | None, data: DataSettings) -> list[str]:
    """A pattern looks among the measurements only without labels: a slip must not sweep a thousand genes."""
    sheets, files = _sheets(tables), _files(tables)
    beside, across = ([name for table in own for name in table.names] for own in (sheets, files))
    roles = {by, *data.covariates, *data.design_columns, *data.pool_columns, *data.ignore}
    found: list[str] = []
    for pattern in patterns:
        own = _fitting(pattern, beside) or _fitting(pattern, across)
        own = own or _fitting(
            pattern, [name for t in files if not t.stream for name in t.row_names or t.strings(0)]
        )
        if pattern not in own:
            if own and tables.labels and own[0] not in beside:
                raise InputError(
                    f"sweep.targets: {pattern!r} fits no column of {tables.labels.source}, only features "
                    f"({examples(own, 3)}). To predict a feature, give its whole name. "
                    f"{suggest(pattern, beside)}"
                )
            own = [name for name in own if name not in roles and not _describes_design(name)]
        if not own:
            remedy = suggest(pattern, beside or across[:10_000])
            raise InputError(f"sweep.targets: no outcome is named {pattern!r}. {remedy}")
        found += own
    return list(dict.fromkeys(found))


def _files(tables: Inputs) -> list[Table]:
    return [own.data for own in tables.blocks.values()] or [tables.data]


def _sheets(tables: Inputs) -> list[Table]:
    labels = tables.labels and upright(tables.labels, tables.data, [])
    return list(filter(None, [labels, tables.metadata, *(table.annotations for table in _files(tables))]))


def _fitting(pattern: str, names: Sequence[str]) -> list[str]:
    return [names[place] for place in np.flatnonzero(matches(pattern, names)).tolist()]


def _describes_design(name: str) -> bool:
    return is_id_name(name) or any(like.fullmatch(name) for like in DESIGN_NAMES.values())


def leading(tables: Inputs, found: Sequence[str], data: DataSettings) -> str:
    """The outcome by which the files are joined and the cells pooled, for all.

    An outcome is never taken for ids, so it must not be the column of ids that a pattern caught: the files
    would be paired by position. Nor may it differ between a donor's cells, if another is the donor's.
    """
    of_donors = _of_donors(tables, found, data)
    plain = (name for name in found if _cannot_be_ids(name, [*_sheets(tables), *_files(tables)]))
    return next(of_donors, None) or next(plain, found[-1])


def _cannot_be_ids(name: str, tables: Sequence[Table]) -> bool:
    for table in tables:
        if name in table.names:
            place = table.position(name)
            return has_fraction(table.values[:, place]) or 3 * len(table.text(place).levels) < table.n_rows
    return False


def _of_donors(tables: Inputs, found: Sequence[str], data: DataSettings) -> Iterator[str]:
    for block, own in (tables.blocks or {"": tables}).items():
        if own.data.stream and data.pool != "none":
            cells = cells_of(own, data.of_block(block), data.pool_columns, [])
            for column in filter(None, map(cells.find, found)):
                alone = data.model_copy(update={"target": column.name})
                keys = list(
                    filter(None, map(cells.find, data.pool_columns or donor_columns(cells, own, alone)))
                )
                if keys and column not in keys and not Pools.by(keys[:1], []).mixed(column):
                    yield column.name


def outcomes_among(
    found: Sequence[str], joined: Joined, patterns: Sequence[str], data: DataSettings
) -> tuple[str, ...]:
    """Without the ids, the events of survival outcomes and what pooling left out, unless they are named."""
    pairs = endpoints(joined.tables) if data.task in ("auto", "survival") else []
    idle = {pair.event.name for pair in pairs if pair.time.name in found}
    ids = [Column(own, own.id_column) for own in joined.tables if own.id_column is not None]
    # Distinct whole numbers that joined nothing are as likely an outcome.
    joining = joined.data.transposed or joined.data.id_column is not None or joined.data.table.row_names
    idle |= {own.name for own in ids if joining or own.n_words}
    present = {name for own in joined.tables for name in own.table.names}
    if gone := [name for name in found if name in patterns and name not in present]:
        raise InputError(
            f"sweep.targets: {examples(gone)} cannot be predicted for the samples of the other outcomes, "
            "as when it differs between a donor's cells. Remove it, and give it a run of its own."
        )
    targets = tuple(name for name in found if name in patterns or (name in present and name not in idle))
    if not targets:
        raise InputError(f"sweep.targets picks only the samples' ids ({examples(found)}). Name the outcomes.")
    return targets


def set_aside(found: Collection[str], joined: Joined, notes: list[str]) -> set[str]:
    """The names that are no features. In a CRISPR screen, a gene only shares its name with an outcome."""
    wanted, namesakes, copies = set(found), set[str](), set[str]()
    labels = _columns(joined.labels, wanted) if joined.labels else {}
    for block in joined.blocks.values() or [joined.data]:
        inside = _columns(block, wanted)
        alike = {name for name, own in inside.items() if name in labels and not _repeats(own, labels[name])}
        namesakes |= alike
        copies |= (outcomes := inside.keys() - alike)
        ids = () if block.id_column is None else block.table.names[block.id_column : block.id_column + 1]
        if not outcomes.difference(ids):
            continue
        source = block.table.source
        listed = examples((name for name in inside if name in outcomes and name not in ids), 3)
        rest = [name for name in block.table.names if name not in outcomes and name not in ids]
        if all(map(is_id_name, rest)):
            raise InputError(
                f"sweep.targets picks all of {source} ({listed}), which leaves it no feature. Narrow the "
                "pattern, or give the outcomes in a file of their own, after --labels."
            )
        notes.append(
            f"Outcomes in {source} ({listed}) are features of no session. If it has others, which "
            "sweep.targets does not pick, list them in data.ignore: one outcome often predicts another."
        )
    return wanted - (namesakes - copies)


def _columns(samples: Samples, names: Collection[str]) -> dict[str, Column]:
    return {name: Column(samples, place) for place, name in enumerate(samples.table.names) if name in names}


def _repeats(feature: Column, outcome: Column) -> bool:
    """Whether it may be the outcome again, even if logged, rounded or cut into two classes."""
    x, y = feature.values(), outcome.values()
    if outcome.n_words > np.isfinite(y).sum():
        codes = outcome.categories([]).codes
        y = np.where(codes < 0, np.nan, codes)
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    return any(bool((np.diff(own[np.lexsort((own, x))]) >= 0).all()) for own in (y, -y))
