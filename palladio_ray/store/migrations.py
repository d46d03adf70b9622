"""What earlier releases stored, as today's code reads it. No numpy and no pydantic: `status` comes here.

A new setting, a changed default or a new stored key is one line in a table below, and the tests of
tests/store/test_migrations.py fail until it is there.
"""

from typing import Any

from palladio_ray.filesystem import Folder

FORMAT_VERSION = 2
# Raised by hand when the same data and explicit settings give other parts. Sessions that were begun
# before then need --mix-code to go on, so a change that a setting can switch off is better.
RESULTS_VERSION = 1

# By SECTION.KEY: the value, as it is spelled today, that does what format 1 did when nothing was set.
# Where that depends on the model, it is a function of the stored settings.
FORMAT_1_DEFAULTS: dict[str, Any] = {
    "data.groups": None,  # null, because "none" could be the name of a column
    "data.strata": None,
    "data.curves": "none",
    "data.outcome_copies": "linear",
    "significance.visits": "in_order",
    "model.patience": lambda settings: 0 if settings["model"]["name"] in ("elastic_net", "l1l2") else 4,
    "model.inner_tolerance": lambda settings: 0.0 if settings["model"]["name"] == "elastic_net" else 3e-5,
    "data.blocks": {},
    "data.feature_label": None,
    "experiments.ties": "positive",
    "model.max_features": None,
    "experiments.panels": [],
    "experiments.learning": [],
    "experiments.sites": False,
    "analysis.interval": False,
    "analysis.risks": False,
    "preprocess.transform": "none",
    "preprocess.offset": None,
    "preprocess.depth": None,
    "preprocess.log_base": None,
    "preprocess.as_given": [],
    "preprocess.impute": "median",
    "preprocess.batches": "keep",
    "preprocess.prevalence": 0.0,
    "data.encoding": None,
    "data.long": "none",
    "data.time": None,
    "data.event": None,
    "data.overlap": False,
    "data.pool": "none",
    "data.min_cells": 1,
    "data.samples": ["*"],
    "sweep.targets": [],
    "sweep.by": None,
    "sweep.models": [],
}
# Keys that format 1 lacks, each with the value that is true of such a session, or a function of the rest.
ADDED_TO_SUMMARY: dict[str, Any] = {
    **dict.fromkeys(("n_events", "n_strata", "design", "confounded_with")),
    **dict.fromkeys(("score_interval", "auc", "auc_interval", "gain", "gain_interval", "panel", "learning")),
    **dict.fromkeys(("risk_offsets", "panel_risk_offsets")),
    "panel_sizes": [],
    "constant": False,
    "pooled_score": None,
    "sites": [],
    "site_noun": "stratum",
    "too_few_relabellings": lambda summary: "Raise significance.relabellings" in summary["verdict"],
    "powerless": lambda summary: summary["verdict"].startswith("No signal can be shown"),
    "blocks": [],
    "other_columns": [],
}
ADDED_TO_DESCRIPTION: dict[str, Any] = {
    "spelling": [],
    "knots": {},
    "strata_names": lambda study: [str(code + 1) for code in sorted(set(study["strata"] or ()))],
    "blocks": {},
    "lacking": {},
    "shallow": {},
    "view": None,
    "labels": {},
    "other_columns": [],
}
_FORMAT_1_TABLES = (
    *("experiments", "predictions", "selections", "frequencies", "statistics", "roc"),
    *("confusion", "curves", "samples", "top_values", "correlations", "final_model"),
)


def format_1_defaults(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By section, for a session that has these settings."""
    sections: dict[str, dict[str, Any]] = {}
    for name, value in FORMAT_1_DEFAULTS.items():
        section, key = name.split(".")
        sections.setdefault(section, {})[key] = value(settings) if callable(value) else value
    return sections


def migrated_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """session.json, with every setting explicit. In format 1, null stood for the default."""
    settings, first = stored["settings"], stored["format_version"] == 1
    for name, defaults in format_1_defaults(settings).items():
        section = settings.setdefault(name, {})
        for key, value in defaults.items():
            if key not in section or (first and section[key] is None):
                section[key] = value
    stored = {"in_sweep": False, "matches": 0} | stored
    if not first:
        return stored
    code = {name: stored["code"][name] for name in ("custom", "imported") if name in stored["code"]}
    if path := settings["model"]["estimator"]:
        code["custom"] = path
    mixed = any(warning.startswith("This session mixes results") for warning in stored["warnings"])
    return stored | {"code": code, "mixed": mixed, "results_version": 1, "first_format": 1}


def migrated_summary(stored: dict[str, Any]) -> dict[str, Any]:
    return _completed(stored, ADDED_TO_SUMMARY)


def migrated_description(stored: dict[str, Any]) -> dict[str, Any]:
    return _completed(stored, ADDED_TO_DESCRIPTION)


def _completed(stored: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
    lacking = {key: value for key, value in added.items() if key not in stored}
    return stored | {key: value(stored) if callable(value) else value for key, value in lacking.items()}


def predates_table(analysis: Folder, name: str) -> bool:
    """Whether analysis/ lacks a table only because an earlier release wrote it."""
    return name not in _FORMAT_1_TABLES and not analysis.exists(f"{name}.parquet")
