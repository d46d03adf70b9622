"""What every kind of item works with: the study, its splits, its model, and the random streams."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import Settings
from palladio_ray.dataset import Columns, Dataset
from palladio_ray.experiments.automatic import decide
from palladio_ray.models import CustomCode, build_model
from palladio_ray.models.adjusted import fit_adjusted
from palladio_ray.models.base import Fit, Model
from palladio_ray.models.blocks import fit_blocks
from palladio_ray.outcomes import Outcome
from palladio_ray.preprocessing.adjustment import Adjuster
from palladio_ray.preprocessing.transforms import transform
from palladio_ray.splits.design import Design
from palladio_ray.training import Training

T = TypeVar("T")
Item = tuple[str, int]

# Separate streams, so that a split never depends on the model, nor a relabelling on the split.
_SHUFFLE, _OUTER, _INNER, _MODEL = range(4)


class Bench:
    """Where an argument is None, the data set's own is meant."""

    def __init__(self, dataset: Dataset, settings: Settings, custom: CustomCode | None = None) -> None:
        dataset, settings = decide(dataset, settings)
        self.dataset = replace(dataset, X=transform(dataset.X, dataset.features, settings.preprocess))
        self.settings, self.custom = settings, custom
        self.adjuster = Adjuster(dataset, settings.preprocess)
        self.design = Design(self.dataset, settings)
        self._recent: dict[str, tuple[object, Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_recent": {}}

    @property
    def model(self) -> Model:
        outcome = type(self.dataset.outcome)
        return self.keep("model", None, lambda: build_model(self.settings, outcome, self.custom))

    def split(
        self, study: Item, number: int, outcome: Outcome | None = None, X: Floats | None = None
    ) -> tuple[Ints, Ints]:
        """The training and test rows of a study's split. Splits are drawn a round at a time."""
        repeat, fold = divmod(number, self.design.round_size)
        labels = (outcome or self.dataset.outcome).labels
        tests = self.keep(
            "round", (study, repeat), lambda: self.design.outer(labels, self._rng(_OUTER, study, repeat), X)
        )
        training = np.ones(len(labels), dtype=bool)
        training[tests[fold]] = False
        return np.flatnonzero(training), tests[fold]

    def fit(
        self,
        item: Item,
        rows: Ints,
        outcome: Outcome,
        X: Floats | None = None,
        columns: Columns | None = None,
        model: Model | None = None,
        split_on: Floats | None = None,
    ) -> Fit:
        """`outcome` is that of the `rows`. Inner folds that go by distance measure it in `split_on`."""
        folds = self.design.inner(rows, outcome.labels, self._rng(_INNER, item), split_on)
        if self.dataset.strata is not None:
            outcome = outcome.within(self.dataset.strata[rows])
        seed = int(self._seeds(_MODEL, item).generate_state(1)[0]) if self.custom else 0
        X, columns = self.dataset.X if X is None else X, columns or self.dataset.columns
        model, training = model or self.model, Training(X, columns, rows, outcome, folds, seed)
        weighs = self.dataset.features.blocks and not self.custom
        fit = partial(fit_blocks, model) if weighs else model.fit
        return fit_adjusted(fit, training, self.adjuster, curves=not (self.custom and model is self.model))

    def only(self, blocks: Sequence[int]) -> tuple[Floats, Columns, Ints]:
        """The matrix of some blocks and the covariates; its columns; and their places in the whole."""
        columns = self.dataset.columns
        taken = np.flatnonzero(np.isin(columns.block, blocks) | columns.is_covariate)
        return self.dataset.X.take(taken, axis=1), columns[taken], taken

    def shuffler(self, item: Item) -> np.random.Generator:
        return self._rng(_SHUFFLE, item)

    def keep(self, slot: str, key: object, make: Callable[[], T]) -> T:
        """`make()`, remembered while the next items ask for the same key."""
        if slot not in self._recent or self._recent[slot][0] != key:
            self._recent.pop(slot, None)  # a large matrix is freed before the next is made
            self._recent[slot] = key, make()
        value: T = self._recent[slot][1]
        return value

    def _seeds(self, stream: int, item: Item, repeat: int = 0) -> np.random.SeedSequence:
        kind, number = item
        key = (stream, zlib.crc32(kind.encode()), number, repeat)
        return np.random.SeedSequence(self.settings.seed, spawn_key=key)

    def _rng(self, stream: int, item: Item, repeat: int = 0) -> np.random.Generator:
        return np.random.default_rng(self._seeds(stream, item, repeat))
