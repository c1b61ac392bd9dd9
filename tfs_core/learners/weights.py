"""Row weights and labels as every learner reads them."""

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.problem.problem import Schema


def weighted_rows(X: Floats, y: Labels, weights: Floats | None) -> tuple[Floats, Labels, Floats]:
    """The rows that count, with their weights scaled to mean 1 over all the rows given."""
    if weights is None or not len(y):
        return X, y, np.ones(len(y))
    weights = weights / weights.mean()
    counts = weights > 0
    return (X, y, weights) if counts.all() else (X[counts], y[counts], weights[counts])


def as_votes(y: Labels, schema: Schema) -> tuple[Ints, Floats]:
    """Each row's column of the scores, and what it adds there: 1 to its class, or its number.

    The mean of votes is then the classes' shares, or the mean number.
    """
    if schema.n_classes:
        return np.ascontiguousarray(y), np.ones(len(y))
    return np.zeros(len(y), dtype=np.int64), np.ascontiguousarray(y, dtype=np.float64)
