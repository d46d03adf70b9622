"""Each outcome's figures and wording, as its own type of `Results`."""

from palladio_ray.report.outcomes.classes import BinaryResults, MulticlassResults
from palladio_ray.report.outcomes.regression import RegressionResults
from palladio_ray.report.outcomes.survival import SurvivalResults
from palladio_ray.report.results import Results

RESULTS: dict[str, type[Results]] = {
    "binary": BinaryResults,
    "multiclass": MulticlassResults,
    "regression": RegressionResults,
    "survival": SurvivalResults,
}
