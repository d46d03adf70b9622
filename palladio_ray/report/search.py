"""What the inner searches tried and chose, whatever the model's parameters are called."""

import json
import math
from collections import Counter, defaultdict
from statistics import median
from typing import Any

from palladio_ray.report.results import Results, numbers
from palladio_ray.wording import listing, shorten

_MOST_EXPERIMENTS = 100
_MOST_POINTS = 6000


def curves(results: Results) -> dict[str, Any] | None:
    """Score by the parameter with the most values: a line for each experiment and setting of the rest."""
    table = results.tables["curves"]
    experiment = numbers(table["experiment"].slice(0, _MOST_POINTS + 1))
    # Whole experiments only, unless even the first is too large.
    starts = [0, *((experiment[1:] != experiment[:-1]).nonzero()[0] + 1).tolist()]
    ends = (starts[1:] + ([len(table)] if len(table) <= _MOST_POINTS else []) or [_MOST_POINTS])[
        :_MOST_EXPERIMENTS
    ]
    rows = table.slice(0, ends[-1]).to_pylist()
    grid = [json.loads(row["params"]) for row in rows]
    if ends[0] < 2:
        return None
    axis = _axis(grid[: ends[0]])
    lines, chosen = defaultdict(list), []
    for row, params in zip(rows, grid, strict=True):
        if row["score"] is not None and math.isfinite(row["score"]):
            x = params.pop(axis) if _is_number(params.get(axis)) else None if axis else row["candidate"]
            if x is not None:
                point = [float(f"{value:.6g}") for value in (x, row["score"])]
                lines[row["experiment"], str(params) if axis else ""].append(point)
                chosen += [point] * row["chosen"]
    if not lines:
        return None
    return {
        "axis": shorten(axis or "candidate"),
        "scoring": (results.summary["cv_scoring"] or "score").replace("_", " "),
        "lines": [sorted(line) for line in lines.values()],
        "chosen": chosen,
        "experiments": len(ends),
    }


def _is_number(value: object) -> bool:
    return type(value) in (int, float) and math.isfinite(value)  # type: ignore[arg-type]


def _axis(grid: list[dict[str, Any]]) -> str:
    numeric = [name for name in grid[0] if all(_is_number(params.get(name)) for params in grid)]
    sizes = {name: len({params[name] for params in grid}) for name in numeric}
    return max((name for name in sizes if sizes[name] > 1), key=sizes.__getitem__, default="")


def choices(results: Results) -> dict[str, str]:
    """For each parameter, what the regular experiments chose."""
    by_name = defaultdict(list)
    for text in results.chosen_params:
        for name, value in json.loads(text).items():
            by_name[name].append(value)
    return {name: _described(values) for name, values in by_name.items()}


def _described(values: list[Any]) -> str:
    times = Counter(f"{value:.3g}" if type(value) is float else shorten(str(value)) for value in values)
    if len(times) == 1:
        return f"always {next(iter(times))}"
    if len(times) > 6 and all(map(_is_number, values)):
        return f"median {median(values):.3g}, from {min(values):.3g} to {max(values):.3g}"
    return listing([f"{value} ({n:,}\N{MULTIPLICATION SIGN})" for value, n in times.most_common()], 6)


def edge(results: Results, plotted: dict[str, Any] | None) -> dict[str, Any]:
    """How many regular experiments chose at the edge of the grid, and at which end of the plotted axis."""
    end, at_edge = None, results.of_batch("at_edge") == 1
    if plotted:
        # The edge may be that of another parameter, so an end is named only if it accounts for most.
        half = at_edge[: plotted["experiments"]].sum() / 2
        for name, place in (("smallest", 0), ("largest", -1)):
            ends = {tuple(line[place]) for line in plotted["lines"]}
            if sum(tuple(point) in ends for point in plotted["chosen"]) > half:
                end = name
    return {"count": int(at_edge.sum()), "end": end}
