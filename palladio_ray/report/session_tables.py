"""The tables of a session's page that can be searched, sorted and downloaded."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats
from palladio_ray.report.page import within
from palladio_ray.report.results import Heading, Results, numbers

_MOST_FEATURES, _FEATURE_BYTES = 30_000, 1_600_000
_MOST_ROWS, _BYTES = 2000, 120_000
_MOST_TERMS_PRINTED = 100


def session_tables(results: Results, panel: pa.Table | None) -> dict[str, dict[str, Any]]:
    """Those that have rows."""
    terms = _terms(results, results.tables["final_model"])
    tables = {
        "final_model": terms | {"whole": not results.negative and terms["total"] <= _MOST_TERMS_PRINTED}
    }
    tables["other_columns"] = _other_columns(results) | {"whole": True}
    if results.summary["selects"]:
        tables["frequencies"] = _features(results, results.tables["frequencies"], _FEATURE_BYTES)
    if panel is not None:
        tables["panel"] = _terms(results, panel) | {"whole": True, "source": "panel_models"}
    if results.confirmed:
        confirmed = results.tables["frequencies"].filter(results.tables["frequencies"]["confirmed"])
        shown = _features(results, confirmed, _BYTES, hidden=("confirmed", "permutation_frequency"))
        tables["confirmed"] = shown | {"whole": True, "source": "frequencies"}
    if not results.negative:  # without a signal, these are lists of accidents
        tables |= {"samples": _samples(results), "correlations": _correlations(results)}
    return {name: {"source": name} | table for name, table in tables.items() if table["rows"]}


def page_table(
    columns: list[Heading], values: dict[str, list[Any]], total: int, most_bytes: int
) -> dict[str, Any]:
    """Without the columns that are null throughout."""
    columns = [column for column in columns if any(value is not None for value in values[column.name])]
    cells = ([_finite(value) for value in values[column.name]] for column in columns)
    rows = within(list(zip(*cells, strict=True)), most_bytes)
    return {"columns": [column._asdict() for column in columns], "rows": rows, "total": total}


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _values(table: pa.Table, columns: list[Heading]) -> dict[str, list[Any]]:
    return {name: table[name].to_pylist() if name in table.column_names else [] for name, _, _ in columns}


def _sorted(table: pa.Table, columns: list[Heading], key: Floats) -> dict[str, Any]:
    first = table.take(np.argsort(key, kind="stable")[:_MOST_ROWS])
    return page_table(columns, _values(first, columns), len(table), _BYTES)


def _features(
    results: Results, table: pa.Table, most_bytes: int, hidden: tuple[str, ...] = ()
) -> dict[str, Any]:
    columns = [
        Heading("feature", "Feature"),
        Heading("label", "Name"),
        Heading("block", "Block"),
        Heading("regular_frequency", "Selected", "bar"),
        Heading("permutation_frequency", "With labels shuffled", "percent"),
        Heading("in_signature", "Signature", "flag"),
        Heading("q_value", "q\N{NON-BREAKING HYPHEN}value", "number"),
        Heading("confirmed", "Confirmed", "flag"),
        Heading("mean_weight", "Mean weight", "number"),
        Heading("hazard_ratio", "Hazard ratio", "number"),
        Heading("toward", "High values point to"),
        Heading("away_from", "Low values point to"),
    ]
    values = _values(table.slice(0, _MOST_FEATURES), columns)
    if not results.n_experiments("permutation"):
        values["permutation_frequency"] = []
    values["toward"] = results.directions(values)
    if results.negative:
        values["confirmed"] = []
    columns = [column._replace(kind="csv") if column.name in hidden else column for column in columns]
    return page_table(columns, values, len(table), most_bytes)


def _correlations(results: Results) -> dict[str, Any]:
    table = results.tables["correlations"]
    for name, of in (("label", "feature"), ("partner_label", "partner")):
        table = table.append_column(name, _labels(results, table[of]))
    columns = [
        Heading("feature", "Feature"),
        Heading("label", "Name"),
        Heading("partner", "Partner"),
        Heading("partner_label", "Its name"),
        Heading("correlation", "Correlation", "number"),
        Heading("either_frequency", "Either selected", "bar"),
        Heading("splits_vote", "Splits a vote", "flag"),
    ]
    key = -2 * numbers(table["splits_vote"]) - numbers(table["either_frequency"])
    return _sorted(table, columns, key)


def _samples(results: Results) -> dict[str, Any]:
    table, (*actual, error) = results.tables["samples"], results.sample_headings
    columns = [Heading("sample", "Sample"), *actual, Heading("times_tested", "Times tested", "count"), error]
    return _sorted(table, columns, -numbers(table["error"]))


def _other_columns(results: Results) -> dict[str, Any]:
    columns = [
        Heading("name", "Column"),
        Heading("strength", "Strength", "number"),
        Heading("p_value", "p\N{NON-BREAKING HYPHEN}value", "number"),
        Heading("linked", "Linked", "flag"),
        Heading("n_samples", "Samples", "count"),
    ]
    table = pa.Table.from_pylist(results.summary["other_columns"])
    return page_table(columns, _values(table, columns), len(table), _BYTES)


def _labels(results: Results, features: pa.ChunkedArray) -> pa.ChunkedArray:
    table = results.tables["frequencies"]
    return table["label"].take(pc.index_in(features, table["feature"]))


def _terms(results: Results, table: pa.Table) -> dict[str, Any]:
    # A class that a feature says nothing about, or a Cox model's intercept, is no term.
    if table["feature"].null_count < len(table):
        table = table.filter(pa.array(numbers(table["slope"]) != 0))
    table = table.append_column("label", _labels(results, table["feature"]))
    columns = [
        Heading("feature", "Term", "term"),
        Heading("label", "Name"),
        Heading("level", "Level"),
        Heading("state", "Class"),
        Heading("weight", "Weight", "number"),
        Heading("slope", "Slope", "value"),
        Heading("centre", "Centre", "value"),
        Heading("fill", "Value if missing", "csv"),
    ]
    # The intercept and covariates have no weight, and come first.
    key = -np.nan_to_num(np.abs(numbers(table["weight"])), nan=np.inf)
    return _sorted(table, columns, key)
