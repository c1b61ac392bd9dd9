"""Row weights as every learner reads them."""

import numpy as np

from tfs_core.arrays import Floats, Ints


def weighted_rows(X: Floats, y: Ints, weights: Floats | None) -> tuple[Floats, Ints, Floats]:
    """The rows that count, with their weights scaled to mean 1 over all the rows given."""
    if weights is None or not len(y):
        return X, y, np.ones(len(y))
    weights = weights / weights.mean()
    counts = weights > 0
    return (X, y, weights) if counts.all() else (X[counts], y[counts], weights[counts])
