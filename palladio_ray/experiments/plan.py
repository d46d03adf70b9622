"""A session's work items. An item is (kind, number); a plan is each kind's numbers, as ranges."""

from collections.abc import Iterable

Plan = dict[str, list[range]]


def size(plan: Plan) -> int:
    return sum(len(numbers) for ranges in plan.values() for numbers in ranges)


def without(plan: Plan, done: Plan) -> Plan:
    """The items of `plan` that are not in `done`, whose ranges may overlap and come in any order."""
    return {kind: _subtract(ranges, joined(done.get(kind, []))) for kind, ranges in plan.items()}


def joined(ranges: Iterable[range]) -> list[range]:
    """The same numbers as few ranges, ascending."""
    runs: list[range] = []
    for numbers in sorted(filter(None, ranges), key=lambda numbers: numbers.start):
        if runs and numbers.start <= runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(runs[-1].stop, numbers.stop))
        else:
            runs.append(numbers)
    return runs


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
