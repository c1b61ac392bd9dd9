"""Algorithm 3 of Zhou et al. as one would write it with scikit-learn: the slow side of a ratio."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Prepared

Scorer = Callable[[Floats, Ints, Floats, Ints], Floats]
"""From training rows, their labels, new rows and the features' levels, to class scores."""


def _bayes(X: Floats, y: Ints, new: Floats, levels: Ints) -> Floats:
    numeric = levels == 0
    gaussian = GaussianNB(var_smoothing=0).fit(X[:, numeric], y)
    gaussian.var_ += 0.01
    log_joint = gaussian.predict_joint_log_proba(new[:, numeric])
    if not numeric.all():
        counted = CategoricalNB(min_categories=levels[~numeric], fit_prior=False)
        log_joint += counted.fit(X[:, ~numeric], y).predict_joint_log_proba(new[:, ~numeric])
    return softmax(log_joint, axis=1)


def _neighbours(X: Floats, y: Ints, new: Floats, levels: Ints) -> Floats:
    return KNeighborsClassifier().fit(X, y).predict_proba(new)


def _svm(X: Floats, y: Ints, new: Floats, levels: Ints) -> Floats:
    model = SVC(gamma=1 / len(levels), decision_function_shape="ovo").fit(X, y)
    margins = model.decision_function(new)
    margins = -margins[:, None] if margins.ndim == 1 else margins
    scores = np.zeros((len(new), len(model.classes_)))
    for margin, (first, second) in zip(margins.T, combinations(model.classes_, 2), strict=True):
        scores[:, first] += expit(margin)
        scores[:, second] += expit(-margin)
    return scores / margins.shape[1]


def _tree(X: Floats, y: Ints, new: Floats, levels: Ints) -> Floats:
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    return tree.fit(X, y).predict_proba(new)


def _logistic(X: Floats, y: Ints, new: Floats, levels: Ints) -> Floats:
    return LogisticRegression(max_iter=1000).fit(X, y).predict_proba(new)


SCORERS: dict[str, Scorer] = {
    "nb": _bayes,
    "logistic": _logistic,
    "knn": _neighbours,
    "svm": _svm,
    "c45": _tree,
}


def plain_subset_score(prepared: Prepared, classifier: str, features: Ints) -> tuple[float, int]:
    """The search score, and how many source rows PASS kept. Every class needs five target rows."""
    rows, levels = prepared.target.joined(prepared.source), prepared.schema.levels[features]
    X = rows.X[:, features] if classifier == "nb" else one_hot(rows.X[:, features], levels)
    y, m = rows.y, len(prepared.target)

    def scores(train: Ints, test: Ints) -> Floats:
        return SCORERS[classifier](X[train], y[train], X[test], levels)

    left_out = [scores(train, test) for train, test in LeaveOneOut().split(X[:m])]
    beliefs = np.vstack([*left_out, scores(np.arange(m), np.arange(m, len(y)))])
    beliefs[np.arange(len(y)), y] = 0
    target, source = np.split(beliefs.sum(axis=1), [m])

    cuts = []
    for label in np.unique(y):
        own, members = target[y[:m] == label], np.flatnonzero(y[m:] == label)
        order = members[np.argsort(source[members], kind="stable")]
        ordered = source[order, None]
        p = ((own > ordered).sum(axis=1) + (own == ordered).sum(axis=1) / 2 + 1) / (len(own) + 1)
        cuts.append(order[np.cumsum(p) / np.arange(1, len(p) + 1) >= 0.5])
    kept = np.concatenate(cuts)

    pooled, areas = np.concatenate([np.arange(m), m + kept]), []
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
    for train, test in folds.split(pooled, y[pooled]):
        found = scores(pooled[train], pooled[test])
        found = found[:, 1] if found.shape[1] == 2 else found
        areas.append(roc_auc_score(y[pooled[test]], found, multi_class="ovr"))
    return float(np.mean(areas)), len(kept)
