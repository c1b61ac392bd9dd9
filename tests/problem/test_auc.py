import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tfs_core.problem.class_scores import auc, mean_fold_auc


def plain_auc(y, scores):
    return np.mean([roc_auc_score(y == label, scores[:, label]) for label in np.unique(y)])


@pytest.mark.parametrize(("n", "n_classes"), [(14, 2), (30, 6), (300, 2), (300, 3), (4000, 3)])
def test_matches_scikit_learn_with_ties_and_absent_classes(n, n_classes):
    rng = np.random.default_rng(n)
    y, folds = rng.integers(n_classes, size=n), rng.integers(4, size=(2, n))
    scores = rng.multinomial(8, np.ones(n_classes) / n_classes, size=(2, n)) / 8
    areas = [
        plain_auc(y[repeat == fold], out_of_fold[repeat == fold])
        for repeat, out_of_fold in zip(folds, scores, strict=True)
        for fold in range(4)
        if len(set(y[repeat == fold])) > 1
    ]
    assert auc(y, scores[0]) == pytest.approx(plain_auc(y, scores[0]))
    assert mean_fold_auc(y, scores, folds) == pytest.approx(np.mean(areas))


def test_one_class_has_no_area():
    y, scores = np.array([0, 0, 1, 1]), np.full((4, 2), 0.5)
    assert np.isnan(auc(y[:2], scores[:2]))
    assert mean_fold_auc(y, scores[None], y[None]) == 0.5
