"""A default session's site scores, against a plain loop that tunes the penalty itself.

python -m benchmarks.sites. The loop shares the session's preprocessing and inner folds, without which two
tuned models differ by chance. It tries every penalty, each fitted from nothing.
"""

import numpy as np
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.preprocessing import SITES, study
from benchmarks.studies import stored
from palladio_ray.analysis.sites import site_rows
from palladio_ray.estimators import ElasticNetClassifier
from palladio_ray.experiments.bench import _INNER, Bench


def plain_score(bench: Bench, site: int) -> float:
    data = bench.dataset
    train, test = np.flatnonzero(data.strata != site), np.flatnonzero(data.strata == site)
    adjustment = bench.adjuster.learn(data.X, train, data.columns)
    X, y = adjustment.apply(data.X, train), data.y[train]
    folds = PredefinedSplit(bench.design.inner(train, y, bench._rng(_INNER, ("site", site))))

    def loss(alpha: float) -> float:
        held_out = cross_val_predict(
            ElasticNetClassifier(alphas=alpha), X, y, cv=folds, method="predict_proba"
        )
        return log_loss(y, held_out, sample_weight=compute_sample_weight("balanced", y))

    best = min(ElasticNetClassifier().fit(X, y).cv_results_["alpha"], key=loss)
    predicted = ElasticNetClassifier(alphas=best).fit(X, y).predict(adjustment.apply(data.X, test))
    return balanced_accuracy_score(data.y[test], predicted)


if __name__ == "__main__":
    print("| study | site | samples | session | plain loop |\n|---|---|---|---|---|")
    for name in ("crc_5cohorts", "alzheimer_csf"):
        bench = study(name, {}, SITES[name])
        for site, row in enumerate(site_rows([stored(bench, "site", len(bench.dataset.strata_names))])):
            scores = f"{row['score']:.4f} | {plain_score(bench, site):.4f}"
            print(f"| {name} | {row['site']} | {row['n_samples']} | {scores} |", flush=True)
