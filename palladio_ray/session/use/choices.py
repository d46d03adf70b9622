"""Which of a session's models `predict` applies, and at which prevalence."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from palladio_ray.analysis.risks import held_out_offsets
from palladio_ray.arrays import Floats
from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.panel import panel_sizes
from palladio_ray.experiments.kinds.variants import varied_splits
from palladio_ray.experiments.results import StoredResults
from palladio_ray.metrics.risks import prevalence_shift
from palladio_ray.outcomes import OUTCOMES
from palladio_ray.store.results import part_rows
from palladio_ray.store.summary import Summary
from palladio_ray.wording import listing, numbers, percent

Reader = Callable[[str], Iterator[StoredResults]]
Prevalence = float | Mapping[str, float] | None


def model_item(study: Dataset, settings: Settings, panel: int | None) -> tuple[str, int]:
    """The item that fits it on all samples."""
    if panel is None:
        return "final", 0
    sizes = [panel_sizes(settings)[place] for place in KINDS["final_panel"].numbers(study, settings)[0]]
    if panel in sizes:
        return "final_panel", sizes.index(panel)
    if settings.model.name == CUSTOM:
        raise InputError("A session of your own estimator has no panels. Leave out --panel.")
    has = f"Its sizes are {numbers(sizes)}" if sizes else "It has none"
    raise InputError(
        f"This session has no panel of size {panel}. {has}; a new one can have others, by experiments.panels."
    )


def stored_model(results: Reader, item: tuple[str, int]) -> StoredResults:
    kind, number = item
    for stored in results(kind):
        if number in stored.numbers:
            return stored[stored.numbers == number]
    raise PalladioError("The session has not fitted that model yet. `palladio-ray resume` finishes it.")


def expected_score(summary: Summary | None, panel: int | None) -> dict[str, Any] | None:
    """What the session's summary says of this model. Of the panels, it has only the recommended one."""
    if summary is None:
        return None
    score, interval = summary["score"], summary["score_interval"]
    if panel:
        if (own := summary["panel"]) is None or own["size"] != panel:
            return None
        score, interval = (
            own["score"],
            None if own["low"] is None or own["high"] is None else [own["low"], own["high"]],
        )
    label = OUTCOMES[summary["task"]].metrics[summary["metric"]].label
    return {"metric": summary["metric"], "label": label, "score": score, "interval": interval}


def tested_again(bench: Bench, panel: int | None, kind: str) -> Iterator[StoredResults]:
    """With `bench` and `panel`, a `Reader` of what `risk_scale` needs, for a model that the session lacks."""
    numbers = np.arange(varied_splits(bench.settings))
    if panel:
        sizes = panel_sizes(bench.settings)
        numbers = numbers * len(sizes) + sizes.index(panel)
    yield StoredResults(part_rows([KINDS[kind].run(bench, own) for own in numbers.tolist()]), bench.dataset)


def risk_scale(
    results: Reader, study: Dataset, settings: Settings, panel: int | None, prevalence: Prevalence
) -> tuple[Floats | None, list[str]]:
    """The offsets that give risks, if there are any; and a note of the prevalence that they are for."""
    wanted, counts = prevalence is not None, study.outcome.class_counts
    offsets = held_out_offsets(results, settings, panel) if wanted or settings.analysis.risks else None
    if offsets is None:
        if wanted:
            raise InputError(
                "A prevalence needs a model that gives probabilities of classes, as elastic_net does, and "
                "this session's gives none. Leave it out."
            )
        return None, []
    shift = 0 * offsets if prevalence is None else prevalence_shift(counts, prevalence)
    shares = np.exp(shift) * list(counts.values())
    named = [f"{name} {percent(share)}" for name, share in zip(counts, shares / shares.sum(), strict=True)]
    where = listing(named[1:] if study.outcome.positive else named)
    whose = "the given" if wanted else "the study's"
    return offsets + shift, [f"Risks are at {whose} prevalence: {where}."]
