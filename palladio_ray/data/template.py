"""The config that `init` writes: the settings given, what was inferred, and the usual next choices."""

import os
from typing import Any

from palladio_ray.config import Settings
from palladio_ray.config.load import PATH_KEYS, as_toml, each_url
from palladio_ray.data.study import Study
from palladio_ray.filesystem import is_local, public, resolve

# Shown with their values, by section. Those of [data] that are not set are shown as examples.
_SHOWN = {
    "data": {
        "path": "relative to this file, or a URL",
        "target": "the outcome",
        "time": "of the event, or of the last follow-up",
        "event": "the status at that time",
        "task": "binary | multiclass | regression | survival",
        "positive": "the class, or the event, that scores and weights point toward",
        "samples_on": "rows | columns",
    },
    "experiments": {
        "regular": "splits into training and test samples",
        "permutation": "the same, with the training labels shuffled",
        "test_size": "",
    },
    "significance": {"relabellings": "for the p-value; 0 gives no verdict"},
    "model": {"name": "elastic_net | l1l2 | svm_rfe | sklearn"},
    "analysis": {"threshold": "the selection frequency that puts a feature in the signature"},
}
_EXAMPLES = {
    "groups": ("patient", "the subjects, if `check` does not find them"),
    "strata": ("site", "the batches or sites, likewise"),
    "covariates": (["age"], "always in the model"),
    "ignore": (["notes", "QC_*"], "columns that are not features"),
}


def config_text(settings: Settings, study: Study, folder: str) -> str:
    """The settings as TOML, for a file in `folder`."""
    dataset = study.dataset
    given, everything = settings.model_dump(exclude_unset=True), settings.model_dump()
    given["data"] |= {"task": dataset.outcome.task, "samples_on": study.samples_on}
    if dataset.features.blocks:  # each has its own orientation
        given["data"]["samples_on"] = settings.data.samples_on
    if study.target_is_named:
        given["data"].pop("target", None)
        given["data"] |= dataset.outcome.data_keys(dataset.target)
    if dataset.outcome.positive is not None:
        given["data"]["positive"] = dataset.outcome.positive
    for section, key in PATH_KEYS:
        if key in given.get(section, ()):
            given[section][key] = each_url(given[section][key], lambda url: _seen_from(folder, url))
    lines = ["# Settings for palladio-ray. `palladio-ray check FILE` shows what they mean for the data.", ""]
    lines.append(_line("seed", settings.seed))
    for section, values in everything.items():
        shown = _SHOWN.get(section, {})
        if isinstance(values, dict) and (shown or section in given):
            own = given.get(section, {})
            keys = [key for key in values if key in own or (key in shown and values[key] is not None)]
            lines += [
                "",
                f"[{section}]",
                *(_line(key, own.get(key, values[key]), shown.get(key, "")) for key in keys),
            ]
            if section == "data":
                lines += [_line(f"# {key}", *example) for key, example in _EXAMPLES.items() if key not in own]
    return "\n".join(lines) + "\n"


def _seen_from(folder: str, url: str) -> str:
    if not is_local(url):
        return public(url)
    path = resolve(url)[1]
    if not is_local(folder):
        return f"file://{path}"
    # ".." is followed from where a linked folder really is. Far apart, the whole path is clearer.
    relative = os.path.relpath(path, os.path.realpath(resolve(folder)[1]))
    return path if relative.startswith(("../../", "~")) else relative


def _line(key: str, value: Any, comment: str = "") -> str:
    setting = f"{key} = {as_toml(value)}"
    return f"{setting:<30}  # {comment}" if comment else setting
