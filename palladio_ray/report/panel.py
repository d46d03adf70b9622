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
    equation: list[str]  # empty if there are several outputs
    needs_whole_sample: bool


def shown_panel(results: Results) -> ShownPanel | None:
    if (panel := results.summary["panel"]) is None:
        return None
    every, frequencies = results.tables["panel_models"], results.tables["frequencies"]
    terms = every.filter(pc.equal(every["size"], panel["size"]))
    intercepts = terms.filter(terms["feature"].is_null()).to_pylist()
    rows = terms.filter(terms["feature"].is_valid()).to_pylist()
    rows.sort(key=lambda row: -abs(row["weight"] or 0))
    labels = shorten_all(results.labelled([row["feature"] for row in rows]), 40)
    features = frequencies.filter(pc.is_in(frequencies["feature"], pa.array(panel["features"], pa.string())))
    blocks = [block or "" for block in features["block"].to_pylist()]
    return ShownPanel(
        terms,
        equation(intercepts + rows, labels) if len(intercepts) == 1 else [],
        needs_whole_sample(results.settings, blocks),
    )
