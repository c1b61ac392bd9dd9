"""What is made of class scores: the area under the ROC curve, and nonconformity."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel

_PADDING = np.iinfo(np.int64).max


def auc(y: Ints, scores: Floats) -> float:
    """The one-vs-rest mean over the classes present; NaN when there is only one."""
    present = np.flatnonzero(np.bincount(y))
    if len(present) < 2:
        return float("nan")
    labels = present[1:] if scores.shape[1] == 2 else present
    return sum(_area(scores[:, label], y == label) for label in labels) / len(labels)


def mean_fold_auc(y: Ints, scores: Floats, folds: Ints) -> float:
    """The mean AUC of the folds that hold two classes, or ½ if none does.

    `scores` is (repeats, rows, classes), from 0 to 1, and `folds` is (repeats, rows).
    """
    repeats, _, n_classes = scores.shape
    n_folds = int(folds.max(initial=0)) + 1
    folds, sizes = np.ascontiguousarray(folds), np.zeros(repeats * n_folds, dtype=np.int64)
    longest = _count_rows(folds, n_folds, sizes)
    # A key is a score's bits and then one for "own class", so one sort ranks every fold and class.
    keys = np.empty((len(sizes), 1 if n_classes == 2 else n_classes, longest), dtype=np.int64)
    bits = np.ascontiguousarray(scores, dtype=np.float64).view(np.int64)
    _fill_keys(bits, np.ascontiguousarray(y), folds, n_folds, sizes.copy(), keys)
    keys.sort()
    return _mean_area(keys, sizes)


def nonconformity(class_scores: Floats, y: Ints) -> Floats:
    """The sum of the other classes' scores: `1 - own` would round small ones to 0.

    Rounded to 40 bits, so that 0.2 + 0.4 ties with 0.6.
    """
    sums = np.empty(len(y))
    _sum_others(np.ascontiguousarray(class_scores), np.ascontiguousarray(y), sums)
    return sums


def _area(scores: Floats, own: Bools) -> float:
    mine, others = np.sort(scores[own]), np.sort(scores[~own])
    twice_won = others.searchsorted(mine, "left").sum() + others.searchsorted(mine, "right").sum()
    return float(twice_won / (2 * len(mine) * len(others)))


@kernel
def _count_rows(folds: Ints, n_folds: int, sizes: Ints) -> int:
    """Count each repeat's folds, and return the largest count."""
    for repeat in range(folds.shape[0]):
        for row in range(folds.shape[1]):
            sizes[np.uint64(repeat * n_folds + folds[repeat, row])] += 1
    longest = 0
    for size in sizes:
        longest = max(longest, size)
    return longest


@kernel
def _fill_keys(bits: Ints, y: Ints, folds: Ints, n_folds: int, room: Ints, keys: Ints) -> None:
    skipped = bits.shape[2] - keys.shape[1]
    for cell in range(len(room)):
        for column in range(keys.shape[1]):
            for t in range(room[cell], keys.shape[2]):
                keys[cell, column, t] = _PADDING
    for repeat in range(bits.shape[0]):
        for row in range(len(y)):
            own = np.uint64(repeat * n_folds + folds[repeat, row])
            room[own] -= 1
            at = np.uint64(room[own])
            for column in range(keys.shape[1]):
                label = column + skipped
                keys[own, column, at] = bits[repeat, row, np.uint64(label)] << 1 | (y[row] == label)


@kernel
def _mean_area(keys: Ints, sizes: Ints) -> float:
    total, counted = 0.0, 0
    for cell in range(len(sizes)):
        areas, present = 0.0, 0
        for column in range(keys.shape[1]):
            others, others_below, twice_won, previous = 0, 0, 0, -1
            for t in range(sizes[cell]):
                score, own = keys[cell, column, t] >> 1, keys[cell, column, t] & 1
                others_below = others_below if score == previous else others
                twice_won += own * (others_below + others)
                others += 1 - own
                previous = score
            if 0 < others < sizes[cell]:
                areas += twice_won / (2 * others * (sizes[cell] - others))
                present += 1
        if present:
            total += areas / present
            counted += 1
    return total / counted if counted else 0.5


@kernel
def _sum_others(class_scores: Floats, y: Ints, sums: Floats) -> None:
    for row in range(len(y)):
        total = 0.0
        for label in range(class_scores.shape[1]):
            total += class_scores[row, label] * (label != y[row])
        bits = np.float64(total).view(np.int64)
        sums[row] = np.int64((bits + (1 << 11)) & -(1 << 12)).view(np.float64)
