import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Spy(ClassifierMixin, BaseEstimator):
    """An outside transfer method that shows what it is given."""

    calls = []  # noqa: RUF012

    def fit(self, X, y, source=None):
        self.classes_, self.given_ = np.unique(y), (X, y, source)
        return self

    def predict_proba(self, X):
        self.calls.append((*self.given_, X))
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))


class Broken(Spy):
    def fit(self, X, y, source=None):
        raise RuntimeError("out of\nluck")
