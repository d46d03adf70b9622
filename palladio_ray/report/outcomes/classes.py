"""How predicted classes are drawn and worded."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints
from palladio_ray.metrics.assignment import Assignment, as_chosen, given
from palladio_ray.metrics.cases import Cases
from palladio_ray.metrics.class_metrics import auc
from palladio_ray.metrics.sets import TestSets
from palladio_ray.report.classifier import Classifier
from palladio_ray.report.questions import within
from palladio_ray.report.results import Heading, Results, Wording, encode, numbers
from palladio_ray.wording import count, exact, number, percent, shorten, shorten_all

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROC_POINTS = 12_000  # leaves room for the feature table


class ClassResults(Results):
    bounded = True
    sample_headings = Heading("actual", "Actual"), Heading("error", "Misclassified", "bar")

    @property
    def own_figures(self) -> tuple[str, ...]:
        return "roc", "confusion", *["calibration"] * self.summary["probabilities"]

    @property
    def wording(self) -> Wording:
        balanced = self.settings.model.class_weight == "balanced"
        return Wording(
            metric=self.metric_label.lower(),
            values="; the bar is the median",
            worst="Most often misclassified",
            wrong="nearly always wrong",
            stratified=True,
            weighting=", with classes weighted inversely to their size" * balanced,
        )

    def outcomes(self, column: pa.ChunkedArray) -> Ints:
        codes, names = encode(column)
        classes = list(self.summary["classes"])
        return np.array([classes.index(name) for name in names], dtype=np.int64)[codes]

    @abstractmethod
    def _scores(self) -> Floats:
        """Of the regular batch's predictions, by prediction and scored class."""

    @cached_property
    def cases(self) -> Cases:
        """The regular batch's predictions, pooled."""
        actual = self.outcomes(self.predictions["actual"])
        offsets = np.array(self.summary["risk_offsets"]) if self.summary["risk_offsets"] else None
        return Cases(
            tuple(self.summary["classes"]), actual, self._scores(), self.summary["probabilities"], offsets
        )

    @cached_property
    def aucs(self) -> dict[str, float]:
        """Each class's mean over the test sets, as the summary has it: a pooled curve mixes the models."""
        sizes, found = np.unique_counts(self.predicted_numbers("experiment")).counts, {}
        for state in self.cases.scored:
            is_state, score = self.cases.against_rest(state)
            codes = is_state.astype(np.int64)
            if not np.isnan(areas := auc(TestSets(sizes, codes, codes, score[:, None], 2))).all():
                found[state] = float(np.nanmean(areas))
        return found

    @property
    def _auc_intervals(self) -> dict[str, tuple[float, float]]:
        """Of several classes, only the mean has one."""
        ends = self.summary["auc_interval"] if self.summary["positive"] else None
        return dict.fromkeys(self.cases.scored, (ends[0], ends[1])) if ends else {}

    @cached_property
    def assignment(self) -> Assignment:
        return given(self.cases, self.outcomes(self.predictions["predicted"]))

    @cached_property
    def tested(self) -> Ints:
        """How many samples of each class were ever in a test set."""
        samples = self.tables["samples"]
        tested = numbers(samples["times_tested"]) > 0
        return np.bincount(self.outcomes(samples["actual"])[tested], minlength=len(self.summary["classes"]))

    def classifier(self) -> Classifier:
        cases, own = as_chosen(self.cases, self.assignment.predicted)
        names, state = self.predictions["sample"], self.cases.scored[0]
        return Classifier(
            cases,
            lambda rows: names.take(rows).to_pylist(),
            "prediction",
            "Sample",
            state,
            cases.even_odds,
            own,
            most_points=_MOST_ROC_POINTS,
            samples=self.tested,
            aucs=self.aucs,
            intervals=self._auc_intervals,
        )

    def draw(self, name: str) -> "Figure":
        from palladio_ray.report import prediction_figures

        if name == "roc":
            return prediction_figures.roc(self.cases.curves, self.pooled, self.aucs, self._auc_intervals)
        if name == "calibration":
            return prediction_figures.calibration(self.cases.calibrations, self.pooled, self.cases.calibrated)
        title = f"{count(int(self.tested.sum()), 'sample')}, averaged over the splits"
        return prediction_figures.confusion(self.assignment, title, self.tested)

    @staticmethod
    def evaluated(summary: dict[str, Any]) -> list[str]:
        cases = count(summary["n_cases"], "sequence" if summary.get("sequence") else summary["unit"])
        lines = [
            f"{percent(n['right_only'] / summary['n_cases'])} of {cases} get the right class and no other."
            if (n := summary["outcomes"])
            else f"{percent(1 - summary['error_rate'])} of {cases} are classified correctly.",
            f"Error rate {number(summary['error_rate'])}, "
            f"wrong per right {number(summary['wrong_per_right'])}.",
        ]
        if summary["rule"] == "positive":
            lines.append(
                f"{shorten(summary['positive'])} at threshold {exact(summary['threshold'])}: sensitivity "
                f"{number(summary['sensitivity'])}, specificity {number(summary['specificity'])}, "
                f"PPV {number(summary['ppv'])}, NPV {number(summary['npv'])}."
            )
        if n:
            lines.append(
                f"Above threshold {exact(summary['threshold'])}, {n['wrong_only']:,} got one wrong class, "
                f"{n['several_with_right'] + n['several_all_wrong']:,} several and {n['none']:,} none."
            )
        for (state, area), label in list(
            zip(summary["auc"].items(), shorten_all(summary["auc"]), strict=True)
        )[:20]:
            lines.append(f"AUC of {label}: {number(area)}{within(summary['auc_interval'][state])}")
        if len(summary["auc"]) > 20:
            lines.append(f"{count(len(summary['auc']) - 20, 'more state')} in summary.json.")
        return lines


class BinaryResults(ClassResults):
    @property
    def wording(self) -> Wording:
        negative, positive = shorten_all(self.summary["classes"])
        return replace(
            super().wording,
            about=f"({positive} against {negative})",
            statistics=f"The positive class is {positive}.",
            weights=f"; a positive one points to {positive}",
            output=f"log-odds of {positive}" if self.summary["probabilities"] else "decision value",
        )

    def _scores(self) -> Floats:
        return self.predicted_numbers("score")[:, None]


class MulticlassResults(ClassResults):
    @property
    def wording(self) -> Wording:
        return replace(
            super().wording,
            about=f"({len(self.summary['classes'])} classes)",
            statistics="Precision, recall, F1 and AUC are means over the classes.",
            weights=", for the class that the feature says most about",
            output="class's score, before the softmax" if self.summary["probabilities"] else "decision value",
        )

    def _scores(self) -> Floats:
        """Each row's map lists every class, in their order."""
        return numbers(self.predictions["probabilities"].combine_chunks().items).reshape(
            len(self.predictions), -1
        )
