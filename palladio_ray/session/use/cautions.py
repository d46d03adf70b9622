"""What would make predictions look sound, and mean nothing: the session's verdict, or the cohort's values."""

from dataclasses import dataclass, field

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, examples
from palladio_ray.filesystem import Folder
from palladio_ray.models.linear import Linear
from palladio_ray.store.manifest import Manifest
from palladio_ray.store.summary import is_negative, read_summary
from palladio_ray.wording import count, listing

# A typical value lies under 1 standard deviation from the training median.
FARTHEST_TYPICAL = 3
# In standard deviations. A cohort with another share of cases moves a true marker about this far.
LEAST_SHIFT = 1
FEWEST_VALUES = 5  # fewer cannot tell a shift from a skewed feature's ordinary outliers


@dataclass(frozen=True)
class Cautions:
    warnings: list[str] = field(default_factory=list)
    shifted: dict[str, float] = field(default_factory=dict)  # in training standard deviations, largest first


def verdict_warnings(folder: Folder, manifest: Manifest, *, allowed: bool) -> list[str]:
    """Raises InputError for a session that was to show a signal and has not, unless that is `allowed`."""
    summary = read_summary(folder)
    if summary and summary["significant"]:
        return []
    if not manifest.settings["significance"]["relabellings"]:
        return ["The session was not tested against chance, so its model may predict nothing."]
    if summary and is_negative(summary):
        cause, remedy = "The session showed no signal, so nothing says that its features predict.", ""
    else:
        cause = "The session has no verdict, so its model may predict nothing."
        remedy = "" if summary and not summary["partial"] else " `palladio-ray resume` finishes it."
    if manifest.heeds_verdict and not allowed:
        raise InputError(
            f"{cause}{remedy} To predict from {folder} all the same, give --allow-no-signal (in Python, "
            "allow_no_signal=True)."
        )
    return [cause]


def of_values(
    X: Floats, samples: tuple[str, ...], study: Dataset, linear: Linear, weights: Floats
) -> Cautions:
    """`X` is the cohort as a built-in model sees it, and `weights` are those of that model's features."""
    if not len(linear.columns):
        return Cautions(["The model selected no feature, so every sample gets the same prediction."])
    if not (size := len(weights)):
        return Cautions(["The model selected no feature, so it predicts from the covariates alone."])
    values, warnings = X[:, linear.columns[:size]], []
    if empty := [samples[row] for row in np.flatnonzero(np.isnan(values).mean(axis=1) > 0.5)]:
        warnings.append(
            f"Most of the model's features have no value in {examples(empty)}, so those predictions rest "
            "on training medians."
        )
    # A weight is a slope times the feature's standard deviation in training.
    with np.errstate(invalid="ignore"):
        spread = np.abs(weights).max(axis=1) / np.abs(linear.slopes[:size]).max(axis=1)
    distances = (values - linear.fill[:size]) / spread
    known = np.abs(distances[~np.isnan(distances)])
    if len(known) and (typical := np.median(known)) > FARTHEST_TYPICAL:
        warnings.append(
            f"The cohort's values typically lie {typical:,.0f} standard deviations from the training "
            "medians. Check that they have the same units, normalisation and platform."
        )
    moved = shifts(distances, (linear.centre - linear.fill)[:size] / spread, len(study.samples))
    shifted = {
        " = ".join(filter(None, study.variables.term(linear.columns[place]))): float(moved[place])
        for place in np.argsort(-np.abs(moved), kind="stable")[: np.count_nonzero(moved)]
    }
    if shifted:
        named = listing([f"{name} ({shift:+,.1f})" for name, shift in shifted.items()], 6)
        warnings.append(
            f"Of the model's {count(size, 'feature')}, {count(len(shifted), 'has', 'have')} shifted, "
            f"by this many training standard deviations: {named}. The predictions shift with them."
        )
    return Cautions(warnings, shifted)


def shifts(distances: Floats, training_mean: Floats, n_training: int) -> Floats:
    """The move of each column's median, or 0 where it is small or sampling explains it.

    All is in training standard deviations from the training medians. The mean must have moved as well: the
    median of a column of 0 and 1 jumps when the shares barely change.
    """
    sizes = np.count_nonzero(~np.isnan(distances), axis=0)
    values = np.where(sizes > 0, distances, 0.0)
    median, mean = np.nanmedian(values, axis=0), np.nanmean(values, axis=0) - training_mean
    bound = LEAST_SHIFT + 3 * np.sqrt(1 / np.maximum(sizes, 1) + 1 / n_training)
    moved = (np.minimum(np.abs(median), np.abs(mean)) > bound) & (sizes >= FEWEST_VALUES)
    return np.where(moved, median, 0.0)
