"""The error rate of a linear SVM: C = 1, and one vote from each pair of classes."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.data.preparation import one_hot
from tfs_core.jit import kernel
from tfs_core.learners.smo import Gram, solve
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

        splits = space.splits(domain, seed)
        by_split = np.concatenate([test for _, test in splits])
        self._split_edges = np.cumsum([0, *(len(test) for _, test in splits)])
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
        source = np.ascontiguousarray(self._source[columns].T)
        votes = np.zeros((len(self._classes), len(self._labels)), dtype=np.int64)
        _vote(
            (source, source @ source.T, self._class_edges, self._costs),
            (self._tested, columns, self._split_edges),
            votes,
        )
        return np.count_nonzero(self._classes[votes.argmax(axis=0)] != self._labels) / len(votes.T)


@kernel
def _vote(
    source: tuple[Gram, Gram, Ints, Floats], tested: tuple[Gram, Ints, Ints], votes: Ints
) -> None:
    """For each pair of classes and each split, fit a plane and let it vote on the split's rows."""
    X, gram, edges, costs = source
    tested_columns, columns, split_edges = tested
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
                start, stop = split_edges[split], split_edges[split + 1]
                margins = np.empty(stop - start, dtype=np.float32)
                if has_first and has_second:
                    margins.fill(solve(pair_gram, lower, upper, beta, residual))
                    _add_plane(X, rows, beta, tested_columns, columns, start, margins)
                elif has_first or has_second:
                    margins.fill(1 if has_first else -1)
                else:
                    continue
                for_first, for_second = votes[first, start:], votes[second, start:]
                for at in range(len(margins)):
                    for_first[at] += margins[at] > 0
                    for_second[at] += margins[at] <= 0


@kernel
def _pair(gram: Gram, edges: Ints, first: int, second: int) -> tuple[Ints, Floats, Gram]:
    """The rows of two classes, their signs, and their part of the Gram matrix."""
    n_first, n_second = edges[first + 1] - edges[first], edges[second + 1] - edges[second]
    n = n_first + n_second
    rows, signs = np.empty(n, dtype=np.int64), np.empty(n)
    part = np.empty((n, n), dtype=np.float32)
    for at in range(n):
        rows[at] = edges[first] + at if at < n_first else edges[second] + at - n_first
        signs[at] = 1.0 if at < n_first else -1.0
        for column in range(np.uint64(n_first)):
            part[at, column] = gram[rows[at], np.uint64(edges[first]) + column]
        for column in range(np.uint64(n_second)):
            part[at, np.uint64(n_first) + column] = gram[
                rows[at], np.uint64(edges[second]) + column
            ]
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


@kernel
def _add_plane(
    X: Gram, rows: Ints, beta: Floats, tested: Gram, columns: Ints, start: int, margins: Gram
) -> None:
    """Add w·x for the tested rows from `start` on, where w = Σ β_i x_i."""
    normal = np.zeros(len(columns), dtype=np.float32)
    for at in range(len(rows)):
        if beta[at]:
            row, factor = rows[at], np.float32(beta[at])
            for column in range(len(normal)):
                normal[column] += factor * X[row, column]
    for column in range(len(normal)):
        own, factor = columns[column], normal[column]
        for at in range(np.uint64(len(margins))):
            margins[at] += factor * tested[own, np.uint64(start) + at]
