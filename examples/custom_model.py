"""PALLADIO's own example: a linear SVM with recursive feature elimination, tuned by a grid search.

    palladio-ray run examples/custom_model.toml --out custom

The search gets its folds from [cv]. `model.name = "svm_rfe"` fits the same model much faster.
"""

from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC


def make_estimator():
    grid = {"n_features_to_select": [10, 20, 50], "estimator__C": [0.001, 0.1]}
    return GridSearchCV(RFE(LinearSVC(), step=0.3), grid, scoring="balanced_accuracy")
