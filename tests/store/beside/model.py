from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def make_estimator():
    return make_pipeline(SelectKBest(k=3), LogisticRegression())
