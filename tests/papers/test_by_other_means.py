"""Stored cells that are far from the published ones, worked out again with scikit-learn alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tfs_core.evaluation.cross_validation import plan_folds
from tfs_core.papers.readings import paper_domains
from tfs_core.papers.stored import CELL, stored


def svm_alone(train, y, test, *_):
    model = SVC(gamma=1 / 29, tol=1e-6).fit(train, y)
    return model.decision_function(test)


def bayes_after_fmmd(train, y, test, source, y_source):
    gaps = (train.mean(axis=0) - source.mean(axis=0)) ** 2
    kept = gaps / np.linalg.norm(gaps) <= 0.1
    X = np.vstack([train, source])[:, kept]
    model = GaussianNB(var_smoothing=0.01 / X.var(axis=0).max()).fit(X, np.append(y, y_source))
    return model.predict_log_proba(test[:, kept]) @ [-1, 1]


@pytest.mark.parametrize(
    ("cell", "scores"),
    [
        (("student1", "svm", "target_only"), svm_alone),
        (("landmine", "nb", "fmmd"), bayes_after_fmmd),
    ],
)
def test_the_first_repeat(data_dir, cell, scores):
    d = paper_domains(cell[0], 0)
    target = d.target.iloc[d.problem.target.positions]
    both = pd.concat([target, d.source])[d.features]
    numeric = both.columns[d.problem.schema.levels == 0]
    table = pd.get_dummies(both, columns=both.columns.difference(numeric), dtype=float)
    y, aucs = target[d.label].to_numpy(dtype=int), []
    for fold in range(10):
        held = plan_folds(d.problem, 10, 1, 0).numbers[0] == fold
        scaled = table.astype(float)
        scaled[numeric] = StandardScaler().fit(target[numeric][~held]).transform(both[numeric])
        X, source = np.split(scaled.to_numpy(), [len(y)])
        found = scores(X[~held], y[~held], X[held], source, d.source[d.label].to_numpy(dtype=int))
        aucs.append(roc_auc_score(y[held], found))
    kept = stored("conformal").table.set_index(CELL).loc[cell, "samples"]
    assert aucs == pytest.approx(kept[:10], abs=1e-3)
