"""One pass over a session's parts, which writes its tables and returns its summary."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from palladio_ray.analysis import rows, signature
from palladio_ray.analysis.blocks import block_summaries
from palladio_ray.analysis.pooled import Pooled
from palladio_ray.analysis.q_values import q_values
from palladio_ray.analysis.questions import answers
from palladio_ray.analysis.repeats import Repeats
from palladio_ray.analysis.risks import held_out_offsets
from palladio_ray.analysis.scores import Scores
from palladio_ray.analysis.verdict import verdict
from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config import validate
from palladio_ray.errors import PalladioError
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.plan import size, without
from palladio_ray.experiments.power import blindness, confounded, too_few
from palladio_ray.experiments.results import StoredResults
from palladio_ray.experiments.sentence import batch_noun, design_sentence
from palladio_ray.filesystem import Folder
from palladio_ray.store.manifest import Manifest
from palladio_ray.store.parts import Part, held, list_parts
from palladio_ray.store.results import fetch_ahead, read_results
from palladio_ray.store.snapshot import Snapshot
from palladio_ray.store.summary import Answers, Summary
from palladio_ray.store.tables import TableWriter, writing_tables


class Aggregation:
    def __init__(
        self,
        folder: Folder,
        manifest: Manifest,
        snapshot: Snapshot | None = None,
        fetched: Mapping[Part, bytes] = {},
    ) -> None:
        """The `snapshot`, and parts that are `fetched`, spare reading what the caller has."""
        self._folder, self._manifest, self._settings = folder, manifest, validate(manifest.settings)
        self._parts = list_parts(folder, manifest.key)
        self._missing = size(without(manifest.plan, held(self._parts)))
        if not any(part.kind == "regular" for part in self._parts):
            raise PalladioError(
                f"{folder} has no finished regular experiment to analyse. `palladio-ray status` shows its "
                "state, and `palladio-ray resume` continues it."
            )
        unread = [part for part in self._parts if part not in fetched]
        self._fetched = {**fetched, **fetch_ahead(folder, unread)}  # all, unless the session is large
        self._snapshot = snapshot or Snapshot(folder)
        in_order = self._settings.significance.visits == "in_order"
        self._study = study = replace(self._snapshot.outline, ordered_visits=in_order)
        self._names, self._scores, self._pooled = (
            rows.Names(study),
            Scores(study, self._settings),
            Pooled(study),
        )
        self._repeats, self._offsets = Repeats(), self._risk_offsets()
        self._votes = {"regular": signature.Votes(study), "permutation": signature.Votes(study)}
        self._counts: Counter[str] = Counter()
        self._doubts: Counter[str] = Counter()
        self._first: dict[str, Any] = {}

    def write(self) -> Summary:
        with writing_tables(self._folder, self._study.outcome.task) as tables:
            for name, kind in KINDS.items():
                for stored in self._tallied(name) if kind.scored or kind.fills else ():
                    self._add(name, stored, tables)
                for table, columns in kind.rows(self._tallied(name), self._settings):
                    tables.append(table, columns)
            relabellings = 0 if self._missing else self._settings.significance.relabellings
            self._scores.final = next((stored.linear for stored in self._stored("final")), None)
            statistics = self._scores.statistics(relabellings, stopped=self._manifest.matches > 0)
            tables.append("statistics", {key: [row[key] for row in statistics] for key in statistics[0]})
            self._pooled.write(tables, self._names)
            significant = self._significant(statistics[0]["p_value"])
            found = self._write_features(tables, significant)
            more = answers(self._results, self._scores, statistics, self._settings, significant, tables)
            summary = self._summary(statistics[0], found, more)
            if blocks := summary["blocks"]:
                tables.append("blocks", {key: [dict(row)[key] for row in blocks] for key in blocks[0]})
        return summary

    def _significant(self, p_value: float | None) -> bool | None:
        return None if p_value is None else p_value <= self._settings.significance.level

    def _stored(self, kind: str) -> Iterator[StoredResults]:
        """Without those beyond the plan: a sweep may have relabelled further than it came to need."""
        end = max((numbers.stop for numbers in self._manifest.plan[kind]), default=0)
        parts = [part for part in self._parts if part.numbers.start < end]
        for stored in read_results(self._folder, parts, kind, self._study, self._fetched):
            if planned := stored[stored.numbers < end]:
                yield planned

    def _results(self, kind: str) -> Iterator[StoredResults]:
        """Without those on a split that came before. A session of the first release keeps them."""
        for stored in self._stored(kind):
            if kind == "regular" and self._manifest.first_format > 1:
                self._repeats.add(stored)
            splits = KINDS[kind].regular_split(stored.numbers, self._settings)
            if new := stored if splits is None else stored[self._repeats.are_new(splits)]:
                yield new

    def _risk_offsets(self, panel: int | None = None) -> Floats | None:
        return (
            held_out_offsets(self._stored, self._settings, panel) if self._settings.analysis.risks else None
        )

    def _tallied(self, kind: str) -> Iterator[StoredResults]:
        """The results, counted with their warnings the first time that they are read."""
        first_time = kind not in self._counts
        for stored in self._results(kind):
            if first_time:
                self._counts[kind] += len(stored)
                self._doubts.update(stored.rows["warning"].drop_null().to_pylist())
            self._first = self._first or stored.rows.slice(0, 1).to_pylist()[0]
            yield stored

    def _add(self, kind: str, stored: StoredResults, tables: TableWriter) -> None:
        names, round_size = self._names, self._manifest.round_size
        offsets = self._offsets if kind == "regular" else None
        makers: dict[str, Callable[[], rows.Rows]] = {
            "experiments": lambda: rows.experiment_rows(stored, kind, round_size, self._settings),
            "predictions": lambda: rows.prediction_rows(stored, kind, names, offsets),
            "selections": lambda: rows.selection_rows(stored, kind, names),
            "curves": lambda: rows.curve_rows(stored),
        }
        for table in KINDS[kind].fills:
            tables.append(table, makers[table]())
        self._scores.add(kind, stored)
        if kind in self._votes:
            self._votes[kind].add(stored)
        if kind == "regular":
            self._pooled.add(stored)

    def _write_features(self, tables: TableWriter, significant: bool | None) -> signature.Discoveries | None:
        study, names, analysis = self._study, self._names, self._settings.analysis
        regular, permutation = self._votes.values()
        draws, found = self._settings.significance.decoys, None
        if any(self._manifest.plan["decoy"]) and regular.experiments and not self._missing:
            q = q_values(self._tallied("decoy"), draws, study, self._values)
            withheld = significant is False and self._manifest.heeds_verdict
            found = signature.Discoveries(q, (q <= analysis.fdr) & (not withheld))
        frequencies = signature.frequency_rows(regular, permutation, found, names, analysis)
        if self._manifest.first_format == 1:
            frequencies = signature.with_first_effects(frequencies, regular)
        tables.append("frequencies", frequencies)
        features = signature.leading(regular)
        if len(features):
            values, results = self._values(features), self._results("regular")
            tables.append("top_values", signature.value_rows(features, values, study, names))
            pairs = signature.correlation_rows(features, values, regular, results, names, analysis.threshold)
            tables.append("correlations", pairs)
        return found

    def _values(self, features: Ints) -> Floats:
        return self._snapshot.columns(self._study.features.first_columns(features), self._settings.preprocess)

    def _summary(self, main: dict[str, Any], found: signature.Discoveries | None, more: Answers) -> Summary:
        study, settings, votes = self._study, self._settings, self._votes["regular"]
        threshold, fdr, level = (
            settings.analysis.threshold,
            settings.analysis.fdr,
            settings.significance.level,
        )
        ranking, total = votes.ranking, size(self._manifest.plan)
        confirmed = found.confirmed if found else None
        blocks, failures = block_summaries(self._results("alone"), study, main["metric"], confirmed)

        def named(chosen: Mask) -> list[str]:
            return [study.features.names[feature] for feature in ranking[chosen[ranking]]]

        of_panel = self._risk_offsets(more["panel"]["size"]) if more["panel"] else None
        summary = Summary(
            task=study.outcome.task,
            target=study.target,
            classes=study.outcome.class_counts,
            positive=study.outcome.positive,
            n_samples=len(study.y),
            n_events=study.outcome.n_events,
            n_features=len(study.features.names),
            n_missing=self._snapshot.n_missing,
            n_groups=None if study.groups is None else len(np.unique(study.groups)),
            n_strata=len(study.strata_names) or None,
            design=design_sentence(study, settings),
            covariates=list(study.covariates.names),
            blocks=blocks,
            other_columns=self._snapshot.other_columns,
            partial=self._missing > 0,
            done=total - self._missing,
            total=total,
            experiments={
                name: self._counts[name] for name, kind in KINDS.items() if "experiments" in kind.fills
            },
            metric=main["metric"],
            score=main["regular_mean"],
            score_sd=main["regular_sd"],
            permutation_score=main["permutation_mean"],
            relabelled_score=main["relabelled_mean"],
            covariates_only_score=main["covariates_only_mean"],
            optimistic=settings.experiments.method in ("dbscv", "dobscv"),
            p_value=main["p_value"],
            level=level,
            significant=self._significant(main["p_value"]),
            ks_statistic=main["ks_statistic"],
            ks_p_value=main["ks_p_value"],
            powerless=False,
            too_few_relabellings=False,
            confounded_with=None,
            verdict="",
            selects=votes.experiments > 0,
            threshold=threshold,
            signature=named(votes.frequencies >= threshold),
            fdr=fdr,
            confirmed=named(found.confirmed) if found else None,
            stability=votes.stability,
            probabilities=self._first["probabilities"],
            risk_offsets=None if self._offsets is None else self._offsets.tolist(),
            panel_risk_offsets=None if of_panel is None else of_panel.tolist(),
            cv_scoring=self._first["scoring"],
            warnings=self._manifest.warnings + self._warnings(main["metric"]) + failures,
            notes=[*study.notes, *self._repeats.notes],
            **more,
        )
        relabellings = settings.significance.relabellings
        if summary["significant"] is False:
            summary["too_few_relabellings"] = too_few(relabellings, level) and not self._manifest.matches
            design = replace(self._snapshot.without_features(), ordered_visits=study.ordered_visits)
            summary["powerless"] = summary["too_few_relabellings"] or bool(blindness(design, level))
            summary["confounded_with"] = batch_noun(settings) if confounded(design, level) else None
        summary["verdict"] = verdict(summary, relabellings, in_sweep=self._manifest.in_sweep)
        return summary

    def _warnings(self, metric: str) -> list[str]:
        found = []
        if self._doubts:
            found.append(
                f"{self._doubts.total():,} of {self._counts.total():,} fits are in doubt, and count all the "
                f"same. Most often: {self._doubts.most_common(1)[0][0]}"
            )
        if undefined := int(np.isnan(self._scores.of("regular", metric)).sum()):
            found.append(
                f"{metric} is undefined in {undefined:,} regular experiments, whose test samples all have "
                "one outcome; the score is the mean of the others. Raise experiments.test_size."
            )
        return found
