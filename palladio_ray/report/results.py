"""A session's analysis, as the figures and the page read it. `outcomes/` has what depends on the outcome."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from palladio_ray.arrays import Floats, Ints, Values
from palladio_ray.config import Settings, validate
from palladio_ray.outcomes import OUTCOMES, Outcome
from palladio_ray.report.classifier import Classifier
from palladio_ray.store.summary import Summary, is_negative
from palladio_ray.wording import count, labelled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTTED = 12


def numbers(column: pa.ChunkedArray | pa.Array) -> Floats:
    """With NaN for null."""
    return np.asarray(column.cast(pa.float64()), np.float64)


def encode(column: pa.ChunkedArray) -> tuple[Ints, list[str]]:
    """Each row's position among the column's distinct values, and those values."""
    encoded = column.combine_chunks().dictionary_encode()
    return np.asarray(encoded.indices, np.int64), encoded.dictionary.to_pylist()


def _of_batch(table: pa.Table, batch: str = "regular") -> pa.Table:
    return table.filter(pc.equal(table["batch"], batch))


class Heading(NamedTuple):
    """`name` heads the CSV and `label` the page. `kind` is a format in table.js; `csv` hides the column."""

    name: str
    label: str
    kind: str = "text"


@dataclass(frozen=True)
class Wording:
    """The phrases of the page and the Methods paragraph that depend on the outcome."""

    metric: str  # the main metric, within a sentence
    values: str  # how the top features' values are plotted
    worst: str  # the heading, and `wrong` the description, of the samples that are predicted worst
    wrong: str
    output: str = "decision value"  # what a slope adds to
    about: str = ""  # after the outcome's name
    statistics: str = ""  # under the table of metrics
    weights: str = ""  # what a weight's sign means
    stratified: bool = False  # whether splits are
    weighting: str = ""  # of the samples
    built_in: str = ""  # a sentence on what built-in models do


@dataclass(frozen=True)
class Results(ABC):
    summary: Summary
    tables: Mapping[str, pa.Table]
    manifest: dict[str, Any]

    sample_headings: ClassVar[tuple[Heading, ...]]  # of a sample's outcome, and last of its error
    bounded: ClassVar[bool] = False  # whether the main metric lies between 0 and 1

    @property
    @abstractmethod
    def own_figures(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def wording(self) -> Wording: ...

    @abstractmethod
    def draw(self, name: str) -> "Figure":
        """One of its `own_figures`."""

    @staticmethod
    @abstractmethod
    def evaluated(summary: dict[str, Any]) -> list[str]:
        """An evaluation's summary as lines of text. The first is the result in one sentence."""

    def classifier(self) -> Classifier | None:
        return None

    def outcomes(self, column: pa.ChunkedArray) -> Values:
        """A column of outcomes as numbers to plot."""
        return numbers(column)

    def plotted_against(self, table: pa.Table) -> tuple[Values, list[str]]:
        """What the rows' values are plotted against: numbers, or positions among some names."""
        return self.outcomes(table["actual"]), list(self.summary["classes"])

    def directions(self, features: dict[str, list[Any]]) -> list[Any]:
        """What each feature's high values point to, from the columns of `frequencies`."""
        return features["toward"]

    @cached_property
    def settings(self) -> Settings:
        return validate(self.manifest["settings"])

    @property
    def outcome(self) -> type[Outcome]:
        return OUTCOMES[self.summary["task"]]

    @property
    def metric_label(self) -> str:
        return self.outcome.metrics[self.summary["metric"]].label

    @property
    def figures(self) -> tuple[str, ...]:
        """The figures that this session has something to show in."""
        selection = ("signature_frequencies", "manhattan") if self.summary["selects"] else ()
        return (
            *selection,
            *["top_values"] * bool(self.top_features),
            "score_distribution",
            *self.own_figures,
            *["panels"] * bool(self.summary["panel_sizes"] and not self.negative),
            *["sites"] * any(site["score"] is not None for site in self.summary["sites"]),
            *["learning"] * bool(self.summary["learning"]),
        )

    @property
    def negative(self) -> bool:
        return is_negative(self.summary)

    @cached_property
    def confirmed(self) -> list[str]:
        """To be presented as such, whatever the first release stored."""
        return [] if self.negative else self.summary["confirmed"] or []

    @cached_property
    def top_features(self) -> list[str]:
        """Those whose values are plotted: the confirmed, if any. Plots of noise look like findings."""
        names, confirmed = encode(self.tables["top_values"]["feature"])[1], set(self.confirmed)
        return (
            [] if self.negative else ([name for name in names if name in confirmed] or names)[:_MOST_PLOTTED]
        )

    def labelled(self, features: Sequence[str]) -> list[str]:
        """As a reader knows them: by their labels, and by their ids too where a label is shared."""
        table = self.tables["frequencies"].select(["feature", "label"]).drop_null()
        labels = dict(zip(*table.to_pydict().values(), strict=True))
        shared = {label for label, n in Counter(labels.values()).items() if n > 1}
        return [
            labelled(own, labels[own]) if labels.get(own) in shared else labels.get(own, own)
            for own in features
        ]

    @cached_property
    def relabelled_scores(self) -> Floats:
        """Each relabelling's mean score, where it has one: what the verdict sets the true mean against."""
        scores = self.of_batch(self.summary["metric"], "relabelled")
        known = ~np.isnan(scores)
        owner = np.unique(self.of_batch("relabelling", "relabelled")[known], return_inverse=True)[1]
        return np.bincount(owner, scores[known]) / np.bincount(owner)

    def n_experiments(self, batch: str = "regular") -> int:
        return self.summary["experiments"].get(batch, 0)

    @property
    def batches(self) -> list[str]:
        """Those of the two that are compared which it has."""
        return [batch for batch in ("regular", "permutation") if self.n_experiments(batch)]

    @property
    def value_scale(self) -> str:
        return (
            "in the input's units" if self.settings.preprocess.transform == "none" else "after the transform"
        )

    def of_batch(self, name: str, batch: str = "regular") -> Floats:
        """A column of the experiments."""
        return numbers(_of_batch(self.tables["experiments"], batch)[name])

    @cached_property
    def chosen_params(self) -> list[str]:
        return list(filter(None, _of_batch(self.tables["experiments"])["params"].to_pylist()))

    @cached_property
    def predictions(self) -> pa.Table:
        """The regular batch's."""
        return _of_batch(self.tables["predictions"])

    @property
    def pooled(self) -> str:
        tested = np.count_nonzero(numbers(self.tables["samples"]["times_tested"]))
        return f"{count(int(tested), 'sample')} in {count(self.n_experiments(), 'test set')}"

    def predicted_numbers(self, name: str) -> Floats:
        return numbers(self.predictions[name])
