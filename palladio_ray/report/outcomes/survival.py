"""How risk scores are drawn and worded."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from palladio_ray.arrays import Floats, Ints, Mask
from palladio_ray.config.model import CUSTOM
from palladio_ray.metrics.survival_metrics import FollowedSets
from palladio_ray.outcomes import Survival
from palladio_ray.report.results import Heading, Results, Wording, encode, numbers
from palladio_ray.wording import count, number, p_value, shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_RATIOS = 20
_MOST_CASES = 50_000  # of the test sets, for a curve of means


class SurvivalResults(Results):
    bounded = True
    sample_headings = (
        Heading("actual", "Time", "value"),
        Heading("event", "Event", "flag"),
        Heading("risk_group", "Risk group"),
        Heading("error", "Pairs in the wrong order", "bar"),
    )

    @property
    def own_figures(self) -> tuple[str, ...]:
        return "kaplan_meier", "time_auc", *["hazard_ratios"] * bool(self._ratio_features)

    @property
    def wording(self) -> Wording:
        target, events = shorten(self.summary["target"]), count(self._study.n_events, "event")
        return Wording(
            metric=f"concordance ({self.metric_label})",
            about=f"(survival, {events})",
            output="log hazard",
            values=f", by its state at the median event time, {target} = {self._study.horizon:.4g}",
            worst="Worst ranked",
            wrong="nearly always ranked on the wrong side of the others",
            statistics="Harrell's C is the share of pairs in which the sample with the earlier event was "
            "given the higher risk; Uno's C weighs the pairs for censoring. The AUC sets the events up to "
            f"{target} = {self._study.horizon:.4g} against the samples followed beyond it.",
            weights="; a positive one means a higher risk, and a hazard ratio above 1",
            stratified=True,
            built_in=f"There were {events}. Tied times were handled by Breslow's method (Breslow 1974)"
            f"{', each stratum had its own baseline hazard,' * bool(self.summary['n_strata'])} and the inner "
            "folds' held-out scores were pooled into one partial likelihood.",
        )

    def draw(self, name: str) -> "Figure":
        from palladio_ray.report import survival_figures

        target = self.summary["target"]
        if name == "kaplan_meier":
            groups = self.tables["samples"]["risk_group"].to_pylist()
            title = f"Risk groups from held-out predictions{self._test}"
            return survival_figures.kaplan_meier(self._study, groups, target, title)
        if name == "time_auc":
            return survival_figures.time_auc(
                self._study, self._sets.auc_at, target, f"Mean of {count(self.n_experiments(), 'test set')}"
            )
        return survival_figures.hazard_ratios(
            self.labelled(self._ratio_features), self._weights(), bool(self.confirmed)
        )

    def plotted_against(self, table: pa.Table) -> tuple[Ints, list[str]]:
        """Not the time, which would show a sample that was censored early as an early event."""
        outcome, horizon = _outcomes(table), self._study.horizon or 0.0
        states = np.where(outcome.times > horizon, 0, np.where(outcome.events, 1, 2))
        names = [f"No event by {horizon:.4g}", f"Event by {horizon:.4g}", "Censored by then"]
        return states, names[: max(states.max(), 1) + 1]

    @staticmethod
    def evaluated(summary: dict[str, Any]) -> list[str]:
        cases = f"{count(summary['n_cases'], summary['unit'])} with {count(summary['n_events'], 'event')}"
        lines = [
            f"Over {cases}, Harrell's C is {number(summary['c_index'])}.",
            f"Uno's C is {number(summary['uno_c'])}.",
        ]
        for own in summary["times"]:
            line = f"At {own['time']:g}: AUC {number(own['auc'])}"
            if own["predicted"] is not None:
                line += (
                    f"; survival predicted {number(own['predicted'])}, observed {number(own['observed'])}; "
                    f"Brier score {number(own['brier'])}"
                )
            lines.append(f"{line}.")
        return lines

    @cached_property
    def _study(self) -> Survival:
        return _outcomes(self.tables["samples"])

    @property
    def _test(self) -> str:
        if self.summary["p_value"] is None:
            return ""
        beyond = ", beyond the covariates" * bool(self.summary["covariates"])
        return f"; p = {p_value(self.summary['p_value'], 3)} by relabelling{beyond}"

    @cached_property
    def _sets(self) -> FollowedSets:
        sizes = np.unique_counts(self.predicted_numbers("experiment")).counts
        sizes = sizes[: max(np.count_nonzero(sizes.cumsum() <= _MOST_CASES), 1)]
        rows = self.predictions.slice(0, sizes.sum())
        return _outcomes(rows).test_sets(sizes, numbers(rows["predicted"]), np.empty((len(rows), 0)))

    @cached_property
    def _ratio_features(self) -> list[str]:
        """The confirmed, or else the signature. A user's model need not be one of hazards."""
        if self.negative or self.settings.model.name == CUSTOM:
            return []
        table = self.tables["frequencies"].select(["feature", "hazard_ratio"]).drop_null()
        numeric = set(table["feature"].to_pylist())
        return [name for name in self.confirmed or self.summary["signature"] if name in numeric][
            :_MOST_RATIOS
        ]

    def _weights(self) -> list[Floats]:
        table = self.tables["selections"]
        (batch, batches), (feature, features) = encode(table["batch"]), encode(table["feature"])
        regular: Mask = batch == batches.index("regular")
        weights = numbers(table["weight"])
        return [weights[regular & (feature == features.index(name))] for name in self._ratio_features]


def _outcomes(table: pa.Table) -> Survival:
    return Survival(np.column_stack([numbers(table["actual"]), numbers(table["event"])]))
