"""The area under the ROC curve, as the searches and the comparison use it."""

import numpy as np
from scipy.stats import rankdata

from tfs_core.arrays import Floats, Ints


def auc(y: Ints, scores: Floats) -> float:
    """The one-vs-rest mean over the classes present; NaN when there is only one."""
    present = np.unique(y)
    if len(present) < 2:
        return float("nan")
    areas = []
    for label in present[1:] if scores.shape[1] == 2 else present:
        own = y == label
        rank_sum = rankdata(scores[:, label])[own].sum()
        areas.append((rank_sum - own.sum() * (own.sum() + 1) / 2) / (own.sum() * (~own).sum()))
    return float(np.mean(areas))


def mean_fold_auc(y: Ints, scores: Floats, folds: Ints) -> float:
    """The mean AUC of the folds that hold two classes, or ½ if none does.

    `scores` is (repeats, rows, classes) and `folds` is (repeats, rows).
    """
    areas = np.array(
        [
            auc(y[repeat == fold], out_of_fold[repeat == fold])
            for out_of_fold, repeat in zip(scores, folds, strict=True)
            for fold in np.unique(repeat)
        ]
    )
    return 0.5 if np.isnan(areas).all() else float(np.nanmean(areas))
