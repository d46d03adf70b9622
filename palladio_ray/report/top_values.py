"""The top features' values against the outcome, as the page's script and the exported figure plot them."""

from typing import Any

import numpy as np

from palladio_ray.report.results import Results, encode, numbers
from palladio_ray.wording import shorten, shorten_all

_MOST_SAMPLES, _MOST_CLASSES = 400, 8


def plotted_values(results: Results) -> dict[str, Any] | None:
    """For each top feature, rows of sample, outcome and value. A class is its position."""
    table = results.tables["top_values"]
    if not results.top_features:
        return None
    (feature, features), (sample, samples) = encode(table["feature"]), encode(table["sample"])
    value, (outcome, classes) = numbers(table["value"]), results.plotted_against(table)
    plotted = np.random.default_rng(0).permutation(len(samples)) < _MOST_SAMPLES
    usable = plotted[sample] & np.isfinite(value) & ~np.isin(outcome, range(_MOST_CLASSES, len(classes)))
    panels = []
    labels = shorten_all(results.labelled(results.top_features))
    for name, label in zip(results.top_features, labels, strict=True):
        if len(rows := np.flatnonzero(usable & (feature == features.index(name)))):
            points = zip(sample[rows].tolist(), outcome[rows].tolist(), value[rows].tolist(), strict=True)
            panels.append({"name": label, "points": list(points)})
    positions = np.flatnonzero(plotted).tolist()
    return {
        "panels": panels,
        "samples": dict(
            zip(positions, shorten_all(samples[position] for position in positions), strict=True)
        ),
        "classes": shorten_all(classes[:_MOST_CLASSES]),
        "target": shorten(results.summary["target"]),
    }
