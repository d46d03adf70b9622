"""Each task's metrics. One gives a score for each of many test sets, NaN where it is undefined."""

from dataclasses import dataclass
from pkgutil import resolve_name

from palladio_ray.arrays import Floats
from palladio_ray.dataset import Task
from palladio_ray.metrics.sets import TestSets


@dataclass(frozen=True)
class Metric:
    label: str
    function: str  # MODULE:NAME, in this package
    larger_is_better: bool = True

    def compute(self, sets: TestSets) -> Floats:
        scores: Floats = resolve_name(f"{__package__}.{self.function}")(sets)
        return scores


# The first of each is the task's main metric.
_CLASSIFICATION = {
    "balanced_accuracy": Metric("Balanced accuracy", "class_metrics:balanced_accuracy"),
    "accuracy": Metric("Accuracy", "class_metrics:accuracy"),
    "precision": Metric("Precision", "class_metrics:precision"),
    "recall": Metric("Recall", "class_metrics:recall"),
    "f1": Metric("F1", "class_metrics:f1"),
    "mcc": Metric("Matthews correlation", "class_metrics:mcc"),
    "auc": Metric("AUC", "class_metrics:auc"),
}
_REGRESSION = {
    "r2": Metric("R²", "value_metrics:r2"),
    "rmse": Metric("Root mean squared error", "value_metrics:rmse", larger_is_better=False),
    "mae": Metric("Mean absolute error", "value_metrics:mae", larger_is_better=False),
}
METRICS: dict[Task, dict[str, Metric]] = {
    "binary": _CLASSIFICATION,
    "multiclass": _CLASSIFICATION,
    "regression": _REGRESSION,
}
