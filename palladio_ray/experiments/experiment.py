"""One work item, from its identity to its result."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.config import Settings, validate
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, PalladioError
from palladio_ray.experiments.decoys import MOST_COLUMNS, with_decoys
from palladio_ray.experiments.plan import FITS_PER_DECOY
from palladio_ray.experiments.shuffling import Exchange, shuffled_features
from palladio_ray.models import CustomCode, build_model
from palladio_ray.models.base import Fit, Model, Prediction, Search, Selection, Training
from palladio_ray.models.linear import Linear, LinearFit
from palladio_ray.preprocessing.transforms import transform
from palladio_ray.splits.design import Design

T = TypeVar("T")
Item = tuple[str, int]

# Separate streams, so that a split never depends on the model, nor a relabelling on the split.
_SHUFFLE, _OUTER, _INNER, _MODEL = range(4)
_PROCESS_BYTES = 300e6  # the interpreter and its libraries


@dataclass(frozen=True)
class Result:
    """What is stored of one item. The rows that are not in `test` were its training set."""

    number: int
    test: Ints
    actual: Values
    prediction: Prediction | None
    selection: Selection | None
    search: Search
    warning: str | None
    linear: Linear | None = None


class Experiments:
    """Runs any item of a session. A result depends only on the data, the settings and the item."""

    def __init__(self, dataset: Dataset, settings: Settings, custom: CustomCode | None = None) -> None:
        self.dataset = replace(dataset, X=transform(dataset.X, dataset.features, settings.preprocess))
        self.settings, self.custom = settings, custom
        self.design = Design(self.dataset, settings)
        self._rows = np.arange(len(dataset.y))
        self._recent: dict[str, tuple[object, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_recent": {}}

    @property
    def model(self) -> Model:
        return self._keep("model", None, lambda: build_model(self.settings, self.dataset.task, self.custom))

    def run(self, kind: str, number: int) -> Result:
        kinds = {
            "regular": self._regular,
            "permutation": self._permutation,
            "relabelled": self._relabelled,
            "covariates": self._covariates,
            "decoy": self._decoy,
            "final": self._final,
        }
        try:
            return kinds[kind](number)
        except InputError as error:
            raise InputError(f"Experiment {kind} {number} failed: {error}") from error
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip()}"
            raise PalladioError(f"Experiment {kind} {number} failed: {cause}") from error

    def memory(self, workers: int) -> int:
        """Roughly the bytes that some workers need on one machine, where they share the matrix."""
        n, p = self.dataset.X.shape
        scratch = (3 if self.custom or self.dataset.covariates.names else 0.5) * n * p * 8
        decoys = 3 * n * min(2 * p, MOST_COLUMNS) * 8 if self.settings.significance.decoys else 0
        return int(n * p * 8 + workers * (_PROCESS_BYTES + max(scratch, decoys)))

    def final_fit(self) -> Fit:
        """The model on all samples."""
        return self._fit(("final", 0), self.dataset.X, self._rows, self.dataset.y)

    def _regular(self, number: int) -> Result:
        X, y = self.dataset.X, self.dataset.y
        train, test = self._split(("regular", 0), number, y)
        return _tested(number, self._fit(("regular", number), X, train, y[train]), X, y, test)

    def _permutation(self, number: int) -> Result:
        X, y, item = self.dataset.X, self.dataset.y, ("permutation", number)
        train, test = self._split(("permutation", 0), number, y)
        source = Exchange(self.dataset, train, y[train]).draw(self._rng(_SHUFFLE, item))
        return _tested(number, self._fit(item, X, train, y[train][source]), X, y, test)

    def _relabelled(self, number: int) -> Result:
        relabelling, split = divmod(number, self.settings.significance.splits)
        study = ("relabelled", relabelling)
        X, y = self._keep("matrix", study, lambda: self._relabel(self._rng(_SHUFFLE, study)))
        train, test = self._split(study, split, y, X)
        return _tested(number, self._fit(("relabelled", number), X, train, y[train], split_on=X), X, y, test)

    def _relabel(self, rng: np.random.Generator) -> tuple[Floats, Values]:
        dataset, X, y = self.dataset, self.dataset.X, self.dataset.y
        if not dataset.covariates.names:
            return X, y[Exchange(dataset, self._rows, y).draw(rng)]
        # The outcome stays with the covariates: the question is whether the features add to them.
        p, source = dataset.features.n_columns, Exchange(dataset, self._rows).draw(rng)
        return np.hstack([shuffled_features(dataset, X[:, :p], source), X[:, p:]]), y

    def _covariates(self, number: int) -> Result:
        """A regular experiment's split, with an unpenalised linear model of the covariates alone."""
        settings = validate({"model": {"class_weight": self.settings.model.class_weight, "n_alphas": 1}})
        X, y = np.ascontiguousarray(self.dataset.X[:, self.dataset.features.n_columns :]), self.dataset.y
        train, test = self._split(("regular", 0), number, y)
        fit = self._fit(("regular", number), X, train, y[train], build_model(settings, self.dataset.task))
        return _tested(number, fit, X, y, test)

    def _decoy(self, number: int) -> Result:
        draw, split = divmod(number, FITS_PER_DECOY)
        study, y = ("decoy", draw), self.dataset.y
        X, identity = self._keep(
            "matrix", study, lambda: with_decoys(self.dataset, self._rng(_SHUFFLE, study))
        )
        train, test = self._split(study, split, y)
        fit = self._fit(("decoy", number), X, train, y[train])
        selection = fit.selection
        if selection is not None:
            order = np.argsort(identity[selection.columns])
            selection = Selection(identity[selection.columns][order], selection.weights[order])
        return Result(number, test, y[test], None, selection, fit.search, fit.warning)

    def _final(self, number: int) -> Result:
        fit, nobody = self.final_fit(), self._rows[:0]
        linear = fit.linear if isinstance(fit, LinearFit) else None
        return Result(number, nobody, nobody, None, fit.selection, fit.search, fit.warning, linear)

    def _split(self, study: Item, number: int, y: Values, X: Floats | None = None) -> tuple[Ints, Ints]:
        """The training and test rows of a study's split. Splits are drawn a round at a time."""
        repeat, fold = divmod(number, self.design.round_size)
        tests = self._keep(
            "round", (study, repeat), lambda: self.design.outer(y, self._rng(_OUTER, study, repeat), X)
        )
        training = np.ones(len(y), dtype=bool)
        training[tests[fold]] = False
        return self._rows[training], tests[fold]

    def _fit(
        self,
        item: Item,
        X: Floats,
        rows: Ints,
        y: Values,
        model: Model | None = None,
        split_on: Floats | None = None,
    ) -> Fit:
        dataset = self.dataset
        folds = self.design.inner(rows, y, self._rng(_INNER, item), split_on)
        seed = int(self._seeds(_MODEL, item).generate_state(1)[0])
        n_classes, n_covariates = len(dataset.classes), dataset.covariates.n_columns
        return (model or self.model).fit(
            Training(X, rows, y, folds, dataset.task, n_classes, n_covariates, seed)
        )

    def _seeds(self, stream: int, item: Item, repeat: int = 0) -> np.random.SeedSequence:
        kind, number = item
        key = (stream, zlib.crc32(kind.encode()), number, repeat)
        return np.random.SeedSequence(self.settings.seed, spawn_key=key)

    def _rng(self, stream: int, item: Item, repeat: int = 0) -> np.random.Generator:
        return np.random.default_rng(self._seeds(stream, item, repeat))

    def _keep(self, slot: str, key: object, make: Callable[[], T]) -> T:
        """`make()`, remembered while the next items ask for the same key."""
        if slot not in self._recent or self._recent[slot][0] != key:
            self._recent.pop(slot, None)  # a large matrix is freed before the next is made
            self._recent[slot] = key, make()
        value: T = self._recent[slot][1]
        return value


def _tested(number: int, fit: Fit, X: Floats, y: Values, test: Ints) -> Result:
    prediction = fit.predict(X, test)
    if np.isnan(prediction.scores).any() or not np.isfinite(prediction.predicted).all():
        raise ArithmeticError("the model's prediction is not a number")
    return Result(number, test, y[test], prediction, fit.selection, fit.search, fit.warning)
