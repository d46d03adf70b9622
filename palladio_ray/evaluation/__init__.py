"""The performance of predictions that were made elsewhere: a table in, a summary and a report out."""

from palladio_ray.evaluation.classes import evaluate_classes
from palladio_ray.evaluation.result import Evaluation
from palladio_ray.evaluation.table import Request, evaluate_table
from palladio_ray.evaluation.values import evaluate_values
from palladio_ray.metrics.cases import Cases

__all__ = ["Cases", "Evaluation", "Request", "evaluate_classes", "evaluate_table", "evaluate_values"]
