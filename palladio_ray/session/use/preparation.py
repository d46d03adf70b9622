"""A new cohort's values, prepared as the training set's were."""

from dataclasses import replace

import numpy as np

from palladio_ray.arrays import Floats
from palladio_ray.config.model import PreprocessSettings
from palladio_ray.data import Cohort
from palladio_ray.data.inference.names import class_key
from palladio_ray.errors import examples
from palladio_ray.preprocessing.adjustment import Adjustment
from palladio_ray.preprocessing.blocks import blocks_of
from palladio_ray.preprocessing.reads import shallow_notes, totals
from palladio_ray.preprocessing.transforms import TRANSFORMS, growth_without, raw_samples, transform
from palladio_ray.store.snapshot import Snapshot


class Preparation:
    """`divided_by` is the features that the cohort lacks, without which its samples cannot be normalised.

    If it `estimates`, those are only such as the training samples cannot make up for.
    """

    def __init__(
        self, cohort: Cohort, snapshot: Snapshot, preprocess: PreprocessSettings, *, estimates: bool
    ) -> None:
        study = snapshot.outline
        self._cohort, self._features, self._preprocess = cohort, study.features, preprocess
        codes = {class_key(name): code for code, name in enumerate(study.strata_names)}
        self._batches = np.array([codes.get(class_key(name), -1) for name in cohort.strata])
        self._lacking = np.isin(study.variables.names, cohort.missing)[study.columns.variable]
        self._growth: dict[str, float] = {}
        self.divided_by: set[str] = set()
        self.notes: list[str] = []
        for block in blocks_of(study.features, preprocess):
            gone = self._lacking[block.columns]
            if block.transform == "none" or not TRANSFORMS[block.transform].size or gone.all():
                continue
            growth, sure = 1.0, not gone.any()
            if estimates and not sure:
                growth, sure = growth_without(snapshot.columns(block.columns), block, ~gone)
            if not sure:
                self.divided_by |= {study.features.term(column)[0] for column in block.columns[gone]}
            if block.transform == "rarefy":
                self.notes += shallow_notes(
                    growth * totals(raw_samples(cohort.X, block)), block.depth, cohort.samples
                )
            self._growth[block.name] = growth

    def values(self, adjustment: Adjustment | None, *, targeted: bool = False) -> Floats:
        """In a `targeted` assay of a few features, a sample without any value was measured all the same."""
        cohort, remedy = self._cohort, "Give raw values, as in training."
        X = transform(cohort.X, self._features, self._preprocess, self._growth, remedy)
        if adjustment is None:
            return X
        if adjustment.batches:
            seen = np.isin(self._batches, list(adjustment.batches.gains))
            if new := [cohort.samples[row] for row in np.flatnonzero(~seen).tolist()]:
                self.notes.append(
                    f"No batch effect is removed from {examples(new, 3)}, whose batch is not given, or "
                    "had too few samples in training."
                )
        # A feature that the cohort lacks was not too low to detect.
        low = np.where(self._lacking, np.nan, adjustment.low)
        if targeted and self._lacking.any() and not self._features.blocks:
            X = np.where(np.isnan(X), low, X)
        return replace(adjustment, low=low).apply(X, np.arange(len(X)), self._batches)
