"""The area under the ROC curve, as the searches and the comparison use it."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.data.folds import sort_into_cells
from tfs_core.jit import kernel

# Up to this many rows a fold, comparing every pair in vector registers beats sorting.
_PAIRWISE_ROWS = 600


def auc(y: Ints, scores: Floats) -> float:
    """The one-vs-rest mean over the classes present; NaN when there is only one."""
    present = np.flatnonzero(np.bincount(y))
    if len(present) < 2:
        return float("nan")
    labels = present[1:] if scores.shape[1] == 2 else present
    return sum(_area(scores[:, label], y == label) for label in labels) / len(labels)


def mean_fold_auc(y: Ints, scores: Floats, folds: Ints) -> float:
    """The mean AUC of the folds that hold two classes, or ½ if none does.

    `scores` is (repeats, rows, classes) and `folds` is (repeats, rows).
    """
    n_folds = int(folds.max(initial=0)) + 1
    if len(y) <= _PAIRWISE_ROWS * n_folds:
        order, starts = sort_into_cells(folds, y, n_folds, scores.shape[2])
        return _mean_pairwise_auc(np.ascontiguousarray(scores), order, starts, np.empty(len(y)))
    areas = np.array(
        [
            auc(y[repeat == fold], out_of_fold[repeat == fold])
            for out_of_fold, repeat in zip(scores, folds, strict=True)
            for fold in range(n_folds)
        ]
    )
    return 0.5 if np.isnan(areas).all() else float(np.nanmean(areas))


def _area(scores: Floats, own: Bools) -> float:
    mine, others = np.sort(scores[own]), np.sort(scores[~own])
    twice_won = others.searchsorted(mine, "left").sum() + others.searchsorted(mine, "right").sum()
    return float(twice_won / (2 * len(mine) * len(others)))


@kernel
def _mean_pairwise_auc(scores: Floats, order: Ints, starts: Ints, column: Floats) -> float:
    n_classes = scores.shape[2]
    total, counted = 0.0, 0
    for repeat in range(scores.shape[0]):
        for cell in range(0, starts.shape[1] - 1, n_classes):
            first = starts[repeat, cell]
            members = order[repeat, first : starts[repeat, cell + n_classes]]
            areas, present = 0.0, 0
            for label in range(1 if n_classes == 2 else 0, n_classes):
                low = starts[repeat, cell + label] - first
                high = starts[repeat, cell + label + 1] - first
                pairs = (high - low) * (len(members) - high + low)
                if pairs == 0:
                    continue
                for t in range(len(members)):
                    column[t] = scores[repeat, np.uint64(members[t]), label]
                mine = column[low:high]
                lead = _lead(mine, column[:low]) + _lead(mine, column[high : len(members)])
                areas += (pairs + lead) / (2 * pairs)
                present += 1
            if present:
                total += areas / present
                counted += 1
    return total / counted if counted else 0.5


@kernel
def _lead(ours: Floats, theirs: Floats) -> int:
    """Pairs won less pairs lost. The longer array goes in the inner loop, which is vectorised."""
    sign = 1
    if len(ours) > len(theirs):
        ours, theirs, sign = theirs, ours, -1
    lead = 0
    for i in range(len(ours)):
        value = ours[i]
        for j in range(len(theirs)):
            lead += (value > theirs[j]) - (value < theirs[j])
    return sign * lead
