"""The design in one sentence, as `check`, a run and the Methods paragraph give it."""

import numpy as np

from palladio_ray.arrays import determines
from palladio_ray.config import Settings
from palladio_ray.config.data import GIVEN, JOINER, REPLICATES
from palladio_ray.data.inference.names import noun_of
from palladio_ray.dataset import Dataset
from palladio_ray.wording import count, listing, plural_of, shorten


def design_sentence(dataset: Dataset, settings: Settings) -> str:
    """Such as "20 patients with 3 samples each, shuffled by patient"."""
    groups, strata = dataset.groups, dataset.strata
    subject, batch = _noun(settings.data.groups, "group"), batch_noun(settings)
    what = count(len(dataset.y), "independent sample")
    how: list[str] = []
    if groups is not None:
        sizes = np.bincount(groups)
        each = f"{sizes.min():,} to " * bool(sizes.min() < sizes.max()) + count(int(sizes.max()), "sample")
        what = f"{_counted(len(sizes), subject, settings.data.groups)} with {each} each"
        if settings.data.groups == REPLICATES and 2 * (joined := int(sizes[sizes > 1].sum())) < len(groups):
            sets = _counted(int((sizes > 1).sum()), subject, REPLICATES)
            what = f"{count(len(groups), 'sample')} ({joined:,} of them in {sets})"
        if strata is not None and determines(strata, groups):
            how = []
        elif determines(groups, dataset.y):
            how = [f"by {subject}"]
        elif dataset.ordered_visits:
            how = [f"by {subject} with their samples in the file's order"]
        else:
            how = [f"within and between {plural_of(subject)}"]
    if strata is not None:
        if groups is None or not (determines(strata, groups) and determines(groups, strata)):
            what = f"{what if groups is not None else count(len(strata), 'sample')} in "
            what += _counted(int(strata.max()) + 1, batch, settings.data.strata)
        how.append(f"{'only ' * bool(how)}within each {batch}")
    if alike := ["the same blocks"] * bool(dataset.lacking) + ["a like depth"] * bool(dataset.shallow):
        how.append(f"among samples with {' and '.join(alike)}")
    curves = dataset.covariates.knots
    adjusted = [shorten(name) + " (as a curve)" * (name in curves) for name in dataset.covariates.names]
    return f"{what}, shuffled {', '.join(how) or 'freely'}" + f", allowing for {listing(adjusted)}" * bool(
        adjusted
    )


def batch_noun(settings: Settings) -> str:
    name = settings.data.strata
    return "batch" if JOINER in (name or "") else _noun(name, "stratum")


def _noun(name: str | None, otherwise: str) -> str:
    return "set" if name == REPLICATES else noun_of((name or "").split(JOINER)[0]) or otherwise


def _counted(n: int, noun: str, name: str | None) -> str:
    counted = count(n, noun)
    if name == REPLICATES:
        return f"{counted} of replicates"
    return (
        counted
        if (name or GIVEN).lower() in (GIVEN, "none", noun)
        else f"{counted} (by {shorten(name or '')})"
    )
