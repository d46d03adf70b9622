import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFE, RFECV, SelectKBest, mutual_info_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from palladio_ray.errors import InputError
from tests.support.trainings import fitted, inner_splits, model_for, outcome_of, simulate, unseen

CS = {"C": [0.01, 1]}
SELECTING = make_pipeline(SelectKBest(k=5), LogisticRegression())


def plain(estimator, training):
    """What a user's own loop does, given the same folds and seed."""
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "cv":
            estimator.set_params(**{name: inner_splits(training)})
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: training.seed})
    return estimator.fit(training.X[training.rows], training.outcome.values)


@pytest.mark.parametrize(
    ("classes", "estimator"),
    [
        (2, GridSearchCV(RFE(LinearSVC(), step=0.3), {"n_features_to_select": [3, 9]}, cv=2)),
        (3, GridSearchCV(SELECTING, {"selectkbest__k": [2, 9]}, scoring="neg_log_loss", n_jobs=-1)),
        (2, GridSearchCV(SVC(), CS, scoring={"a": "accuracy", "b": "roc_auc"}, refit="b")),
        (2, RandomizedSearchCV(LinearSVC(), {"C": loguniform(1e-4, 1)}, n_iter=3)),
        (2, HalvingGridSearchCV(LinearSVC(), {"C": [1e-3, 0.1, 1]}, factor=2, min_resources=18)),
        (3, make_pipeline(StandardScaler(), GridSearchCV(LinearSVC(), CS))),
        (3, RandomForestClassifier(5)),
        (2, RFECV(RidgeClassifier(), step=15)),
        (0, GridSearchCV(Lasso(), {"alpha": [0.1, 1]})),
        (0, LassoCV(alphas=4, eps=0.1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_gives_exactly_what_a_plain_loop_gives(classes, estimator):
    training = simulate(classes=classes)
    fit = fitted(training, estimator)
    expected = plain(
        clone(estimator).set_params(n_jobs=None) if hasattr(estimator, "n_jobs") else estimator, training
    )
    X, prediction = training.X[unseen(training)], fit.predict(training.X, unseen(training))
    assert np.array_equal(prediction.predicted, expected.predict(X))
    assert prediction.probabilities == hasattr(expected, "predict_proba")
    if prediction.probabilities:
        assert np.array_equal(prediction.scores, expected.predict_proba(X)[:, int(classes == 2) :])
    elif classes:
        assert np.array_equal(prediction.scores.squeeze(), expected.decision_function(X))
    search = expected[-1] if isinstance(expected, Pipeline) else expected
    chosen = {
        key: values[fit.search.chosen] for key, values in json.loads(json.dumps(fit.search.grid)).items()
    }
    assert chosen == getattr(search, "best_params_", {})
    if chosen:
        assert fit.search.scores[fit.search.chosen] == search.best_score_


def test_preprocessing_is_a_pipeline_inside_the_search():
    training = simulate(missing=0.1)
    sections = {"preprocess": {"scale": "standardise", "filter": "univariate", "keep": 6}}
    fit = fitted(training, LogisticRegression(), model={"grid": CS}, cv={"scoring": "auc"}, **sections)
    steps = make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), SelectKBest(k=6), LogisticRegression()
    )
    expected = plain(GridSearchCV(steps, {"logisticregression__C": CS["C"]}, scoring="roc_auc"), training)
    assert fit.search.scores == pytest.approx(expected.cv_results_["mean_test_score"])
    assert fit.selection.columns.tolist() == expected.best_estimator_[2].get_support(indices=True).tolist()
    assert fit.selection.weights == pytest.approx(expected.best_estimator_[3].coef_.T)
    scores = fit.predict(training.X, unseen(training)).scores
    assert scores == pytest.approx(expected.predict_proba(training.X[unseen(training)])[:, 1:])


@pytest.mark.parametrize(
    "own", [make_pipeline(SimpleImputer(), LogisticRegression()), RandomForestClassifier(5)]
)
def test_missing_values_are_left_to_an_estimator_that_takes_them(own):
    training = simulate(missing=0.2)
    scores = fitted(training, own).predict(training.X, unseen(training)).scores
    assert np.array_equal(scores, plain(own, training).predict_proba(training.X[unseen(training)])[:, 1:])


def test_a_value_missing_only_at_prediction_takes_the_training_median():
    training, X = simulate(), np.full((1, 40), np.nan)
    fit, median = fitted(training, LinearSVC()), np.median(training.X[training.rows], axis=0)[None]
    assert fit.predict(X, np.array([0])).scores == pytest.approx(fit.predict(median, np.array([0])).scores)


def test_an_error_metric_is_minimised_and_undefined_folds_are_left_out():
    training = simulate(classes=0)
    fit = fitted(training, Ridge(), model={"grid": {"alpha": [1e6, 10]}}, cv={"scoring": "mae"})
    expected = plain(GridSearchCV(Ridge(), {"alpha": [1e6, 10]}, scoring="neg_mean_absolute_error"), training)
    assert fit.search.scores == pytest.approx(-expected.cv_results_["mean_test_score"])
    assert fit.search.chosen == expected.best_index_ == 1

    training = simulate()
    lacking = replace(
        training, outcome=outcome_of(np.where(training.folds == 0, 0, training.outcome.values), 2)
    )
    assert np.isfinite(fitted(lacking, SVC(), model={"grid": CS}, cv={"scoring": "auc"}).search.scores).all()
    with pytest.raises(InputError, match="undefined on an inner fold"):
        fitted(lacking, GridSearchCV(SVC(), CS, scoring="roc_auc"))


class Witness(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a group, the value of column 0, that it was fitted on."""

    def __init__(self, C=1):
        self.C = C

    def fit(self, X, y):
        self.seen_, self.classes_ = set(X[:, 0]), np.unique(y)
        return self

    def predict(self, X):
        assert not self.seen_ & set(X[:, 0]), "a group is on both sides"
        return np.zeros(len(X), dtype=int)


def test_no_search_divides_a_group():
    training = simulate(folds=4)
    X = training.X.copy()
    X[training.rows, 0] = training.folds
    nested = GridSearchCV(GridSearchCV(Witness(), CS, cv=2), {"estimator__C": [1]}, cv=3)
    assert fitted(replace(training, X=X), nested).search.scoring == "accuracy"
    with pytest.raises(AssertionError, match="both sides"):
        nested.set_params(error_score="raise", estimator__error_score="raise").fit(
            X[training.rows], training.outcome.values
        )
    stack = StackingClassifier([("inner", GridSearchCV(SVC(), CS))])
    with pytest.raises(InputError, match="could divide a group"):
        fitted(training, stack)


def test_a_failed_candidate_fails_the_fit():
    with pytest.raises(ValueError, match="not supported"):
        fitted(simulate(), GridSearchCV(LinearSVC(penalty="l1"), {"loss": ["squared_hinge", "hinge"]}))


def test_doubts_become_the_warning_and_prints_go_to_standard_error(capsys):
    fit = fitted(simulate(), GridSearchCV(LogisticRegression(), {"max_iter": [1, 500]}, verbose=2))
    assert "failed to converge" in fit.warning
    out, err = capsys.readouterr()
    assert not out and "Fitting 3 folds" in err
    assert fitted(simulate(), LogisticRegression()).warning is None


def test_even_global_randomness_comes_from_the_seed():
    training = simulate(p=8)
    training = replace(training, X=training.X.round())
    estimator = make_pipeline(SelectKBest(mutual_info_classif, k=4), DecisionTreeClassifier())
    one, same, other = (fitted(replace(training, seed=seed), estimator).prepared.fitted for seed in (1, 1, 2))
    assert one[0].scores_.tolist() == same[0].scores_.tolist() != other[0].scores_.tolist()
    assert (one[1].random_state, other[1].random_state) == (1, 2)


def test_classes_are_weighted_only_when_asked():
    training = simulate()
    for asked, expected in (({}, None), ({"class_weight": "balanced"}, "balanced")):
        assert fitted(training, SELECTING, model=asked).prepared.fitted[-1].class_weight == expected


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), SELECTING),
        GridSearchCV(RFE(LogisticRegression(), step=10), {"n_features_to_select": [5]}),
    ],
)
def test_covariates_pass_the_selectors(estimator):
    training = simulate(covariates=2)
    fit, test = fitted(training, estimator), unseen(training)
    assert len(fit.selection.columns) == 5 and fit.selection.columns.max() < 40
    for column in (40, 41):
        moved = training.X + (np.arange(42) == column)
        assert (fit.predict(moved, test).scores != fit.predict(training.X, test).scores).all()


def test_an_estimator_that_could_drop_a_covariate_is_refused():
    with pytest.raises(InputError, match="Lasso selects by itself"):
        model_for("regression", make_pipeline(StandardScaler(), Lasso()), data={"covariates": "age"})
    picker = ColumnTransformer([("first", "passthrough", slice(9))])
    with pytest.raises(InputError, match="leaves a covariate out"):
        fitted(simulate(covariates=1), make_pipeline(picker, LinearSVC()))


@pytest.mark.parametrize(
    ("estimator", "sections", "message"),
    [
        (SVC, {}, r"instance of it: SVC\(\)"),
        ("svm", {}, "gives a str"),
        (StandardScaler(), {}, "no method 'predict'"),
        (make_pipeline(StandardScaler()), {}, "cannot predict"),
        (Ridge(), {}, "is a regressor, but the task is binary"),
        (SVC(C=-1), {}, "'C' parameter of SVC must be"),
        (SVC(), {"model": {"params": {"kernal": "rbf"}}}, "Did you mean 'kernel'"),
        (SVC(), {"model": {"grid": {"c": [1]}}}, "Did you mean 'C'"),
        (SELECTING, {"model": {"grid": {"selectkbest__k": [1, -1]}}}, "'k' parameter"),
        (GridSearchCV(SVC(), {"C": 1}), {}, "needs to be a list"),
        (GridSearchCV(SVC(), CS, scoring="auc"), {}, "'scoring' parameter"),
        (GridSearchCV(SVC(), CS, scoring=["f1", "recall"]), {}, "several scores"),
        (GridSearchCV(SVC(), CS), {"model": {"grid": CS}}, "already a search"),
        (SVC(), {"cv": {"scoring": "auc"}}, "cv.scoring has no effect"),
        (Witness(), {"model": {"class_weight": "balanced"}}, "no class_weight"),
        (make_pipeline(ColumnTransformer([]), SVC()), {"preprocess": {"filter": "variance"}}, "by position"),
    ],
)
def test_mistakes_are_named_before_any_fit(estimator, sections, message):
    with pytest.raises(InputError, match=message):
        model_for("binary", estimator, **sections)
