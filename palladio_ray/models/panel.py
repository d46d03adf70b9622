"""A small panel: the features that a fit weighs most, fitted again without the others.

This is what `model.max_features` does to every fit, and what the `panels` table does at several sizes.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings
from palladio_ray.config.model import ModelSettings
from palladio_ray.dataset import Columns
from palladio_ray.models.base import Fit, Search, Selection
from palladio_ray.models.linear import LinearFit
from palladio_ray.models.registry import build_model, describe_model
from palladio_ray.outcomes import Outcome
from palladio_ray.training import Training

# The penalty that kept out thousands of features is too strong for a few. A new search would choose almost
# none, since its held-out rows have helped to pick the panel, and the model would be too sure of itself.
RELAXED = 0.5


@dataclass(frozen=True)
class Panel:
    """A built-in model with at most `size` features. `whole` is its fit on all, if that is at hand."""

    settings: Settings
    size: int
    whole: Fit | None = None
    selects = True

    @staticmethod
    def describe(model: ModelSettings, outcome: type[Outcome]) -> str:
        return describe_model(model, outcome)

    def fit(self, training: Training) -> Fit:
        outcome = type(training.outcome)
        whole = self.whole or build_model(_with(self.settings, {}), outcome).fit(training)
        assert isinstance(whole, LinearFit)
        if (taken := _heaviest(whole.selection, training.columns, self.size)) is None:
            return whole
        X, rows = training.X[training.rows[:, None], taken], np.arange(len(training.rows))
        narrow = replace(training, X=X, columns=training.columns[taken], rows=rows, penalty=None)
        fit = build_model(_with(self.settings, _chosen(whole.search)), outcome).fit(narrow)
        assert isinstance(fit, LinearFit)
        return LinearFit(
            replace(fit.linear, columns=taken[fit.linear.columns]),
            Selection(taken[fit.selection.columns], fit.selection.weights),
            whole.search,
            whole.warning or fit.warning,
        )


def _heaviest(selection: Selection, columns: Columns, size: int) -> Ints | None:
    """The columns of the `size` heaviest features, then the covariates'. None if there are no others."""
    variables = columns.variable[selection.columns]
    ranked = variables[np.argsort(-np.linalg.norm(selection.weights, axis=1), kind="stable")]
    distinct = list(dict.fromkeys(ranked.tolist()))  # a nominal feature has a column for each level
    if len(distinct) <= size:
        return None
    kept = selection.columns[np.isin(variables, distinct[:size])]
    return np.append(kept, np.flatnonzero(columns.is_covariate))


def _chosen(search: Search) -> dict[str, Any]:
    """The [model] keys that leave one candidate: the one that was chosen, with a milder alpha."""
    chosen = {name: np.asarray(values)[search.chosen].item() for name, values in search.grid.items()}
    keys: dict[str, Any] = {name: (chosen[name],) for name in ("l1_ratio", "ridge", "C") if name in chosen}
    if "alpha" in chosen:
        keys["alphas"] = (RELAXED * chosen["alpha"],)
    if "size" in chosen:
        keys["sizes"] = (chosen["size"],)
    return keys


def _with(settings: Settings, keys: dict[str, Any]) -> Settings:
    model = settings.model.model_copy(update={**keys, "max_features": None})
    return settings.model_copy(update={"model": model})
