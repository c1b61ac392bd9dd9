"""The error rate of a linear SVM: C = 1, and one vote from each pair of classes."""

from itertools import pairwise

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel
from tfs_core.learners.smo import Gram, solve
from tfs_core.problem.preparation import one_hot
from tfs_core.swarm.space import Domain, Space


class MarginError:
    """The share of a domain's rows that a model of the source gets wrong.

    A subset's models share one Gram matrix, and each fold starts from the whole source's solution.
    """

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        source, tested, levels = space.source, space.rows(domain), space.schema.levels
        by_class = np.argsort(source.y, kind="stable")
        self._classes, firsts = np.unique(source.y[by_class], return_index=True)
        self._class_edges = np.append(firsts, len(source))
        # (first or second, class, pair): whom each plane votes for.
        pairs = np.array(np.triu_indices(len(self._classes), 1))
        self._sides = (pairs[:, None] == np.arange(len(self._classes))[:, None]).astype(np.float32)

        splits = space.splits(domain, seed)
        by_split = np.concatenate([test for _, test in splits])
        split_edges = np.cumsum([0, *(len(test) for _, test in splits)])
        self._split_rows = [slice(*ends) for ends in pairwise(split_edges)]
        self._costs = np.array([np.isin(by_class, train) for train, _ in splits], dtype=np.float64)
        self._labels = tested.y[by_split]

        self._feature_of = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
        # Two indicators differ in a mismatch.
        heights = np.where(levels > 0, np.sqrt(space.mismatch / 2), 1)[self._feature_of]
        self._source, self._tested = (
            np.ascontiguousarray((one_hot(X, levels) * heights).T)
            for X in (source.X[by_class], tested.X[by_split])
        )
        # Centring changes no decision, and spares the digits of a single-precision Gram matrix.
        centre = self._source.mean(axis=1, keepdims=True)
        self._source = (self._source - centre).astype(np.float32)
        self._tested = (self._tested - centre).astype(np.float32)

    def __call__(self, subsets: Bools) -> Floats:
        return np.array([self._error(np.flatnonzero(s[self._feature_of])) for s in subsets])

    def _error(self, columns: Ints) -> float:
        source, tested = self._source[columns], self._tested[columns]
        coefficients = np.zeros(
            (len(self._costs), self._sides.shape[2], source.shape[1]), np.float32
        )
        intercepts = np.empty(coefficients.shape[:2], dtype=np.float32)
        gram = np.asarray(source.T @ source, dtype=np.float32)
        _fit_pairs(gram, self._class_edges, self._costs, coefficients, intercepts)
        normals = (coefficients.reshape(-1, len(gram)) @ source.T).reshape(
            *intercepts.shape, len(source)
        )
        wrong = np.intp(0)
        for normal, intercept, rows in zip(normals, intercepts, self._split_rows, strict=True):
            margins = normal @ tested[:, rows] + intercept[:, None]
            votes = self._sides[0] @ (margins > 0) + self._sides[1] @ (margins <= 0)
            wrong += np.count_nonzero(self._classes[votes.argmax(axis=0)] != self._labels[rows])
        return float(wrong / len(self._labels))


@kernel
def _fit_pairs(
    gram: Gram, edges: Ints, costs: Floats, coefficients: Gram, intercepts: Gram
) -> None:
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
