"""A session's final model, applied to a new cohort."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from palladio_ray.arrays import Floats, Ints
from palladio_ray.config import validate
from palladio_ray.config.data import DataSettings
from palladio_ray.data import Cohort, cohort_from_arrays, load_cohort
from palladio_ray.dataset import Dataset
from palladio_ray.errors import InputError, PalladioError, examples
from palladio_ray.evaluation import Evaluation
from palladio_ray.evaluation.predictions import Judged, evaluate_predictions
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.final import final_fit
from palladio_ray.filesystem import Folder
from palladio_ray.models.adjusted import AdjustedFit, unadjusted
from palladio_ray.models.base import Fit
from palladio_ray.models.linear import Linear
from palladio_ray.outcomes import Prediction
from palladio_ray.preprocessing.adjustment import Adjustment
from palladio_ray.session.restore import restore_settings
from palladio_ray.session.use import blocks, chances
from palladio_ray.session.use.cautions import Cautions, of_values, verdict_warnings
from palladio_ray.session.use.choices import (
    Prevalence,
    expected_score,
    model_item,
    risk_scale,
    stored_model,
    tested_again,
)
from palladio_ray.session.use.preparation import Preparation
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.parts import list_parts
from palladio_ray.store.results import read_results
from palladio_ray.store.snapshot import Snapshot
from palladio_ray.store.summary import read_summary
from palladio_ray.wording import count, exact

logger = logging.getLogger(__name__)
ALL = slice(None)


@dataclass(frozen=True)
class Predicted:
    study: Dataset
    cohort: Cohort
    prediction: Prediction
    notes: list[str]
    cautions: Cautions
    risk_offsets: Floats | None = None  # by sample and class
    times: Floats = field(default_factory=lambda: np.empty(0))  # of survival, whose chances are the `scores`
    expected: dict[str, Any] | None = None  # the session's score for this model

    @property
    def table(self) -> pa.Table:
        outcome, predicted, scores = self.study.outcome, self.prediction.predicted, self.prediction.scores
        columns = outcome.predicted_columns(predicted, scores)
        if self.risk_offsets is not None or len(self.times):
            columns |= outcome.risk_columns(predicted, scores, self.risk_offsets)
        columns |= {
            f"survival_{exact(time)}": pa.array(own, from_pandas=True)
            for time, own in zip(self.times, scores.T, strict=False)
        }
        if self.study.features.blocks:
            columns["blocks"] = blocks.blocks_had(self.cohort, self.study)
        return pa.table({"sample": pa.array(self.cohort.samples, pa.string()), **columns})

    def evaluation(self, **about: object) -> Evaluation:
        """External validation, on the samples whose outcome is known. `about` adds to its summary."""
        study, prediction, outcomes = self.study, self.prediction, self.cohort.outcomes
        actual = study.outcome.coded(() if outcomes is None else outcomes)
        unknown = np.isnan(actual).any(axis=tuple(range(1, actual.ndim)))
        if not len(known := np.flatnonzero(~unknown)):
            raise InputError("No sample of the cohort has an outcome. Check its column and the ids.")
        names, notes = [self.cohort.samples[row] for row in known], list(self.notes)
        warnings = list(self.cautions.warnings)
        if unlabelled := [self.cohort.samples[row] for row in np.flatnonzero(unknown)]:
            notes.append(
                f"{len(unlabelled):,} sample(s) without an outcome are not evaluated: {examples(unlabelled)}."
            )
        if seen := sorted(set(names) & set(study.samples)):
            warnings.insert(
                0,
                f"{len(seen):,} samples have the id of a training sample ({examples(seen, 3)}). If they are "
                "the same samples, this is no external validation.",
            )
        about |= {"target": study.target, "notes": warnings + notes, "warnings": warnings}
        about |= {"n_unlabelled": len(unlabelled), "shifted": self.cautions.shifted}
        about |= {"unit": "sample", "expected": self.expected}
        own = replace(prediction, predicted=prediction.predicted[known], scores=prediction.scores[known])
        offsets = None if self.risk_offsets is None else self.risk_offsets[known]
        judged = Judged(names, own, about, study.groups is None, offsets, self.times)
        return evaluate_predictions(study.outcome.restored(actual[known]), judged)


class FinalModel:
    """A built-in model is read from the session. A custom one is fitted again, from the caller's code.

    `about` tells which model it is, and which prevalence its risks are for.
    """

    def __init__(
        self,
        folder: Folder,
        given: Mapping[str, Any] | None = None,
        estimator: object = None,
        *,
        allow_no_signal: bool = False,
        panel: int | None = None,
        prevalence: Prevalence = None,
        times: Sequence[float] | float | None = None,
    ) -> None:
        self._manifest = manifest = read_manifest(folder)
        self._settings, self._custom = restore_settings(folder, manifest, validate(given or {}), estimator)
        parts = list_parts(folder, manifest.key)
        if not any(part.kind == "final" for part in parts):
            raise PalladioError(
                f"{folder} has no final model yet. `palladio-ray resume` finishes the session."
            )
        self._warnings = verdict_warnings(folder, manifest, allowed=allow_no_signal)
        self._snapshot = Snapshot(folder)
        self._study = self._snapshot.outline
        self._times = chances.chosen_times(self._study.outcome, times)
        results = partial(read_results, folder, parts, study=self._study)
        self._panel, self._item = panel, model_item(self._study, self._settings, panel)
        final = stored_model(results, self._item)
        self._risk_scale = partial(
            risk_scale, study=self._study, settings=self._settings, panel=panel, prevalence=prevalence
        )
        self._offsets, self.about = self._risk_scale(results)
        if panel:
            self.about.insert(0, f"The predictions are those of the panel of {count(panel, 'feature')}.")
        self._linear, self._weights = final.linear, final.weights
        self._expected = expected_score(read_summary(folder), panel)
        self._without: tuple[str, ...] = ()

    def predict_files(self, settings: DataSettings, *, allow_missing: bool = False) -> Predicted:
        study = self._study
        cohort = load_cohort(
            self._read_as_trained(settings),
            study.features,
            study.covariates,
            classes=study.outcome.classes,
            spelling=study.outcome.spelling,
            target=study.target,
            strata=self._settings.data.strata,
            trained=self._settings.data,
        )
        return self._predict(cohort, allow_missing)

    def predict_arrays(self, X: Any, *, allow_missing: bool = False) -> pa.Table:
        study, data = self._study, self._settings.data
        cohort = cohort_from_arrays(X, study.features, study.covariates, data)
        predicted = self._predict(cohort, allow_missing)
        for note in predicted.notes:
            logger.warning(f"Note: {note}")
        for warning in predicted.cautions.warnings:
            logger.warning(f"Warning: {warning}")
        return predicted.table

    def _read_as_trained(self, settings: DataSettings) -> DataSettings:
        """Or a marker such as -999 would be taken for a value, and logarithms for the layer of counts."""
        kept, trained = {"missing", "layer"}, self._settings.data
        own = {name: {key: keys[key] for key in kept & keys.keys()} for name, keys in trained.blocks.items()}
        own = {name: keys for name, keys in own.items() if keys}
        typed = {name: own.get(name, {}) | keys for name, keys in settings.blocks.items()}
        untyped = {key: getattr(trained, key) for key in kept - settings.model_fields_set}
        return settings.model_copy(update=untyped | {"blocks": own | typed})

    def _predict(self, cohort: Cohort, allow_missing: bool) -> Predicted:
        parts = blocks.parts_of(cohort, self._study, self._linear, panel=bool(self._panel))
        each = [self._lacking(part.without)._predict_alike(part.cohort, allow_missing) for part in parts]
        notes = [
            *(note for own in each for note in own.notes),
            *blocks.block_notes(cohort, self._study, parts),
        ]
        warnings = dict.fromkeys(warning for own in each for warning in own.cautions.warnings)
        commonest = max(each, key=lambda own: len(own.cohort.samples))
        cautions = replace(commonest.cautions, warnings=list(warnings))
        prediction = Prediction(
            blocks.gathered(parts, [own.prediction.predicted for own in each]),
            blocks.gathered(parts, [own.prediction.scores for own in each]),
            commonest.prediction.probabilities,
        )
        known = [own.risk_offsets for own in each if own.risk_offsets is not None]
        offsets = blocks.gathered(parts, known) if len(known) == len(parts) else None
        expected = None if any(part.without for part in parts) else self._expected
        notes = list(dict.fromkeys(notes))
        return Predicted(self._study, cohort, prediction, notes, cautions, offsets, self._times, expected)

    def _lacking(self, without: tuple[str, ...]) -> "FinalModel":
        """The same model, fitted without some blocks."""
        other = copy.copy(self)
        other._without = without
        if not without:
            return other
        with threadpool_limits(1):
            bench = other._bench()
            if self._linear:
                final = KINDS[self._item[0]].run(bench, self._item[1])
                assert final.selection is not None
                other._linear, other._weights = final.linear, final.selection.weights
            if self._offsets is not None:  # a weaker model needs another shift to reach the prevalence
                other._offsets, _ = self._risk_scale(partial(tested_again, bench, self._panel))
        return other

    def _bench(self) -> Bench:
        dataset = self._snapshot.dataset(self._manifest.fingerprint)
        return Bench(blocks.blanked(dataset, self._without), self._settings, self._custom)

    def _predict_alike(self, cohort: Cohort, allow_missing: bool) -> Predicted:
        study, estimates = self._study, self._manifest.first_format > 1
        preparation = Preparation(cohort, self._snapshot, self._settings.preprocess, estimates=estimates)
        filled, unused = self._missing_notes(cohort, preparation.divided_by, allow_missing)
        notes = [*cohort.notes, *([] if self._panel else unused)]
        for name, levels in cohort.unseen.items():
            notes.append(
                f"{name!r} has levels that training did not ({examples(levels)}); they count as missing."
            )
        try:
            with threadpool_limits(1):
                model, adjustment, taken = self._fitted()
                X = preparation.values(adjustment, targeted=bool(self._panel))[:, taken]
                prediction = model.predict(X, np.arange(len(X)))
                if len(self._times):
                    prediction = replace(
                        prediction, scores=self._chances(model, X, prediction, cohort, notes)
                    )
        except PalladioError:
            raise
        except Exception as error:
            raise PalladioError(f"The final model failed: {type(error).__name__}: {error}") from error
        found = (
            of_values(X, cohort.samples, study, self._linear, self._weights) if self._linear else Cautions()
        )
        warnings = [*self._warnings, *filled, *found.warnings]
        offsets = None if self._offsets is None else np.tile(self._offsets, (len(X), 1))
        return Predicted(
            study, cohort, prediction, notes + preparation.notes, replace(found, warnings=warnings), offsets
        )

    def _chances(
        self, model: Any, X: Floats, prediction: Prediction, cohort: Cohort, notes: list[str]
    ) -> Floats:
        if not self._linear:
            return chances.of_estimator(model.prepared, X, self._times, notes)
        risks = prediction.predicted.astype(np.float64)
        return chances.of_cox_model(self._linear, self._bench(), risks, cohort.strata, self._times, notes)

    def _fitted(self) -> tuple[Linear | Fit, Adjustment | None, Ints | slice]:
        """The model, what comes before it, and the columns that it takes: a user's has no curves."""
        if (linear := self._linear) is None:
            fit = final_fit(self._bench())
            return *unadjusted(fit), fit.taken if isinstance(fit, AdjustedFit) else ALL
        if self._settings.preprocess.batches == "remove":
            bench = self._bench()
            study = bench.dataset
            return linear, bench.adjuster.learn(study.X, np.arange(len(study.X)), study.columns), ALL
        if linear.low is None:
            return linear, None, ALL
        block = self._study.columns.block
        low = np.full(len(block), np.nan)
        low[linear.columns] = linear.low
        return linear, Adjustment(block, low), ALL

    def _missing_notes(
        self, cohort: Cohort, divided_by: set[str], allow_missing: bool
    ) -> tuple[list[str], list[str]]:
        """Any warning about what the model needs, and any note about what it does not."""
        needed = set(cohort.missing)
        if self._linear:  # a custom model may read any
            needed &= divided_by | {self._study.variables.term(own)[0] for own in self._linear.columns}
        lacking = [name for name in cohort.missing if name in needed]
        unused = [name for name in cohort.missing if name not in needed]
        cause = f"The cohort lacks {examples(lacking, 20)}, which the model needs."
        if divided_by:
            cause += " Each sample is normalised over all features, and too many are lacking to do that."
            cause += " So a panel needs them all too, unless the study is run without that." * bool(
                self._panel
            )
        if lacking and not allow_missing:
            remedy = "Add what is missing"
            if set(lacking) & set(self._study.covariates.names):
                remedy += " (a table of covariates can be given with --set data.metadata=FILE)"
            raise InputError(f"{cause} {remedy}, or give --allow-missing to use training medians.")
        return (
            [f"{cause} Training medians are used instead."] if lacking else [],
            [f"The cohort lacks {examples(unused)}, which the model does not use."] if unused else [],
        )
