import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from palladio_ray import estimators
from palladio_ray.config import Settings
from palladio_ray.errors import InputError
from tests.support.trainings import simulate

# scikit-learn's checks make no survival outcomes, so ElasticNetCox is tested in models/test_cox.py.
NAMES = [name for name in estimators.__all__ if name != "ElasticNetCox"]
EVERY = pytest.mark.parametrize("kind", [getattr(estimators, name) for name in NAMES])


@EVERY
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


@EVERY
def test_coefficients_are_in_the_inputs_units(kind):
    training = simulate(classes=0 if "Regressor" in kind.__name__ else 2)
    X, y = training.X[training.rows], training.outcome.values
    estimator = kind().fit(X, y, groups=np.arange(len(y)) // 3)
    output = (X @ estimator.coef_.T + estimator.intercept_).ravel()
    if hasattr(estimator, "predict_proba"):
        assert estimator.predict_proba(X)[:, 1] == pytest.approx(1 / (1 + np.exp(-output)))
    else:
        assert getattr(estimator, "decision_function", estimator.predict)(X) == pytest.approx(output)
    assert estimator.get_support()[:3].all()
    assert np.array_equal(estimator.support_, estimator.coef_.ravel() != 0)


def test_parameters_are_the_settings():
    training = simulate()
    X, y = training.X[training.rows], training.outcome.values
    assert estimators.L1L2Classifier().ridge == Settings().model.ridge
    svm = estimators.SvmRfeClassifier(C=np.array([0.5]), sizes=4, step=2, scoring="auc").fit(X, y)
    assert svm.best_params_ == {"C": 0.5, "size": 4}
    assert svm.cv_results_["auc"][0] > 0.7
    with pytest.raises(InputError, match=r"model\.l1_ratio cannot be 2"):
        estimators.ElasticNetClassifier(l1_ratio=2).fit(X, y)
