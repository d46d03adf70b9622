"""What is predicted. Each type of outcome is one module, and answers for itself."""

from palladio_ray.arrays import Ints
from palladio_ray.outcomes.base import Link, Outcome, Prediction
from palladio_ray.outcomes.binary import Binary
from palladio_ray.outcomes.multiclass import Multiclass
from palladio_ray.outcomes.regression import Regression
from palladio_ray.outcomes.survival import Survival

__all__ = ["OUTCOMES", "Link", "Outcome", "Prediction", "Regression", "Survival", "classified"]

OUTCOMES: dict[str, type[Outcome]] = {kind.task: kind for kind in (Binary, Multiclass, Regression, Survival)}


def classified(codes: Ints, classes: tuple[str, ...]) -> Outcome:
    return (Binary if len(classes) == 2 else Multiclass)(codes, classes)
