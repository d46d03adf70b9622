"""A session's work items. An item is (kind, number); a plan is each kind's numbers, as ranges."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from palladio_ray.config import Settings

Plan = dict[str, list[range]]

BATCHES = ("regular", "permutation", "relabelled")
FITS_PER_DECOY = 4


def make_plan(settings: "Settings", *, selects: bool) -> Plan:
    """Raising a count in the settings only adds items, so a session can be extended."""
    experiments, significance = settings.experiments, settings.significance
    splits, used = significance.splits, null_splits(settings)
    return {
        "regular": [range(experiments.regular)],
        "permutation": [range(experiments.permutation)],
        "relabelled": _joined(range(r * splits, r * splits + used) for r in range(significance.relabellings)),
        "covariates": [range(experiments.regular if settings.data.covariates else 0)],
        "decoy": [range(significance.decoys * FITS_PER_DECOY if selects else 0)],
        "final": [range(1)],
    }


def null_splits(settings: "Settings") -> int:
    """Splits for each relabelling. More than the regular batch has would make the test too eager."""
    return min(settings.experiments.regular, settings.significance.splits)


def size(plan: Plan) -> int:
    return sum(len(numbers) for ranges in plan.values() for numbers in ranges)


def without(plan: Plan, done: Plan) -> Plan:
    """The items of `plan` that are not in `done`, whose ranges may overlap and come in any order."""
    return {kind: _subtract(ranges, _joined(done.get(kind, []))) for kind, ranges in plan.items()}


def _joined(ranges: Iterable[range]) -> list[range]:
    joined: list[range] = []
    for numbers in sorted(filter(None, ranges), key=lambda numbers: numbers.start):
        if joined and numbers.start <= joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, numbers.stop))
        else:
            joined.append(numbers)
    return joined


def _subtract(ranges: list[range], holes: list[range]) -> list[range]:
    left, holes = [], holes[::-1]
    for numbers in ranges:
        start = numbers.start
        while holes and holes[-1].start < numbers.stop:
            left.append(range(start, holes[-1].start))
            start = max(start, holes[-1].stop)
            if start > numbers.stop:
                break  # this hole reaches into the next range
            holes.pop()
        left.append(range(start, numbers.stop))
    return list(filter(None, left))
