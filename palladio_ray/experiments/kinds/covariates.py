"""A regular experiment's split, with an unpenalised linear model of the covariates alone."""

import numpy as np

from palladio_ray.arrays import Ints
from palladio_ray.config import Settings, validate
from palladio_ray.dataset import Dataset
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds.base import Kind
from palladio_ray.experiments.results import Result, tested
from palladio_ray.models import build_model


class Covariates(Kind):
    extended_by, scored = "experiments.regular", True

    def numbers(self, dataset: Dataset, settings: Settings) -> list[range]:
        return [range(settings.experiments.regular if dataset.covariates.names else 0)]

    def run(self, bench: Bench, number: int) -> Result:
        outcome, columns = bench.dataset.outcome, bench.dataset.columns
        settings = validate({"model": {"class_weight": bench.settings.model.class_weight, "n_alphas": 1}})
        X, model = (
            np.ascontiguousarray(bench.dataset.X[:, columns.covariates]),
            build_model(settings, type(outcome)),
        )
        train, test = bench.split(("regular", 0), number)
        fit = bench.fit(("regular", number), train, outcome[train], X, columns[columns.covariates], model)
        return tested(number, fit, X, outcome, test)

    def regular_split(self, numbers: Ints, settings: Settings) -> Ints:
        return numbers


KIND = Covariates()
