"""The measures that stand beside the AUC, and the papers' own test."""

import numpy as np
from scipy import stats

from tfs_core.arrays import Floats, Ints

METRICS = ("balanced_accuracy", "average_precision", "brier")


def side_metrics(y: Ints, scores: Floats, folds: Ints) -> dict[str, float]:
    """Each of `METRICS` on the rows tested in a repeat, averaged over the repeats."""
    tested = folds >= 0
    repeats = [
        (y[rows], found[rows]) for rows, found in zip(tested, scores, strict=True) if rows.any()
    ]
    if not repeats:
        return dict.fromkeys(METRICS, np.nan)
    values = [[_balanced_accuracy(*r), _average_precision(*r), _brier(*r)] for r in repeats]
    means = np.average(values, axis=0, weights=[len(labels) for labels, _ in repeats])
    return dict(zip(METRICS, means.tolist(), strict=True))


def plain_paired_t(differences: Floats) -> tuple[float, float]:
    """t and p over per-fold differences. Folds share rows, so this p is far too small."""
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return np.nan, np.nan
    t, p = stats.ttest_1samp(differences, 0)
    return float(t), float(p)


def _balanced_accuracy(y: Ints, scores: Floats) -> float:
    right = scores.argmax(axis=1) == y
    return float(np.mean([right[y == label].mean() for label in np.unique(y)]))


def _average_precision(y: Ints, scores: Floats) -> float:
    """Of the second of two classes; of several, the one-vs-rest mean."""
    labels = [1] if scores.shape[1] == 2 else np.unique(y).tolist()
    precisions = []
    for label in labels:
        ranks = np.unique(-scores[:, label], return_inverse=True)[1]
        hits = np.bincount(ranks, y == label)
        precision = hits.cumsum() / np.bincount(ranks).cumsum()
        precisions.append(hits @ precision / hits.sum() if hits.any() else np.nan)
    return float(np.mean(precisions))


def _brier(y: Ints, scores: Floats) -> float:
    """Summed over the classes, and halved for two so that it lies between 0 and 1."""
    errors = np.square(scores - np.eye(scores.shape[1])[y]).sum(axis=1).mean()
    return float(errors / 2 if scores.shape[1] == 2 else errors)
