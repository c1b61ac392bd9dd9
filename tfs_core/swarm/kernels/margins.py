"""The planes of a linear SVM, for each fold and pair of classes."""

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.learners.kernels.smo import Gram, solve


@kernel
def fit_pairs(gram: Gram, edges: Ints, costs: Floats, coefficients: Gram, intercepts: Gram) -> None:
    """Fit a plane for each split and pair of classes. A class that is left alone always wins, and
    with neither the intercept is NaN, which gives no vote."""
    pair = 0
    for first in range(len(edges) - 1):
        for second in range(first + 1, len(edges) - 1):
            rows, signs, pair_gram = _pair(gram, edges, first, second)
            lower, upper = np.empty(len(rows)), np.empty(len(rows))
            whole_beta, whole_residual = np.zeros(len(rows)), signs.copy()
            _set_bounds(signs, signs, lower, upper)
            solve(pair_gram, lower, upper, whole_beta, whole_residual)
            for split in range(len(costs)):
                beta, residual = whole_beta.copy(), whole_residual.copy()
                for at in range(len(rows)):
                    upper[at] = costs[split, rows[at]]
                has_first, has_second = _set_bounds(signs, upper, lower, upper)
                if has_first and has_second:
                    intercepts[split, pair] = solve(pair_gram, lower, upper, beta, residual)
                    for at in range(len(rows)):
                        coefficients[split, pair, rows[at]] = beta[at]
                else:
                    intercepts[split, pair] = 1 if has_first else -1 if has_second else np.nan
            pair += 1


@kernel
def _pair(gram: Gram, edges: Ints, first: int, second: int) -> tuple[Ints, Floats, Gram]:
    """The rows of two classes, their signs, and their part of the Gram matrix."""
    n_first, n_second = edges[first + 1] - edges[first], edges[second + 1] - edges[second]
    n = n_first + n_second
    rows, signs = np.empty(n, dtype=np.int64), np.empty(n)
    # With spare columns, the solver's loops end on a whole vector.
    part = np.empty((n, n + -n % 32), dtype=np.float32)
    for at in range(n):
        rows[at] = edges[first] + at if at < n_first else edges[second] + at - n_first
        signs[at] = 1.0 if at < n_first else -1.0
        for column in range(np.uint64(n_first)):
            part[at, column] = gram[rows[at], np.uint64(edges[first]) + column]
        for column in range(np.uint64(n_second)):
            part[at, np.uint64(n_first) + column] = gram[
                rows[at], np.uint64(edges[second]) + column
            ]
        for spare in range(n, part.shape[1]):
            part[at, spare] = 0
    return rows, signs, part


@kernel
def _set_bounds(signs: Floats, costs: Floats, lower: Floats, upper: Floats) -> tuple[bool, bool]:
    """Bound each coefficient by the size of its cost, and say which classes have rows left."""
    has_first, has_second = False, False
    for at in range(len(signs)):
        limit = signs[at] * abs(costs[at])
        lower[at], upper[at] = min(limit, 0.0), max(limit, 0.0)
        has_first, has_second = has_first or limit > 0, has_second or limit < 0
    return has_first, has_second
