"""An experiment with scikit-survival's Coxnet: the loop that a user would write, on one path of penalties."""

import warnings

import numpy as np


def coxnet_path(X, outcome, alphas, l1_ratio, **options):
    """Coefficients by feature and penalty. It may end its path early."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis

    with warnings.catch_warnings(action="ignore"):
        model = CoxnetSurvivalAnalysis(alphas=alphas, l1_ratio=l1_ratio, copy_X=False, **options)
        return model.fit(X, outcome.for_estimators).coef_


def coxnet_experiment(X, training, test, alphas, l1_ratio):
    """The place of the penalty that it chooses."""

    def scores(inside, new):
        values = X[training.rows[inside]]
        centre, spread = values.mean(axis=0), values.std(axis=0)
        path = coxnet_path((values - centre) / spread, training.outcome[inside], alphas, l1_ratio)
        return ((X[new] - centre) / spread @ path).T

    held_out = np.full((len(alphas), len(training.rows), 1), np.nan)
    for fold in np.unique(training.folds):
        out = training.folds == fold
        own = scores(~out, training.rows[out])
        held_out[: len(own), out, 0] = own
    scores(training.folds >= 0, test)
    return int(np.nanargmin(training.outcome.losses(held_out).sum(axis=1)))
