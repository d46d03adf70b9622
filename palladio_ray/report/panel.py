"""The recommended panel, as the page shows it."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.report.questions import equation, needs_whole_sample
from palladio_ray.report.results import Results
from palladio_ray.wording import shorten_all


@dataclass(frozen=True)
class ShownPanel:
    terms: pa.Table
    equations: dict[str | None, list[str]]  # the summands, by class if each has an output
    needs_whole_sample: bool


def shown_panel(results: Results) -> ShownPanel | None:
    if (panel := results.summary["panel"]) is None:
        return None
    every, frequencies = results.tables["panel_models"], results.tables["frequencies"]
    terms = every.filter(pc.equal(every["size"], panel["size"]))
    intercepts = terms.filter(terms["feature"].is_null()).to_pylist()
    rows = [row for row in terms.to_pylist() if row["feature"] is not None and row["slope"]]
    rows.sort(key=lambda row: -abs(row["weight"] or 0))
    names = list(dict.fromkeys(row["feature"] for row in rows))
    labels = dict(zip(names, shorten_all(results.labelled(names), 40), strict=True))
    equations = {
        first.get("state"): equation(
            [first, *(row for row in rows if row.get("state") == first.get("state"))], labels
        )
        for first in intercepts
    }
    features = frequencies.filter(pc.is_in(frequencies["feature"], pa.array(panel["features"], pa.string())))
    blocks = [block or "" for block in features["block"].to_pylist()]
    return ShownPanel(terms, equations, needs_whole_sample(results.settings, blocks))
