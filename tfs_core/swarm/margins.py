"""The error rate of a linear SVM: C = 1, and one vote from each pair of classes."""

from itertools import pairwise

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.preparation import one_hot
from tfs_core.swarm.kernels.margins import fit_pairs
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
        fit_pairs(gram, self._class_edges, self._costs, coefficients, intercepts)
        normals = (coefficients.reshape(-1, len(gram)) @ source.T).reshape(
            *intercepts.shape, len(source)
        )
        wrong = np.intp(0)
        for normal, intercept, rows in zip(normals, intercepts, self._split_rows, strict=True):
            margins = normal @ tested[:, rows] + intercept[:, None]
            votes = self._sides[0] @ (margins > 0) + self._sides[1] @ (margins <= 0)
            wrong += np.count_nonzero(self._classes[votes.argmax(axis=0)] != self._labels[rows])
        return float(wrong / len(self._labels))
