"""The learners' definitions in plain scikit-learn and NumPy, and tables to try them on."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.svm import SVC

from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema


def table(seed, n=60, levels=(0, 3, 0, 0, 2), n_classes=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    columns = [
        (rng.integers(count, size=n) + y * (rng.random(n) < 0.5)) % count
        if count
        else rng.normal(size=n) + y * rng.normal()
        for count in levels
    ]
    return np.column_stack(columns).astype(float), y, Schema(np.array(levels), n_classes)


def bayes(X, y, schema, weights, new):
    numeric, present = schema.levels == 0, np.unique(y)
    log_prior = np.log(np.bincount(y, weights)[present] / weights.sum())
    log_joint = np.tile(log_prior, (len(new), 1))
    if numeric.any():
        model = GaussianNB(var_smoothing=0).fit(X[:, numeric], y, weights)
        model.var_ += 0.01
        log_joint += model.predict_joint_log_proba(new[:, numeric]) - log_prior
    if not numeric.all():
        model = CategoricalNB(min_categories=schema.levels[~numeric])
        model.fit(X[:, ~numeric], y, weights)
        log_joint += model.predict_joint_log_proba(new[:, ~numeric]) - log_prior
    scores = np.zeros((len(new), schema.n_classes))
    scores[:, present] = softmax(log_joint, axis=1)
    return scores


def neighbours(X, y, schema, weights, new, k=5):
    distances = cdist(one_hot(new, schema.levels), one_hot(X, schema.levels))
    k = min(k, len(y))
    last = np.sort(distances, axis=1)[:, [k - 1]]
    tied = np.isclose(distances, last, rtol=1e-12, atol=0)
    inside = (distances < last) & ~tied
    places = inside + tied * ((k - inside.sum(axis=1)) / tied.sum(axis=1))[:, None]
    votes = (places * weights) @ np.eye(schema.n_classes)[y]
    return votes / votes.sum(axis=1, keepdims=True)


def svm(X, y, schema, weights, new, kernel="rbf"):
    X, new = one_hot(X, schema.levels), one_hot(new, schema.levels)
    scores = np.zeros((len(new), schema.n_classes))
    if len(np.unique(y)) == 1:
        scores[:, y[0]] = 1
        return scores
    model = SVC(
        kernel=kernel, gamma=1 / len(schema.levels), decision_function_shape="ovo", tol=1e-6
    )
    margins = model.fit(X, y, weights).decision_function(new)
    margins = -margins[:, None] if margins.ndim == 1 else margins
    for margin, (first, second) in zip(margins.T, combinations(model.classes_, 2), strict=True):
        scores[:, first] += expit(margin)
        scores[:, second] += expit(-margin)
    return scores / scores.sum(axis=1, keepdims=True)


def linear_svm(*arguments):
    return svm(*arguments, kernel="linear")


def logistic(X, y, schema, weights, new):
    model = LogisticRegression(tol=1e-10, max_iter=10_000)
    model.fit(one_hot(X, schema.levels), y, weights)
    scores = np.zeros((len(new), schema.n_classes))
    scores[:, model.classes_] = model.predict_proba(one_hot(new, schema.levels))
    return scores


@dataclass
class Reference:
    scores: object
    tolerance: float


# The solver stops within 0.001 of the optimum, as scikit-learn's does by default.
REFERENCES = {
    "nb": Reference(bayes, 1e-9),
    "logistic": Reference(logistic, 1e-4),
    "knn": Reference(neighbours, 1e-12),
    "svm": Reference(svm, 1e-3),
    "svm_linear": Reference(linear_svm, 3e-3),
}
