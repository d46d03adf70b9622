"""What a design cannot show, said before it is run."""

import math

import numpy as np

from palladio_ray.experiments.experiment import Experiments
from palladio_ray.experiments.shuffling import Exchange


def doubts(experiments: Experiments) -> list[str]:
    dataset, significance = experiments.dataset, experiments.settings.significance
    found = list(experiments.design.warnings)
    if not significance.relabellings:
        return found
    if 1 / (1 + significance.relabellings) > significance.level:
        found.append(
            f"With {significance.relabellings} relabellings no p-value can reach {significance.level:g}. "
            f"Set significance.relabellings to {math.ceil(1 / significance.level - 1 - 1e-9)} or more."
        )
    rows = np.arange(len(dataset.y))
    if dataset.covariates.names:
        log_count = Exchange(dataset, rows).log_arrangements(rows)
    else:
        log_count = Exchange(dataset, rows, dataset.y).log_arrangements(dataset.y)
    if log_count < -math.log(significance.level) - 1e-9:
        remedy = "More independent samples are needed."
        if dataset.groups is not None:
            remedy = (
                "If samples within a group are interchangeable when there is no signal, as in matched pairs "
                "or sites, set data.strata to the same column as data.groups."
            )
        found.append(
            f"The study has too few distinct relabellings ({round(math.exp(log_count))}) for a p-value to "
            f"reach {significance.level:g}. {remedy}"
        )
    return found
