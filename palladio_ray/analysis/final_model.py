"""The model fitted on all samples: as a table to read, and as a function to predict with."""

import json

import numpy as np

from palladio_ray.analysis.block import Block
from palladio_ray.dataset import Dataset
from palladio_ray.models.linear import Linear
from palladio_ray.store.results import flat


def stored_linear(block: Block) -> Linear | None:
    """None for a custom model, which is never stored."""
    if (text := block.rows["linear"][0].as_py()) is None:
        return None
    stored = json.loads(text)
    columns = np.array(stored["columns"], dtype=np.int64)
    fill, centre, slopes, intercept = (
        np.array(stored[name]) for name in ("fill", "centre", "slopes", "intercept")
    )
    slopes = slopes.reshape(len(columns), len(intercept))
    return Linear(stored["task"], stored["link"], columns, fill, centre, slopes, intercept, stored["bounds"])


def final_model_terms(block: Block) -> list[dict[str, object]]:
    study, linear = block.study, stored_linear(block)
    selected = flat(block.rows, "columns").tolist()
    weights = dict(zip(selected, flat(block.rows, "weights").reshape(-1, study.n_outputs), strict=True))
    terms: list[dict[str, object]] = []
    for output in range(study.n_outputs):
        state = study.classes[output] if study.task == "multiclass" else None
        if linear:
            terms.append({"state": state, "slope": linear.intercept[output]})
        for place, column in enumerate(linear.columns if linear else selected):
            term = {"state": state, **_variable(study, column)}
            if column in weights:
                term["weight"] = weights[column][output]
            if linear:
                term.update(
                    slope=linear.slopes[place, output], centre=linear.centre[place], fill=linear.fill[place]
                )
            terms.append(term)
    return terms


def _variable(study: Dataset, column: int) -> dict[str, object]:
    variables, p = study.features, study.features.n_columns
    if column >= p:
        variables, column = study.covariates, column - p
    owner = variables.owner[column]
    name, first = variables.names[owner], int(variables.first_columns(owner))
    return {
        "feature": name,
        "level": variables.levels[name][column - first] if name in variables.levels else None,
    }
