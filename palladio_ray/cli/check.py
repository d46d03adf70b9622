"""check and init."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say, say_json, say_table
from palladio_ray.cli.startup import start_quickly

if TYPE_CHECKING:
    from palladio_ray.config import Settings
    from palladio_ray.session import Checked
    from palladio_ray.session.sweep.estimate import CheckedSweep

_MOST_OTHERS = _MOST_SESSIONS = 20


def check(
    config: o.Config = None,
    data: o.Data = None,
    labels: o.Labels = None,
    assignments: o.Assignments = None,
    as_json: o.Json = False,
) -> None:
    """Show how the inputs are read, and what a run would take.

    \b
    Example:
      palladio-ray check --data expression.csv --labels labels.csv
    """
    from palladio_ray.config import load_settings

    settings = load_settings(config, data=data, labels=labels, assignments=assignments or ())
    start_quickly()  # the user's own model is read here, and never run
    if settings.sweep.is_set:
        _check_sweep(settings, as_json)
        return

    from palladio_ray import session
    from palladio_ray.data import count_missing
    from palladio_ray.data.others import associations
    from palladio_ray.experiments.sentence import design_sentence
    from palladio_ray.preprocessing.transforms import describe_transform
    from palladio_ray.report.terminal import linked_line

    checked = session.check(settings)
    dataset, design = checked.dataset, design_sentence(checked.dataset, checked.settings)
    n_samples, n_features, n_missing = len(dataset.y), len(dataset.features.names), count_missing(dataset)
    n_groups, n_strata = (
        None if codes is None else len(set(codes)) for codes in (dataset.groups, dataset.strata)
    )
    sizes = dataset.features.blocks
    blocks = list(zip(sizes, sizes.values(), dataset.measured.sum(axis=0).tolist(), strict=True))
    others, preprocess = associations(dataset), checked.settings.preprocess
    if as_json:
        say_json(
            {
                "n_samples": n_samples,
                "n_features": n_features,
                "n_missing": n_missing,
                "blocks": {name: {"n_features": p, "n_samples": n} for name, p, n in blocks},
                "samples_on": checked.samples_on,
                "target": dataset.target,
                "task": dataset.outcome.task,
                "classes": dataset.outcome.class_counts,
                "positive": dataset.outcome.positive,
                "n_events": dataset.outcome.n_events,
                "design": design,
                "preprocess": preprocess.model_dump(mode="json"),
                "n_groups": n_groups,
                "n_strata": n_strata,
                "covariates": dataset.covariates.names,
                "other_columns": others,
                "n_experiments": checked.n_experiments,
                "seconds": checked.seconds,
                "memory_bytes": checked.memory,
                "notes": [*dataset.notes, *checked.warnings],
            }
        )
        return
    from palladio_ray.errors import examples

    facts = {
        "Samples": f"{n_samples:,}: {examples(dataset.samples, 3)}",
        "Features": f"{n_features:,}: {examples(dataset.features.names, 3)}",
        "Blocks": "; ".join(f"{name}: {p:,} features of {n:,} samples" for name, p, n in blocks),
        "Orientation": not blocks and f"samples in {checked.samples_on}",
        "Missing": f"{n_missing:,} values ({n_missing / n_samples / n_features:.1%})"
        if n_missing
        else "none",
        "Values": "; ".join(
            f"{name}{': ' * bool(name)}{describe_transform(preprocess, name)}" for name in sizes or [""]
        ),
        "Outcome": f"{dataset.target} ({dataset.outcome.task})",
        **dataset.outcome.facts,
        "Design": design,
        "Memory": f"about {checked.memory / 1e9:,.1f} GB",
    }
    for name, fact in facts.items():
        if fact:
            say(f"{name:<13}{fact}")
    if others:
        say("\nOther columns, by how strongly they go with the outcome, from 0 (chance) to 1:")
        shown = [
            (own["name"], f"{own['strength']:.2f}", f"{own['p_value']:.2g}") for own in others[:_MOST_OTHERS]
        ]
        say_table(("column", "strength", "p"), shown)
        if len(others) > _MOST_OTHERS:
            say(f"and {len(others) - _MOST_OTHERS:,} more, which --json lists")
        if linked := [own for own in others if own["linked"]]:
            say(linked_line(linked))
        say()
    for text in dataset.notes:
        say(f"Note: {text}")
    for text in checked.warnings:
        say(f"Warning: {text}")
    _say_cost(checked)


def _check_sweep(settings: "Settings", as_json: bool) -> None:
    from palladio_ray.session.sweep.estimate import check_sweep
    from palladio_ray.session.sweep.steps import headline

    checked = check_sweep(settings)
    whole, sessions = checked.whole, checked.sessions
    failed = [own.member for own in sessions if own.member.error]
    if as_json:
        keys = "session", "target", "level", "model", "error"
        listed = [
            {key: getattr(own.member, key) for key in keys} | dict(zip(own._fields[1:], own[1:], strict=True))
            for own in sessions
        ]
        say_json(
            {
                "n_samples": len(whole.samples),
                "n_features": len(whole.features.names),
                "n_sessions": len(sessions),
                "n_failed": len(failed),
                "sessions": listed,
                "n_experiments": checked.n_experiments,
                "seconds": checked.seconds,
                "memory_bytes": checked.memory,
                "notes": whole.notes,
            }
        )
        return
    say(f"{headline(whole, [own.member for own in sessions])}\n")
    able = [own for own in sessions if own.study]
    say_table(("session", "study"), ((own.member.session, own.study) for own in able[:_MOST_SESSIONS]))
    warned = [f"Warning: {own.member.session}: {text}" for own in able for text in own.warnings]
    refused = [f"Cannot run: {member.session}: {member.error}" for member in failed]
    for lines, count in (([], len(able)), (warned, len(warned)), (refused, len(refused))):
        more = [f"and {count - _MOST_SESSIONS:,} more, which --json lists"] * (count > _MOST_SESSIONS)
        for line in lines[:_MOST_SESSIONS] + more:
            say(line)
    for text in whole.notes:
        say(f"Note: {text}")
    say(f"{'Memory':<13}about {checked.memory / 1e9:,.1f} GB")
    _say_cost(checked)


def _say_cost(checked: "Checked | CheckedSweep") -> None:
    sys.stdout.flush()  # the estimate takes a few seconds
    seconds = checked.seconds
    time = "time unknown for your own model" if seconds is None else f"about {_duration(seconds)}"
    say(f"{'Run':<13}{checked.n_experiments:,} experiments on {checked.cores} core(s), {time}")


def init(
    data: o.Data = None,
    labels: o.Labels = None,
    assignments: o.Assignments = None,
    out: Annotated[
        str, Option(metavar="FILE", help="The config to write. It must not exist.")
    ] = "palladio.toml",
) -> None:
    """Write a short config for the given files.

    \b
    Example:
      palladio-ray init --data expression.csv --labels labels.csv --out study.toml
    """
    import posixpath
    import shlex

    from palladio_ray.config import load_settings
    from palladio_ray.data import load_study
    from palladio_ray.data.template import config_text
    from palladio_ray.errors import InputError
    from palladio_ray.filesystem import Folder, public

    settings = load_settings(data=data, labels=labels, assignments=assignments or ())
    parent, name = posixpath.split(out)
    folder = Folder(parent or ".")
    if not name or folder.exists(name):
        raise InputError(f"{public(out)} exists already, and is left as it is. Name a new file after --out.")
    start_quickly()
    study = load_study(settings.data)
    note(study.dataset.headline)
    for text in study.dataset.notes:
        note(f"Note: {text}")
    folder.write(name, config_text(settings, study, folder.url).encode())
    say(f"Wrote {public(out)}. Next: palladio-ray run {shlex.quote(public(out))}")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"
