"""The model fitted on all samples, which `predict` applies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats
from palladio_ray.config import Settings
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, StoredResults
from palladio_ray.metrics.tables import REAL, TEXT, column, table
from palladio_ray.models.adjusted import unadjusted
from palladio_ray.models.base import Fit
from palladio_ray.models.linear import Linear, LinearFit
from palladio_ray.outcomes import Outcome


class Final(Kind):
    def run(self, bench: Bench, number: int) -> Result:
        return kept(number, final_fit(bench))

    def tables(self, outcome: type[Outcome]) -> dict[str, pa.Schema]:
        return {"final_model": table("term of the model fitted on all samples", *term_fields(outcome))}

    def rows(
        self, results: Iterable[StoredResults], settings: Settings
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        return (("final_model", terms(stored)) for stored in results)


def final_fit(bench: Bench) -> Fit:
    return bench.fit(("final", 0), np.arange(len(bench.dataset.y)), bench.dataset.outcome)


def kept(number: int, fitted: Fit) -> Result:
    """A fit on all samples, with what `predict` needs of it."""
    (fit, adjustment), nobody = unadjusted(fitted), np.arange(0)
    linear = fit.linear if isinstance(fit, LinearFit) else None
    if linear and adjustment:
        linear = replace(linear, low=adjustment.low[linear.columns])
    return Result(number, nobody, nobody, None, fit.selection, fit.search, fit.warning, linear)


def term_fields(outcome: type[Outcome]) -> list[pa.Field]:
    return [
        column("feature", TEXT, "The name of a feature or covariate; null for the intercept"),
        column("level", TEXT, "The level of a nominal variable that this term indicates"),
        *outcome.output_fields,
        column("slope", REAL, "What a unit above `centre` adds to the output; null for a custom model"),
        column("centre", REAL, "The training mean, after `preprocess.transform`"),
        column("fill", REAL, "What replaces a missing value: the training median, or a low value"),
        column("weight", REAL, "The slope per standard deviation; null for covariates and intercept"),
    ]


def terms(stored: StoredResults) -> dict[str, Any]:
    """Output by output: the intercept, which is column -1 here, and then the columns in use."""
    outcome, linear, selected = stored.study.outcome, stored.linear, stored.flat("columns")
    columns = np.append(-1, linear.columns) if linear else selected
    output, place = np.indices((outcome.n_outputs, len(columns))).reshape(2, -1)
    weights = np.full((len(columns), outcome.n_outputs), np.nan)
    weights[columns.searchsorted(selected)] = stored.weights
    names = [stored.study.variables.term(own) if own >= 0 else (None, None) for own in columns[place]]
    return {
        "feature": [name for name, _ in names],
        "level": [level for _, level in names],
        **outcome.output_columns(output),
        "slope": linear and np.vstack([linear.intercept, linear.slopes])[place, output],
        "centre": linear and np.append(np.nan, linear.centre)[place],
        "fill": linear and np.append(np.nan, _fills(linear))[place],
        "weight": weights[place, output],
    }


def _fills(linear: Linear) -> Floats:
    return linear.fill if linear.low is None else np.where(np.isnan(linear.low), linear.fill, linear.low)


KIND = Final()
